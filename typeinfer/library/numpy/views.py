"""Views: other shapes and strides over the same memory. They are a few words, and no object."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from cfg.ir.intrinsics import attribute, get_item, method, unpack
from hoopl._frozen import evolve
from typeinfer.ir.effects import PURE
from typeinfer.ir.opcodes import LOAD
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.numpy.indexing import as_offset, checks_of, index_at, position_in
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word
from typeinfer.machine.checks import SHAPE
from typeinfer.machine.records import OF_MEMMAP, WRITABLE
from typeinfer.machine.slices import ZERO_STEP, cut, is_slice
from typeinfer.types import INT, NONE, Array, Scalar, Static, Tuple, Type
from typeinfer.types.facts import Fact

table = Table()


def view_type(of: Array, ndim: int, unit_axis: int | None) -> Array:
    """The type of a view, given which of its axes steps one item at a time."""
    layout: Literal["C", "F", "A"] = "A"
    if ndim == 0 or unit_axis == ndim - 1:
        layout = "C"
    elif unit_axis == 0:
        layout = "F"
    return Array(of.item, ndim, layout, writable=of.writable, swapped=of.swapped)


def as_ndarray(a: ArrayValue, kind: Array) -> ArrayValue:
    """The array itself, under a type that it fits, or a view of all of it if it is a `memmap`."""
    flags = (a.flags & OF_MEMMAP).equals(0).select(a.flags, a.flags & WRITABLE)
    return ArrayValue.of(kind, a.owner, a.data, flags, a.shape, a.strides)


def unit_axis_among(
    of: Array, axes: Sequence[int | None], changed: Collection[int | None]
) -> int | None:
    """Which axis of a view steps one item at a time.

    Each is one of the array's, or else new and of length 1. Those `changed` have other strides.
    """
    if axes and axes[-1] is None and of.layout != "F":
        return len(axes) - 1
    is_kept = of.unit_axis is not None and of.unit_axis in axes and of.unit_axis not in changed
    return axes.index(of.unit_axis) if is_kept else None


class Selection:
    """Basic indexing: integers, slices, None and an Ellipsis, as operands or in one tuple."""

    @classmethod
    def of(cls, array: Array, facts: Sequence[Fact], first: int) -> "Selection | None":
        """`first` is the position of the first index among the operands."""
        is_packed = len(facts) == 1 and isinstance(facts[0].type, Tuple)
        parts = facts[0].items if is_packed else facts
        if not all(_is_basic(part.type) for part in parts):
            return None
        return cls(array, parts, first, is_packed)

    def __init__(self, array: Array, parts: Sequence[Fact], first: int, is_packed: bool) -> None:
        types: list[Any] = [part.type for part in parts]
        dots = [i for i, kind in enumerate(types) if _is_dots(kind)]
        named = len(types) - len(dots) - types.count(NONE)
        if len(dots) > 1:
            raise AlwaysRaises(IndexError("an index can only have a single ellipsis ('...')"))
        if named > array.ndim:
            message = f"array is {array.ndim}-dimensional, but {named} were indexed"
            raise AlwaysRaises(IndexError(f"too many indices for array: {message}"))
        gap = dots[0] if dots else len(types)
        self._is_packed = is_packed
        parts_in_order = [*range(gap), *[None] * (array.ndim - named), *range(gap + 1, len(types))]
        are_new = [part is not None and types[part] == NONE for part in parts_in_order]
        self._parts = [part for part, new in zip(parts_in_order, are_new, strict=True) if not new]
        """For each axis, which part of the index applies to it."""
        self._indices = {
            axis: index_at(first + part, axis)
            for axis, part in enumerate(self._parts)
            if part is not None and _is_integer(types[part])
        }
        steps = {
            axis: 1 if part is None else _known_step(parts[part])
            for axis, part in enumerate(self._parts)
            if axis not in self._indices
        }
        old = iter(range(array.ndim))
        axes = (None if is_new else next(old) for is_new in are_new)
        self._axes = [axis for axis in axes if axis not in self._indices]
        """For each axis of the result, which of the array's it is."""
        changed = [axis for axis, step in steps.items() if step != 1]
        self.result = view_type(array, len(self._axes), unit_axis_among(array, self._axes, changed))
        self.is_item = not self._axes and not dots
        self.checks = checks_of(list(self._indices.values()), types)
        self.checks += [ZERO_STEP] * (not all(steps.values()))
        self.operand_indices = () if is_packed else tuple(self._indices.values())

    def view(self, m: Machine, array: ArrayValue, operands: Sequence[Any]) -> ArrayValue:
        """The view that the index operands select."""
        parts = operands[0].fields if self._is_packed else operands
        starts = []
        kept: dict[int | None, tuple[Word, Word]] = {None: (m.constant(INT, 1), m.constant(INT, 0))}
        for axis, part in enumerate(self._parts):
            length, stride = array.shape[axis], array.strides[axis]
            if part is None:
                starts.append(length.like(0))
            elif axis in self._indices:
                starts.append(position_in(m, array, self._indices[axis], as_offset(m, parts[part])))
                continue
            else:
                start, length, step = cut(m, length, *parts[part].fields)
                starts.append(start)
                stride *= step
            kept[axis] = length, stride
        shape, strides = ([kept[axis][part] for axis in self._axes] for part in (0, 1))
        return array.view(self.result, array.address(starts), shape, strides)


