"""`vectorize`: a scalar function, applied to each item of arrays that broadcast together."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from itertools import islice, repeat
from typing import Any, overload

import numpy as np

from cfg import CompileError
from hoopl._frames import drop_our_frames
from hoopl._reads import depend_on, read
from hooplc.compiling.arguments import actual_types, declared_types
from hooplc.compiling.compilation import Compilation
from hooplc.compiling.resolving import SelfResolving
from hooplc.dispatch.binding import forwarder, parameters_of
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Dialect, Options
from hooplc.dispatch.threads import exclusively
from hooplc.exporting.loops import Plan, loop_for, order_of, planned
from hooplc.exporting.scalars import function_and_options, refuse_result
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.types import FLOAT, NEVER, Array, Scalar, Tuple, Type, scalar_for


@overload
def vectorize(function: Callable[..., Any], /, **options: Any) -> "Vectorized": ...
@overload
def vectorize(**options: Any) -> Callable[[Callable[..., Any]], "Vectorized"]: ...
def vectorize(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Apply a scalar function over arrays, with broadcasting and `out=`.

    The options are those of `jit`. Items are computed in C order, or in Fortran's if all the arrays
    are laid out so, and the first that raises ends the call with its exception.
    """
    if function is None:
        checked_options(**options)
        return partial(vectorize, **options)
    return Vectorized(*function_and_options("vectorize", function, options))


