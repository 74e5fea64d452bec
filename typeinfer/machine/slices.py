"""The positions that a slice selects from a sequence of a given length."""

from collections.abc import Sequence

from typeinfer.machine.checks import Check
from typeinfer.machine.machine import Machine
from typeinfer.machine.records import Datum, Record
from typeinfer.machine.words import Word, is_too_large
from typeinfer.types import BOOL_, INT, NONE, UINT64, Scalar, Slice, Tuple, Type

ZERO_STEP = Check("zero step", ValueError)
_PAIR = Tuple((INT, INT))


def is_slice(kind: Type | None) -> bool:
    """Whether it is a slice whose bounds are integers or None."""

    def is_bound(part: Type) -> bool:
        return part == NONE or (type(part) is Scalar and part.kind in "biu" and part is not BOOL_)

    return type(kind) is Slice and all(map(is_bound, kind.items))


def _bound(datum: Datum) -> Word | None:
    """As Python does, take a bound that no word holds for the nearest that one does."""
    if not isinstance(datum, Word):
        return None
    if is_too_large(datum):
        return datum.like(INT.max if datum.constant > 0 else -INT.max)
    return (datum.at_most(INT.max) if datum.type is UINT64 else datum).cast(INT)


def cut(m: Machine, length: Word, *bounds: Datum) -> Sequence[Word]:
    """The first position, the count and the step of a slice of an axis."""
    start, stop, step = map(_bound, bounds)
    if step is None or step.constant == 1:
        return *_neighbours(m, length, start, stop), length.like(1)
    step = step.at_least(-INT.max)
    m.check(ZERO_STEP, lambda: step.equals(0), "slice step cannot be zero")
    backwards = step < 0
    lowest = backwards.select(length.like(-1), 0)
    highest = length.plus(lowest)
    first = backwards.select(highest, lowest) if start is None else _place(start, length, lowest)
    last = backwards.select(lowest, highest) if stop is None else _place(stop, length, lowest)
    distance = backwards.select(first - last, last - first)
    count = ((distance - 1).unsigned() / abs(step).at_least(1).unsigned()).cast(INT) + 1
    has_items = distance > 0
    return has_items.select(first, 0), has_items.select(count, 0), has_items.select(step, 1)


def _neighbours(m: Machine, length: Word, start: Word | None, stop: Word | None) -> Sequence[Word]:
    """The first position and the count when the step is 1. Most such slices need no clipping."""
    zero = length.like(0)
    if start is None and stop is None:
        return zero, length
    low, high = zero if start is None else start, length if stop is None else stop

    def clipped() -> Record:
        first, last = (_place(bound, length, zero) for bound in (low, high))
        return Record(_PAIR, (first, last.minus(first).at_least(0)))

    if any((bound.constant or 0) < 0 for bound in (low, high)):
        return clipped().fields
    is_inside = (low.unsigned() <= high.unsigned()) & (high.unsigned() <= length.unsigned())
    run = m.choose(~is_inside, clipped, lambda: Record(_PAIR, (low, high - low)), rarely=True)
    return run.fields


def _place(bound: Word, length: Word, lowest: Word) -> Word:
    """Count a negative bound from the end, and clip it to the axis."""
    return (bound < 0).select((bound + length).at_least(lowest), bound.at_most(length.plus(lowest)))
