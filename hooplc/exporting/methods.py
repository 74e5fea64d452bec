"""The methods of an elementwise ufunc: `reduce`, `accumulate`, `reduceat`, `outer` and `at`."""

import inspect
import math
import operator
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from hooplc.dispatch.function import JitFunction
from hooplc.exporting import method_loops
from hooplc.exporting.kernels import Result
from hooplc.exporting.protocols import as_input, checked_outputs, copy_to, wrapped
from hooplc.exporting.ufuncs import Ufunc

_NOT_GIVEN: Any = object()


def _overridable(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method that defers to `__array_ufunc__`, which gets its options all by name."""
    signature = inspect.signature(method)
    _, *inputs = (name for name, each in signature.parameters.items() if each.default is each.empty)

    @wraps(method)
    def dispatch(self: Ufunc, /, *arguments: Any, **keywords: Any) -> Any:
        options = signature.bind(self, *arguments, **keywords).arguments
        run = partial(method, options.pop("self"))
        return self._dispatch(method.__name__, run, list(map(options.pop, inputs)), options)

    return dispatch


class WithMethods(Ufunc):
    """An elementwise ufunc's methods, each with the parameters that NumPy's has."""

    _is_reorderable: bool

    @abstractmethod
    def _typed(self, inputs: Sequence[Any], dtype: Any) -> tuple[JitFunction, list[Any], Result]:
        """The kernel for these inputs, the inputs as it takes them, and what it gives."""

    @abstractmethod
    def _call(self, *inputs: Any, **options: Any) -> Any:
        """Call it on inputs that do not override it."""

    def outer(self, first: Any, second: Any, /, **options: Any) -> Any:
        """Apply it to each pair of an item of the first and one of the second."""
        return self._dispatch("outer", self._outer, [first, second], options)

    def at(self, array: Any, indices: Any, other: Any = None, /) -> Any:
        """Update `array[indices]` in place, once for each time that an index is given."""
        others = [] if other is None else [other]
        return self._dispatch("at", self._at, [array, indices, *others], {})

    @_overridable
    def reduce(
        self,
        array: Any,
        axis: Any = 0,
        dtype: Any = None,
        out: Sequence[Any] = (),
        keepdims: bool = False,
        initial: Any = _NOT_GIVEN,
        where: Any = True,
    ) -> Any:
        """Combine the items along some axes, from first to last."""
        kernel, array, dtype = self._for_totals("reduce", given := array, dtype, out)
        every = axis is None or (not array.ndim and axis in (0, -1))
        axes = sorted(range(array.ndim) if every else normalize_axis_tuple(axis, array.ndim))
        operation = f"reduction operation '{self.__name__}'"
        if len(axes) > 1 and not self._is_reorderable:
            raise ValueError(
                f"{operation} is not reorderable, so at most one axis may be specified; "
                "give vectorize an identity, or identity='reorderable'"
            )
        items = _lines(array, axes)
        totals = np.zeros(items.shape[::2], dtype)
        chosen = None
        if where is not True:
            mask = np.asarray(where).astype(bool, casting="safe", copy=False)
            chosen = _lines(np.broadcast_to(mask, array.shape), axes)
        if (initial := self.identity if initial is _NOT_GIVEN else initial) is not None:
            totals[...] = np.asarray(initial).astype(dtype)
        elif chosen is not None:
            raise ValueError(f"{operation} has no identity, so a where mask needs 'initial'")
        elif not items.shape[1]:
            raise ValueError(f"zero-size array to {operation} which has no identity")
        else:
            totals[...], items = items[:, 0], items[:, 1:]
        self._run(method_loops.fold, kernel, totals, items, chosen)
        totals = totals.reshape([1 if at in axes else n for at, n in enumerate(array.shape)])
        return _delivered(totals if keepdims else totals.squeeze(tuple(axes)), out, given)

    @_overridable
    def accumulate(
        self, array: Any, axis: Any = 0, dtype: Any = None, out: Sequence[Any] = ()
    ) -> Any:
        """The running totals along an axis."""
        kernel, array, dtype = self._for_totals("accumulate", given := array, dtype, out)
        items = _lines(array, [_one_axis("accumulate", axis, array)])
        totals = np.zeros(items.shape, dtype)
        totals[:, :1] = items[:, :1]
        self._run(method_loops.scan, kernel, totals, items)
        return _delivered(totals.reshape(array.shape), out, given)

    @_overridable
    def reduceat(
        self, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Sequence[Any] = ()
    ) -> Any:
        """Reduce each run of items that goes from one index to the next."""
        kernel, array, dtype = self._for_totals("reduceat", given := array, dtype, out)
        items = _lines(array, [axis := _one_axis("reduceat", axis, array)])
        bounds = np.array([*map(operator.index, indices), length := items.shape[1]])
        if outside := [start for start in bounds[:-1] if not 0 <= start < length]:
            place = f"{self.__name__}.reduceat [0, {length})"
            raise IndexError(f"index {outside[0]} out-of-bounds in {place}")
        totals = items[:, bounds[:-1]].astype(dtype, order="C")
        self._run(method_loops.fold_runs, kernel, totals, items, bounds)
        shape = *array.shape[:axis], len(bounds) - 1, *array.shape[axis + 1 :]
        return _delivered(totals.reshape(shape), out, given)

    def _outer(self, first: Any, second: Any, **options: Any) -> Any:
        defaults = self._require_inputs("outer product", 2)
        first, second = np.asanyarray(first), np.asanyarray(second)
        return self._call(first[(..., *[None] * second.ndim)], second, *defaults, **options)

    def _at(self, array: Any, indices: Any, *others: Any) -> None:
        if not isinstance(array, np.ndarray):
            raise TypeError("first operand must be array")
        defaults = self._require_inputs("at with these operands", 1 + len(others))
        target = np.asarray(array)
        grids: Sequence[Any] = np.indices(target.shape, sparse=True)
        places = [np.broadcast_to(grid, target.shape)[indices] for grid in grids]
        positions = np.ravel_multi_index(places, target.shape) if places else np.intp()
        kernel, (_, *given), _ = self._typed(
            [target[None][:0], *map(as_input, others), *defaults], None
        )
        strong = (
            np.asarray(x, getattr(x, "dtype", np.result_type(target, x)))
            for x in given[: len(others)]
        )
        operands: list[Any] = [np.broadcast_to(each, positions.shape).flatten() for each in strong]
        self._run(method_loops.scatter, kernel, target, positions.ravel(), *(operands or [None]))

    def _require_inputs(self, method: str, count: int) -> tuple[Any, ...]:
        """The defaults of the parameters that follow so many."""
        defaults = self.py_func.__defaults__ or ()
        if not 0 <= self.nin - count <= len(defaults):
            raise ValueError(f"{method} is only supported for functions of {count} inputs")
        return defaults[len(defaults) - (self.nin - count) :]

    def _for_totals(
        self, method: str, given: Any, dtype: Any, out: Sequence[Any]
    ) -> tuple[JitFunction, Any, np.dtype[Any]]:
        """The kernel, the array as that takes it, and the dtype of the totals."""
        defaults, array = self._require_inputs(method, 2), np.asarray(given)
        if dtype is not None:
            array = array.astype(dtype, copy=False)
        total = np.zeros(0, np.result_type(array, *out) if dtype is None else dtype)
        for _ in range(2):  # a total is an operand too
            kernel, (_, items, *_), result = self._typed([total, array, *defaults], dtype)
            if result.is_tuple:
                raise ValueError(f"{method} is only supported for functions with one result")
            total = np.zeros(0, result.dtypes[0])
        return kernel, items, total.dtype


def _one_axis(method: str, axis: Any, array: Any) -> int:
    if not array.ndim:
        raise TypeError(f"cannot {method} on a scalar")
    axes = range(array.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes")
    return normalize_axis_index(axes[0], array.ndim)


def _lines(array: Any, axes: Sequence[int]) -> Any:
    """The array with three axes, of which the middle one is all of these."""
    first = axes[0] if axes else 0
    moved = np.moveaxis(array, axes, range(first, end := first + len(axes)))
    parts = moved.shape[:first], moved.shape[first:end], moved.shape[end:]
    return moved.reshape(tuple(map(math.prod, parts)))


def _delivered(totals: Any, out: Sequence[Any], source: Any) -> Any:
    [target] = checked_outputs(out, (totals.dtype,), "unsafe")
    if target is not None and target.shape != totals.shape:
        raise ValueError(f"out has the shape {target.shape}, and the result has {totals.shape}")
    copy_to(target, totals)
    return out[0] if out else wrapped(totals, None, [source])
