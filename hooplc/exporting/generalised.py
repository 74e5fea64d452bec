"""`guvectorize`: a function of arrays, applied over the leading axes of larger ones."""

import re
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options
from hooplc.exporting.kernels import function_and_options
from hooplc.exporting.loops import over_cores
from hooplc.exporting.protocols import as_input, checked_order, checked_outputs, copy_to, wrapped
from hooplc.exporting.ufuncs import OPTIONS, Ufunc, Variant, signatures_in
from hooplc.signatures.types import Array, Signature, as_dtype

Core = tuple[str, ...]
"""The names of one operand's core dimensions. One that is a number is that length."""
Axes = tuple[int, ...]

_CORE = r"\((?:\w+(?:,\w+)*,?)?\)"
_LAYOUT = re.compile(rf"({_CORE}(?:,{_CORE})*)(?:->({_CORE}(?:,{_CORE})*)?)?")


def guvectorize(*declared: Any, writable_args: Sequence[int | str] = (), **options: Any) -> Any:
    """Make a generalised ufunc, as `@guvectorize([signature, ...], "(n),()->(n)")`.

    The function takes the inputs and then the outputs, which it fills. An output of shape `()` is
    an array of one item. Without signatures, each call must pass the outputs.

    writable_args: the inputs that it stores into, which get their stores even if they were cast.

    The other options are those of `jit`.
    """
    if len(declared) not in (1, 2) or not isinstance(layout := declared[-1], str):
        raise TypeError('guvectorize takes any signatures, and then a layout such as "(n)->()"')
    _cores_in(layout)
    checked_options(**options)
    signatures = signatures_in(declared[0]) if len(declared) == 2 else ()

    def decorate(kernel: Callable[..., Any]) -> Generalised:
        function, checked = function_and_options("guvectorize", kernel, options)
        return Generalised(function, checked, signatures, layout, tuple(writable_args))

    return decorate


def _cores_in(layout: str) -> list[list[Core]]:
    """Those of the inputs, and those of the outputs."""
    if not (match := _LAYOUT.fullmatch("".join(layout.split()))):
        raise ValueError(f"{layout!r} is no layout, such as '(m,n),(n)->(m)'")
    sides = (re.findall(_CORE, side) for side in match.groups(""))
    return [[tuple(re.findall(r"\w+", core)) for core in side] for side in sides]


