"""Loading and storing one item of an array."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from cfg.ir.intrinsics import get_item, set_item
from typeinfer.ir.opcodes import LOAD, STORE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.numpy.scalars import pack, packing_checks
from typeinfer.machine import ArrayValue, Check, Datum, Machine, Record, Word
from typeinfer.machine.checks import OVERFLOW, READ_ONLY, Index
from typeinfer.machine.conversions import cast, fit
from typeinfer.machine.encodings import is_time
from typeinfer.machine.records import WRITABLE
from typeinfer.types import INT, NONE, UINT64, Array, Scalar, Tuple, Type
from typeinfer.types.model import FLOAT16

table = Table()


@cache
def index_at(position: int, axis: int) -> Index:
    """The `Index` for the operand at a position and the axis that it indexes."""

    def in_bounds(*operands: Any) -> bool:
        length = operands[0].shape[axis]
        return bool(-length <= int(operands[position]) < length)

    bounds = Check(f"bounds {axis}", IndexError, in_bounds)
    negative = Check(f"negative index {axis}", None, lambda *all: bool(all[position] >= 0))
    return Index(position, axis, bounds, negative)


def checks_of(indices: Sequence[Index], types: Sequence[Type]) -> list[Check]:
    """The checks of some indices of these types."""
    checks = [check for index in indices for check in (index.bounds, index.negative)]
    return checks + [OVERFLOW] * (UINT64 in types)


def as_offset(m: Machine, word: Word) -> Word:
    """An index of any integer type as an int."""
    return fit(m, word, INT) if m.needs(OVERFLOW) and word.type is UINT64 else word.cast(INT)


def position_in(m: Machine, array: ArrayValue, index: Index, offset: Word) -> Word:
    """The place along the axis, counting a negative offset from the end."""
    length = array.shape[index.axis]
    message = f"index {{}} is out of bounds for axis {index.axis} with size {{}}"

    def is_outside(position: Word) -> Word:
        return position.unsigned() >= length.unsigned()

    def checked(position: Word) -> Word:
        m.check(index.bounds, lambda: is_outside(position), message, offset, length)
        return position

    if not m.needs(index.negative):
        return checked(offset)
    if offset.constant is not None or not m.needs(index.bounds):
        return checked((offset < 0).select(offset + length, offset))
    # One comparison lets the usual index through, and adds nothing to the time of its load.
    return m.choose(
        is_outside(offset), lambda: checked(offset + length), lambda: offset, rarely=True
    )


def require_writable(m: Machine, array: ArrayValue) -> None:
    """Raise `ValueError` if an array is read-only."""
    if not array.type.writable:
        message = "assignment destination is read-only"
        m.check(READ_ONLY, lambda: (array.flags & WRITABLE).equals(0), message)


class _Item:
    """Integer indices for every axis, as operands of their own or in one tuple."""

    def __init__(self, array: Array, types: Sequence[Type], first: int) -> None:
        self.is_packed = len(types) == 1 and isinstance(types[0], Tuple)
        self.types = types[0].fields if self.is_packed else types
        integral = all(type(each) is Scalar and each.is_integer for each in self.types)
        if integral and len(self.types) > array.ndim:
            raise AlwaysRaises(
                IndexError(
                    f"too many indices for array: array is {array.ndim}-dimensional, "
                    f"but {len(self.types)} were indexed"
                )
            )
        self.applies = integral and len(self.types) == array.ndim
        self.indices = tuple(index_at(first + axis, axis) for axis in range(len(self.types)))
        self.checks = checks_of(self.indices, self.types)
        self.operand_indices = () if self.is_packed else self.indices

    def positions(self, m: Machine, array: ArrayValue, operands: Sequence[Any]) -> list[Word]:
        words = operands[0].fields if isinstance(operands[0], Record) else operands
        offsets = [as_offset(m, word) for word in words]
        return [position_in(m, array, *pair) for pair in zip(self.indices, offsets, strict=True)]


@table.resolves(get_item)
def resolve_load(request: Request) -> Operation | None:
    """`a[i, j]`, with an integer for every axis."""
    array, *index_types = request.types
    if type(array) is not Array or not (item := _Item(array, index_types, 1)).applies:
        return None

    def expand(m: Machine, a: ArrayValue, *indices: Datum) -> Datum:
        return a.load(item.positions(m, a, indices))

    return request.operation(
        array.item, expand, *item.checks, effect=LOAD.effects, indices=item.operand_indices
    )


def stores_natively(source: Scalar, to: Scalar) -> bool:
    """Whether native code knows what storing a scalar does. For times it is seldom a cast."""
    if is_time(source) or is_time(to):
        return source is to or (source is INT and to.kind == "m")
    return source is not FLOAT16 or to.kind != "i"


def is_cast_on_store(source: Scalar, to: Scalar) -> bool:
    """Whether a store casts unchecked. NumPy's scalars do, except into a signed array."""
    return source.is_numpy and to.kind != "i"


@table.resolves(set_item)
def resolve_store(request: Request) -> Operation | None:
    """`a[i, j] = x`, with an integer for every axis."""
    array, source, *index_types = request.types
    if type(array) is not Array or not isinstance(source, Scalar):
        return None
    if not stores_natively(source, array.item) or (
        source.kind == "c" and array.item.kind not in "bc"
    ):
        return None
    if not (item := _Item(array, index_types, 2)).applies:
        return None
    is_cast = is_cast_on_store(source, array.item)
    checks = [READ_ONLY] * (not array.writable) + item.checks
    checks += () if is_cast else packing_checks(source, array.item)

    def expand(m: Machine, a: ArrayValue, value: Datum, *indices: Datum) -> None:
        require_writable(m, a)
        positions = item.positions(m, a, indices)
        a.store(positions, (cast if is_cast else pack)(m, value, array.item))

    unique = dict.fromkeys(checks)
    return request.operation(
        NONE, expand, *unique, effect=STORE.effects, indices=item.operand_indices
    )
