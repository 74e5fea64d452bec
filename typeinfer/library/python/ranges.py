"""Ranges: the steps of a `for` loop over one, and one that is used as a value."""

import operator
from typing import Any

from cfg.ir import intrinsics
from hoopl._frozen import evolve
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import ALLOCATES
from typeinfer.ir.hints import PARALLEL
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.arithmetic import expands
from typeinfer.machine import Check, Machine, Record, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW, SATURATION
from typeinfer.machine.primitives import Primitive
from typeinfer.types import BOOL, BOOL_, INT, UINT64, Range, Scalar, Slice
from typeinfer.types.model import INT_OVERFLOW

table = Table()

RANGE = Range((INT, INT, INT))
COUNTING_UP = Operation("lt.int", (INT, INT), BOOL, operator.lt, lambda m, a, b: a < b)
COUNTING_DOWN = Operation("gt.int", (INT, INT), BOOL, operator.gt, lambda m, a, b: a > b)
RANGE_BOUNDS = Check("range bounds", IndexError)
_PARTS = [intrinsics.attribute(name) for name in ("start", "stop", "step")]


def _is_index(kind: object) -> bool:
    return type(kind) is Scalar and kind.kind in "biu" and kind is not BOOL_


@table.resolves(intrinsics.range_step)
def resolve_step(request: Request) -> Operation | None:
    """A loop's step as an int, which must not be zero."""
    if len(request.types) != 1 or not _is_index(request.types[0]):
        return None
    as_int = request.part(int, *request.facts)

    def expand(m: Machine, step: Word) -> Word:
        checked: Word = convert(m, as_int.apply(m, step), INT)
        m.check(DOMAIN, lambda: checked.equals(0), "range() arg 3 must not be zero")
        return checked

    return request.operation(INT, expand, DOMAIN, *as_int.checks)


@expands(op.IN_RANGE, "iii")
def in_range(m: Machine, counter: Word, stop: Word, step: Word) -> Word:
    """Whether the counter has yet to reach the stop."""
    return (step > 0).select(counter < stop, counter > stop)


@expands(op.ADVANCE, "ii")
def advance(m: Machine, counter: Word, step: Word) -> Word:
    """A counter that would overflow stops at the end of the ints, which fails the loop's test."""
    if not m.needs(SATURATION):
        return counter.plus(step)
    total, overflowed = m.overflowing(Primitive.ADD_OVERFLOWS, counter, step)

    def end() -> Word:
        return (step > 0).select(step.like(INT.max), INT.min)

    return m.choose(overflowed, end, lambda: total, rarely=True)


@table.resolves(intrinsics.advance)
def resolve_unit_advance(request: Request) -> Operation | None:
    """A step of one, which cannot overflow: the counter has just passed the loop's test."""
    if request.types[0] is not INT or request.constant(1) not in (1, -1):
        return None
    return request.part(intrinsics.advance, INT, INT).without(SATURATION)


@table.resolves(intrinsics.advance_in_parallel)
def resolve_parallel_advance(request: Request) -> Operation:
    """The same step, with a mark by which the rule for threads knows the loop."""
    plain = request.part(intrinsics.advance, *request.facts)
    return evolve(plain, name=f"parallel {plain.name}", detail=PARALLEL)


# A range that is kept in a variable. The front end takes apart those that head a loop.


@table.resolves(range)
def resolve_range(request: Request) -> Operation | None:
    """`range(start, stop, step)`."""
    if not 1 <= len(request.types) <= 3 or not all(map(_is_index, request.types)):
        return None
    as_ints = [request.part(int, fact) for fact in request.facts]

    def expand(m: Machine, *given: Word) -> Record:
        bounds = [as_int.apply(m, word) for as_int, word in zip(as_ints, given, strict=True)]
        bounds = [m.constant(INT, 0), *bounds] if len(bounds) == 1 else bounds
        start, stop, step, *_ = *bounds, m.constant(INT, 1)
        m.check(DOMAIN, lambda: step.equals(0), "range() arg 3 must not be zero")
        return Record(RANGE, (start, stop, step))

    return request.operation(RANGE, expand, DOMAIN, *checks_of(as_ints))


def count_of(numbers: Record) -> Word:
    """The length of a range. It is unsigned, since there can be more than an int holds."""
    start, stop, step = numbers.fields
    low, high = (step > 0).select(start, stop), (step > 0).select(stop, start)
    count: Word = (low < high).select((high - low - 1).unsigned() / abs(step).unsigned() + 1, 0)
    return count


@table.resolves(len, intrinsics.iteration_length)
def resolve_length(request: Request) -> Operation | None:
    """`len(r)`."""

    def expand(m: Machine, numbers: Record) -> Word:
        length = count_of(numbers).cast(INT)
        m.check(OVERFLOW, lambda: length < 0, INT_OVERFLOW)
        return length

    return request.operation(INT, expand, OVERFLOW) if request.types == (RANGE,) else None


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    """`r[i]`."""
    if len(request.types) != 2 or request.types[0] != RANGE:
        return None

    def expand(m: Machine, numbers: Record, index: Word) -> Any:
        (start, _, step), count, position = numbers.fields, count_of(numbers), index.cast(UINT64)
        is_outside = position >= count
        if index.type.kind == "i":
            is_outside = (index < 0).select(-position > count, is_outside)
            position = (index < 0).select(position + count, position)
        m.check(RANGE_BOUNDS, lambda: is_outside, "range object index out of range")
        return start + position.cast(INT) * step

    return request.operation(INT, expand, RANGE_BOUNDS) if _is_index(request.types[1]) else None


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    """`n in r`."""
    if request.types[1] != RANGE or type(kind := request.types[0]) is not Scalar:
        return None
    if not _is_index(kind) or kind is UINT64:
        return request.in_python(BOOL)

    def expand(m: Machine, number: Word, numbers: Record) -> Any:
        (start, stop, step), n = numbers.fields, number.cast(INT)
        is_between = (step > 0).select((start <= n) & (n < stop), (stop < n) & (n <= start))
        distance = (step > 0).select(n - start, start - n).unsigned()
        is_in = is_between & distance.remainder(abs(step).unsigned()).equals(0)
        return is_in ^ (request.function is intrinsics.is_not_in)

    return request.operation(BOOL, expand)


@table.resolves(bool, operator.truth, operator.not_)
def resolve_truth(request: Request) -> Operation | None:
    """`bool(r)` and `not r`."""
    if request.types != (RANGE,):
        return None
    negated = request.function is operator.not_
    return request.operation(BOOL, lambda m, numbers: count_of(numbers).differs(0) ^ negated)


@table.resolves(sum, min, max, operator.eq, operator.ne)
def resolve_in_python(request: Request) -> Operation | None:
    """Reducing or comparing ranges, by the interpreter."""
    is_comparison = request.function in (operator.eq, operator.ne)
    if request.types != (RANGE,) * (1 + is_comparison):
        return None
    return request.in_python(BOOL if is_comparison else INT, ALLOCATES)  # too long to fold


@table.resolves(*_PARTS)
def resolve_part(request: Request) -> Operation | None:
    """The start, stop or step of a range or a slice."""
    if not isinstance(kind := request.types[0], Slice):
        return None
    position = _PARTS.index(request.function)
    return request.operation(kind.items[position], lambda m, whole: whole.fields[position])