class Vectorized(SelfResolving):
    """What `vectorize` gives. It compiles a loop nest for each arrangement of its arguments."""

    __name__: str
    __qualname__: str

    def __init__(self, function: Any, options: Options) -> None:
        if "out" in parameters_of(function):
            raise TypeError(f"{function.__name__} has a parameter 'out', which vectorize needs")
        self._scalar = JitFunction(function, options)
        update_wrapper(self, function, updated=())
        self.py_func = function
        """The scalar function as it was written."""
        self._bind = forwarder(function, lambda *values: values)
        self._results: dict[tuple[Type, ...], Type] = {}
        self._loops: dict[Plan, JitFunction] = {}

    def __call__(self, /, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
        try:
            inputs = [_as_input(value) for value in self._bind(*arguments, **keywords)]
            if out is None and not any(isinstance(each, np.ndarray) for each in inputs):
                return self._scalar._bound(*inputs)
            if sys.is_finalizing():
                return self._in_python(inputs, out)
            return self._over_arrays(inputs, out)
        except BaseException as error:
            drop_our_frames(error)
            raise

    def _over_arrays(self, inputs: list[Any], out: Any) -> Any:
        result = self._result_for(actual_types(self.py_func, inputs))
        is_tuple = isinstance(result, Tuple)
        dtypes = [kind.dtype for kind in _scalars_of(result)]
        arrays = [each for each in inputs if isinstance(each, np.ndarray)]
        given = [] if out is None else _checked_outputs(out, dtypes)
        shape = np.broadcast_shapes(*(each.shape for each in (*arrays, *given)))
        if wrong := [each.shape for each in given if each.shape != shape]:
            raise ValueError(f"out has the shape {wrong[0]}, and the result has {shape}")

        order = order_of([*arrays, *given])
        direct = bool(given) and [each.dtype for each in given] == dtypes
        outputs = given if direct else [np.empty(shape, dtype, order) for dtype in dtypes]
        if outputs[0].size:
            inputs = [_apart_from(outputs, each) for each in inputs] if direct else inputs
            for plan, arguments in planned(inputs, outputs, order, is_tuple=is_tuple):
                self._loop(plan)(*arguments)
        if given and not direct:
            with np.errstate(all="ignore"):
                for target, computed in zip(given, outputs, strict=True):
                    np.copyto(target, computed)
        results = given or [each if each.ndim else each[()] for each in outputs]
        return tuple(results) if is_tuple else results[0]

    def _in_python(self, inputs: list[Any], out: Any) -> Any:
        """The call as a Python loop, for when the compiler can no longer be imported."""
        given = [] if out is None else list(out) if type(out) is tuple else [out]
        shape = np.broadcast_shapes(*map(np.shape, (*inputs, *given)))
        columns = (
            np.broadcast_to(each, shape).flat if isinstance(each, np.ndarray) else repeat(each)
            for each in inputs
        )
        items = list(islice(map(self._scalar._bound, *columns), math.prod(shape)))
        is_tuple = bool(items) and type(items[0]) is tuple
        parts = zip(*items, strict=True) if is_tuple else [items]
        results = [np.array(part).reshape(shape)[()] for part in parts]
        for target, computed in zip(given, results, strict=False):
            np.copyto(target, computed)
        return tuple(given or results) if is_tuple else (given or results)[0]

    def _result_for(self, types: Sequence[Type]) -> Type:
        """The scalar function's, for the items of these arguments."""
        items = tuple(kind.item if isinstance(kind, Array) else kind for kind in types)
        if items not in self._results:
            options = self._scalar._options._replace(fuel=None, backend="interpreter")
            typed = exclusively(lambda: Compilation(self.py_func, items, options))
            result = FLOAT if typed.result_type is NEVER else typed.result_type
            if result is None or not _scalars_of(result):
                refuse_result("vectorize", typed, "a number or a tuple of numbers")
            self._results[items] = result
        return self._results[items]

    def _loop(self, plan: Plan) -> JitFunction:
        """The user's rules and stages are for their function, and not for the loop around it."""
        if plan not in self._loops:
            options = self._scalar._options._replace(**Dialect()._asdict())
            self._loops[plan] = exclusively(
                lambda: JitFunction(loop_for(plan, self._scalar), options)
            )
        return self._loops[plan]

    def _resolve(self, request: Request) -> Operation:
        """In compiled code, a call on numbers is an ordinary call, and one on arrays comes here."""
        scalar = read(getattr, self, "_scalar")
        if not any(isinstance(kind, (Array, Tuple)) for kind in request.types):
            call = Request(request.context, scalar, request.facts, request.keywords)
            return request.context.table.resolve(call)
        if any(isinstance(kind, Tuple) for kind in request.types):
            raise Unsupported(f"{self.__name__}() is given a tuple", "pass arrays and numbers")
        depend_on(scalar)  # its result type may be left from a compile that was not recorded
        split = len(request.types) - len(request.keywords)
        named = dict(zip(request.keywords, request.types[split:], strict=True))
        out = named.pop("out", None)
        try:
            bound = self._bind(*request.types[:split], **named)
            result = self._result_for(declared_types(self.py_func, bound))
        except TypeError as error:
            raise Unsupported(f"this call of {self.__name__}() is wrong: {error}") from None
        except CompileError as error:
            raise Unsupported("", causes=error.diagnostics) from None
        if isinstance(out, Array):
            return request.in_python(out, Effect.WRITES)
        ndim = max(kind.ndim for kind in request.types if isinstance(kind, Array))
        items: list[Any] = [scalar_for(kind.dtype) for kind in _scalars_of(result)]
        arrays = [Array(item, ndim, writable=True) if ndim else item for item in items]
        made = Tuple(tuple(arrays)) if isinstance(result, Tuple) else arrays[0]
        return request.in_python(made, Effect.WRITES)

    def __reduce__(self) -> Any:
        """As a jitted function is: by name if the other side can import it."""
        from hooplc.dispatch.pickling import is_importable

        if is_importable(self):
            return self.__qualname__
        return object.__new__, (type(self),), self._scalar

    def __setstate__(self, scalar: JitFunction) -> None:
        Vectorized.__init__(self, scalar.py_func, scalar._options)
        self._scalar = scalar  # it may have been sent, and compiled, before

    @property
    def _twin(self) -> Any:
        return self._scalar._twin

    def __repr__(self) -> str:
        return f"<vectorized function {self.__qualname__}>"


def _scalars_of(result: Type) -> list[Scalar]:
    """Empty unless the result is a number or a tuple of numbers."""
    parts = result.items if isinstance(result, Tuple) else (result,)
    scalars = [part for part in parts if isinstance(part, Scalar)]
    return scalars if len(scalars) == len(parts) else []


def _as_input(value: Any) -> Any:
    """A Python number stays one, so the function sees what it would in a Python loop."""
    if isinstance(value, (np.ndarray, np.generic)):
        return value
    is_array_like = isinstance(value, (list, tuple, range)) or hasattr(value, "__array__")
    return np.asarray(value) if is_array_like and not isinstance(value, type) else value


def _checked_outputs(out: Any, dtypes: Sequence[Any]) -> list[Any]:
    given = list(out) if type(out) is tuple else [out]
    if len(given) != len(dtypes):
        raise ValueError(f"out needs one array for each result: {len(dtypes)}, not {len(given)}")
    for target, dtype in zip(given, dtypes, strict=True):
        if type(target) not in (np.ndarray, np.memmap):
            raise TypeError(f"out must be a NumPy array, not {type(target).__name__}")
        if not target.flags.writeable:
            raise ValueError("out is read-only")
        if not np.can_cast(dtype, target.dtype, "same_kind"):
            raise TypeError(f"cannot cast the result from {dtype} to out's {target.dtype}")
    return given


def _apart_from(outputs: Sequence[Any], value: Any) -> Any:
    """An input is copied if a store could change one of its items before that is read."""

    def interferes(out: Any) -> bool:
        if not np.may_share_memory(out, value):
            return False
        return _placement(out) != _placement(value) or not all(out.strides)

    return (
        value.copy() if isinstance(value, np.ndarray) and any(map(interferes, outputs)) else value
    )


def _placement(array: Any) -> tuple[Any, ...]:
    return array.ctypes.data, array.shape, array.strides, array.itemsize