def _is_basic(kind: Type | None) -> bool:
    return _is_integer(kind) or is_slice(kind) or _is_dots(kind) or kind == NONE


def _is_integer(kind: Type | None) -> bool:
    return type(kind) is Scalar and kind.is_integer


def _is_dots(kind: Type | None) -> bool:
    return type(kind) is Static and kind.value is ...


def _known_step(slice_: Fact) -> int | None:
    if (step := slice_.items[2].constant) is None:
        return None
    return 1 if step.value is None else int(step.value)


@table.resolves(get_item)
def resolve_subscript(request: Request) -> Operation | None:
    """`a[i]` and `a[i:j]`: any basic index."""
    array = request.types[0]
    if type(array) is not Array or not (selection := Selection.of(array, request.facts[1:], 1)):
        return None

    def expand(m: Machine, a: ArrayValue, *indices: Datum) -> Datum:
        view = selection.view(m, a, indices)
        return view.load([]) if selection.is_item else view

    result = array.item if selection.is_item else selection.result
    effects = LOAD.effects if selection.is_item else PURE
    return request.operation(
        result, expand, *selection.checks, effect=effects, indices=selection.operand_indices
    )


@table.resolves(attribute("real"), attribute("imag"))
def resolve_part(request: Request) -> Operation | None:
    """`a.real` and `a.imag` of a complex array. Any other is its own real part."""
    array = request.types[0]
    if type(array) is Array and array.item.kind != "c" and request.function.name == "real":
        return request.operation(array, lambda m, a: a)
    if type(array) is not Array or array.item.kind != "c":
        return None
    part: Any = array.item.fields[0]
    kind = Array(part, array.ndim, writable=array.writable, swapped=array.swapped)
    offset = part.size if request.function.name == "imag" else 0

    def expand(m: Machine, a: ArrayValue) -> ArrayValue:
        return a.view(kind, m.offset(a.data, offset), a.shape, a.strides)

    return request.operation(kind, expand)


@table.resolves(method("view"))
def resolve_reinterpretation(request: Request) -> Operation | None:
    """`a.view(dtype)`, for numbers of the same size."""
    array, named = request.types[0], len(request.types) == 2 and named_dtype(request.types[1])
    if type(array) is not Array or not named or named.item.kind not in "iufc":
        return None
    if named.item.size != array.item.size:
        return None
    kind = evolve(array, item=named.item, swapped=named.swapped)
    return request.operation(kind, lambda m, a, _: a.view(kind, a.data, a.shape, a.strides))


@table.resolves(unpack)
def resolve_unpack(request: Request) -> Operation | None:
    """`x, y = a`."""
    array, count = request.types[0], request.constant(1)
    if type(array) is not Array:
        return None
    if array.ndim == 0:
        raise AlwaysRaises(TypeError("iteration over a 0-d array"))
    row = view_type(array, array.ndim - 1, array.ndim - 2 if array.layout == "C" else None)
    result = Tuple((row if row.ndim else array.item,) * count)

    def expand(m: Machine, a: ArrayValue, _count: Word) -> Record:
        length = a.shape[0]
        m.check(SHAPE, lambda: length > count, f"too many values to unpack (expected {count})")
        message = f"not enough values to unpack (expected {count}, got {{}})"
        m.check(SHAPE, lambda: length < count, message, length)
        starts = [m.offset(a.data, i, a.strides[0]) for i in range(count)]
        rows = [a.view(row, start, a.shape[1:], a.strides[1:]) for start in starts]
        return Record(result, rows if row.ndim else [each.load([]) for each in rows])

    return request.operation(result, expand, SHAPE, effect=PURE if row.ndim else LOAD.effects)