class Generalised(Ufunc):
    """What `guvectorize` gives."""

    def __init__(
        self,
        function: FunctionType,
        options: Options,
        signatures: tuple[Signature, ...],
        layout: str,
        writable: tuple[int | str, ...],
    ) -> None:
        super().__init__(function, options, signatures, layout, writable)
        inputs, outputs = _cores_in(layout)
        self.nin, self._cores, parameters = len(inputs), inputs + outputs, parameters_of(function)
        self.signature = "".join(layout.split())
        if len(parameters) != len(self._cores):
            has = f"{function.__name__} has {len(parameters)} parameters"
            raise TypeError(f"{has}, and the layout {layout} has {len(self._cores)} operands")
        if unknown := set(writable) - {*parameters[: self.nin], *range(self.nin)}:
            raise ValueError(f"writable_args names {unknown.pop()!r}, which is no input")
        self._writable = [parameters.index(x) if isinstance(x, str) else x for x in writable]
        self._boxed: dict[JitFunction, list[int]] = {self._scalar: []}
        """For each kernel, the inputs of shape `()` that it takes as arrays of one item."""
        self._variants = tuple(map(self._variant, signatures))

    def _variant(self, signature: Signature) -> Variant:
        ranks = [each.ndim if isinstance(each, Array) else 0 for each in signature.args]
        pairs = zip(ranks, map(len, self._cores), strict=False)
        if len(ranks) != len(self._cores) or any(p[0] != p[1] and p != (1, 0) for p in pairs):
            raise TypeError(f"the signature {signature} does not fit the layout {self.signature}")
        dtypes = [as_dtype(x.dtype if isinstance(x, Array) else x) for x in signature.args]
        boxed = [at for at in range(self.nin) if ranks[at] > len(self._cores[at])]
        kernel = JitFunction(self.py_func, self._scalar._options) if boxed else self._scalar
        self._boxed[kernel] = boxed
        return Variant(kernel, tuple(dtypes[: self.nin]), tuple(dtypes[self.nin :]))

    @property
    def nout(self) -> int:
        return len(self._cores) - self.nin

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if len(arguments) < self.nin:
            given = f"but {len(arguments)} were given"
            raise TypeError(f"{self.__name__}() takes at least {self.nin} arguments {given}")
        if unknown := options.keys() - OPTIONS - {"axes", "axis", "keepdims"}:
            raise TypeError(f"{self.__name__}() takes no keyword argument {min(unknown)!r}")
        inputs = self._with_outputs(arguments, options)
        return self._dispatch("__call__", self._call, inputs, options)

    def _call(
        self,
        *given: Any,
        out: Sequence[Any] = (),
        axes: Sequence[int | Axes] | None = None,
        axis: int | None = None,
        keepdims: bool = False,
        dtype: Any = None,
        signature: Any = None,
        casting: Any = "same_kind",
        order: Any = "K",
        subok: bool = True,
    ) -> Any:
        values = [as_input(each) for each in given]
        kernel, takes, gives = self._typed(values, out, dtype, signature, casting)
        inputs = list(map(np.asarray, values, takes or [None] * self.nin))
        targets = checked_outputs(out, gives or (), casting)
        inputs = [
            each if at in self._writable else _apart_from(targets, each)
            for at, each in enumerate(inputs)
        ]
        places = self._core_axes(axes, axis, keepdims)
        operands = [
            None if each is None else self._with_core_last(at, each, places[at])
            for at, each in enumerate([*inputs, *targets])
        ]
        shape, lengths = self._shapes(operands, places)
        results = []
        for at, (target, own) in enumerate(zip(targets, gives or (), strict=True), self.nin):
            core = [lengths[name] for name in self._cores[at]] or [1] * len(places[at])
            result = target
            if target is None or target.dtype != own:
                result = _allocated((*shape, *core), places[at], own, checked_order(order))
                if target is not None:  # the kernel may read it, or leave part of it
                    copy_to(result, target)
            results.append(result)
            moved = self._with_core_last(at, result, places[at])
            if moved.shape != (wanted := (*shape, *core)) and self._dry_run is None:
                raise ValueError(f"{self.__name__}: out has the shape {moved.shape}, not {wanted}")
            operands[at] = moved if self._cores[at] else moved.reshape(*shape, 1)
        self._run_over(kernel, operands, shape)
        for target, result in zip(targets, results, strict=True):
            copy_to(target, result)
        for at in self._writable:
            copy_to(values[at] if isinstance(values[at], np.ndarray) else None, inputs[at])
        finished = [
            wrapped(result, out[at] if out else None, given if subok else ())
            for at, result in enumerate(results)
        ]
        return finished[0] if len(finished) == 1 else tuple(finished)

    def _typed(self, inputs: Sequence[Any], out: Sequence[Any], *choices: Any) -> Variant:
        if self._variants:
            return self._variant_for(inputs, *choices)
        if len(out) != self.nout or not all(isinstance(each, np.ndarray) for each in out):
            raise TypeError(f"{self.__name__} has no signatures, so pass an array for each output")
        return Variant(self._scalar, None, tuple(each.dtype for each in out))

    def _core_axes(
        self, axes: Sequence[int | Axes] | None, axis: int | None, keepdims: bool
    ) -> list[Axes]:
        """Where each operand has its core dimensions, or the ones that `keepdims` leaves."""
        ranks = [len(core) for core in self._cores]
        if keepdims:
            if len(set(ranks[: self.nin])) > 1 or any(ranks[self.nin :]):
                needs = "inputs with as many core dimensions each, and outputs with none"
                raise TypeError(f"{self.__name__}: keepdims needs {needs}, not {self.signature}")
            ranks = [ranks[0]] * len(ranks)
        if axis is not None:
            if axes is not None:
                raise TypeError("cannot specify both 'axis' and 'axes'")
            if len({name for core in self._cores for name in core}) != 1 or max(ranks) > 1:
                needs = "a single shared core dimension"
                raise TypeError(f"{self.__name__}: axis needs {needs}, not {self.signature}")
            return [(axis,) * rank for rank in ranks]
        places = [tuple(range(-rank, 0)) for rank in ranks]
        if axes is None:
            return places
        if len(axes) != self.nargs and (len(axes) != self.nin or any(self._cores[self.nin :])):
            raise ValueError(f"axes should have an entry for each of the {self.nargs} operands")
        for at, entry in enumerate(axes):
            places[at] = tuple(entry) if isinstance(entry, tuple | list) else (entry,)
            if len(places[at]) != ranks[at]:
                has = f"operand {at} has {ranks[at]} core dimensions"
                raise np.exceptions.AxisError(f"{self.__name__}: {has}, and axes gives {entry}")
        return places

    def _with_core_last(self, at: int, array: Any, axes: Axes) -> Any:
        if array.ndim < len(axes):
            needs = f"where the layout {self.signature} needs {len(axes)}"
            raise ValueError(f"{self.__name__}: operand {at} has {array.ndim} dimensions, {needs}")
        last = tuple(range(-len(axes), 0))
        return array if axes == last else np.moveaxis(array, axes, last)

    def _shapes(
        self, operands: Sequence[Any], places: Sequence[Axes]
    ) -> tuple[tuple[int, ...], dict[str, int]]:
        """The shape that is looped over, and the length of each core dimension."""
        names = {name for core in self._cores for name in core}
        lengths, loops = {name: int(name) for name in names if name.isdecimal()}, {}
        for at, each in enumerate(operands):
            if each is None:
                continue
            loops[at] = each.shape[: (split := each.ndim - len(places[at]))]
            for name, length in zip(self._cores[at], each.shape[split:], strict=False):
                if lengths.setdefault(name, length) != length and self._dry_run is None:
                    raise ValueError(
                        f"{self.__name__}: operand {at} has a mismatch in its core dimension "
                        f"{name} of {self.signature}: {length} is different from {lengths[name]}"
                    )
        if unknown := names - lengths.keys():
            raise ValueError(f"{self.__name__}: only an output can give the length {min(unknown)}")
        shape = np.broadcast_shapes(*set(loops.values()))
        if wrong := [own for at, own in loops.items() if at >= self.nin and own != shape]:
            raise ValueError(f"{self.__name__}: out loops over {wrong[0]}, and not over {shape}")
        return shape, lengths

    def _run_over(self, kernel: JitFunction, operands: list[Any], shape: tuple[int, ...]) -> None:
        for at, core in enumerate(self._cores):
            each = operands[at]
            whole = shape + each.shape[each.ndim - len(core) :]
            if at < self.nin and each.shape != whole:
                each = np.broadcast_to(each, whole)
            operands[at] = each[..., None] if at in self._boxed[kernel] else each
        plan, arguments = over_cores(operands, shape)
        self._run(plan, kernel, *arguments)


def _allocated(shape: tuple[int, ...], axes: Axes, dtype: Any, order: Any) -> Any:
    """An output whose last axes are moved to these places. Each core is one block of memory."""
    places = normalize_axis_tuple(axes, len(shape))
    moved = np.moveaxis(np.empty(shape, dtype), range(-len(axes), 0), places)
    return np.empty(moved.shape, dtype, order) if order else moved


def _apart_from(targets: Sequence[Any], array: Any) -> Any:
    overlaps = any(each is not None and np.may_share_memory(each, array) for each in targets)
    return array.copy() if overlaps else array
