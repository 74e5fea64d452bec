"""Loads and stores in lanes.

A lane may be one that the loop would never reach, so it cannot rely on a check that a pass has
removed. Each access tests its own indices, and one that is out of bounds touches nothing.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from operator import add, and_
from typing import NamedTuple, cast

from typeinfer.legality import legal, require
from typeinfer.machine import ArrayValue, Word
from typeinfer.machine.records import assemble
from typeinfer.machine.vectors import vector_of
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.words import Cost, Lanes, ready_at, varies
from typeinfer.types import INT, Array, Scalar, numpy_scalar

_UNIFORM, _ADJACENT = Cost(5, 0.4, 0.06), Cost(5, 0.4, 0.15)
_SPACED, _SCATTERED = Cost(5, 0.4, 0.6), Cost(12, 0.6, 2.5)


class Row(ArrayValue):
    """`a[i]`, for each lane's `i`. Only its shape is to be read from its own words."""

    __slots__ = ("indices", "whole")
    whole: ArrayValue
    indices: tuple[Word, ...]


class Place(NamedTuple):
    """An item of one array for each lane."""

    array: ArrayValue
    """As the other machine holds it."""
    indices: Sequence[Word]
    lines: Sequence[tuple[Word, Word]] | None
    """Each index's first lane and step, if all are evenly spaced."""
    width: int

    @property
    def direction(self) -> int | None:
        """1 or -1 if the lanes' items are adjacent, and 0 if they are all one."""
        if self.lines is None:
            return None
        moving = [(axis, s.constant) for axis, (_, s) in enumerate(self.lines) if s.constant != 0]
        match moving:
            case []:
                return 0
            case [(axis, 1 | -1 as step)] if axis == self.array.type.unit_axis:
                return cast(int, step)
        return None

    def at(self, lane: Word | int) -> list[Word]:
        """One lane's indices, if they are evenly spaced."""
        return [first + step * lane for first, step in self.lines or ()]

    @property
    def lowest(self) -> Word:
        """The address of the first of adjacent items."""
        return self.array.address(self.at(self.width - 1 if self.direction == -1 else 0))

    @property
    def is_inside(self) -> Word:
        """Whether evenly spaced indices are all within bounds."""
        tests: list[Word] = []
        for (first, step), length in zip(self.lines or (), self.array.shape, strict=True):
            # One comparison, with a length from which the other lanes' room has been taken.
            reach = abs(step) * (self.width - 1)
            least = first - (step < 0).select(reach, 0)
            tests += _is_index(least, (length - reach).at_least(0)), abs(step).unsigned() < 2**56
        return reduce(and_, tests)


def _is_index(index: Word, length: Word) -> Word:
    """Whether an index is that of an item, counted from the start."""
    return index.unsigned() < length.unsigned()


def row_of(lanes: LaneMachine, array: ArrayValue, indices: Sequence[Word], kind: Array) -> Row:
    """What the first few indices select."""
    offsets = _offsets(lanes, array, indices)
    for offset, length in zip(offsets, array.shape, strict=False):
        lanes.suspect(~_is_index(offset, length))
    count = len(indices)
    row = Row(kind, (*array.fields[:3], *array.shape[count:], *array.strides[count:]))
    row.whole, before = (array.whole, array.indices) if type(array) is Row else (array, ())
    row.indices = *before, *offsets
    return row


def _offsets(lanes: LaneMachine, array: ArrayValue, indices: Sequence[Word]) -> list[Word]:
    """A constant may count from the end. Any other negative index will be found suspect."""
    pairs = zip(indices, array.shape, strict=False)
    return [
        at.cast(INT) + length if (at.constant or 0) < 0 else at.cast(INT) for at, length in pairs
    ]


def place_of(lanes: LaneMachine, array: ArrayValue, indices: Sequence[Word]) -> Place:
    """The items that an index for every axis selects."""
    offsets, item = _offsets(lanes, array, indices), array.type.item
    if type(array) is Row:
        offsets, array = [*array.indices, *offsets], array.whole
    is_plain = type(item) is Scalar and item.kind != "c" and not array.type.swapped
    require(is_plain and offsets, "its items are plain numbers")
    held = cast(ArrayValue, assemble(array.type, map(lanes.held, array.words())))
    lines = [line for line in map(lanes.as_line, offsets) if line]
    return Place(held, offsets, lines if len(lines) == len(offsets) else None, lanes.width)


def load(lanes: LaneMachine, place: Place, only_if: Callable[[Word], object] | None = None) -> Word:
    """Each lane's item. `only_if` abandons the rest of the group unless its condition holds."""
    m, array, item = lanes.m, place.array, place.array.type.item
    scalar_cycles, running, zero = lanes.scalar_cycles, lanes.mask, lanes.constant(item, 0)
    if place.lines is None:
        pairs = [*zip(place.indices, map(lanes.lifted, array.shape), strict=True)]
        inside = reduce(and_, (_is_index(*pair) for pair in pairs))
        lanes.suspect(~inside)
        safe = [_is_index(index, length).select(index, 0) for index, length in pairs]
        is_possible, cost = reduce(and_, (length > 0 for length in array.shape)), _SCATTERED
    else:
        is_possible = place.is_inside
        cost = {0: _UNIFORM, None: _SPACED}.get(place.direction, _ADJACENT)

    def loaded() -> Word:
        if place.direction == 0:
            return cast(Word, array.load(place.at(0)))
        if place.direction:
            adjacent = lanes.lifted(m.load(vector_of(in_memory(item), lanes.width), place.lowest))
            return lanes.held(_ordered(lanes, adjacent, place).cast(item))
        if place.lines:
            pairs = zip(place.lines, array.strides, strict=True)
            gap = reduce(add, (step * stride for (_, step), stride in pairs))
            addresses = accumulate(
                [gap] * (lanes.width - 1), m.offset, initial=array.address(place.at(0))
            )
            return lanes.pack(item, [m.load(item, each) for each in addresses]).held
        each = ([lanes.lane(index, k) for index in safe] for k in range(lanes.width))
        return lanes.pack(item, [cast(Word, array.load(indices)) for indices in each]).held

    def load_one(lane: Word) -> Word:
        indices = place.at(lane)
        is_inside = reduce(and_, map(_is_index, indices, array.shape))
        lanes.spoil(~is_inside)
        found = m.choose(is_inside, lambda: array.load(indices), lambda: lanes.held(zero))
        return cast(Word, found).cast(in_memory(item))

    def missed() -> Word:
        """It may be only lanes that are not running whose items are out of bounds."""
        if place.lines and place.direction != 0 and running.constant is not True:
            held = lanes.each(in_memory(item), load_one)
            return lanes.held(lanes.lifted(held).cast(item))
        lanes.spoil(lanes.any(running))
        return lanes.held(zero) if place.direction == 0 else lanes.vector(zero)

    lanes.scalar_cycles = scalar_cycles  # these tests are the lanes' own
    lanes.charge(cost)
    if only_if:
        only_if(is_possible)
    held = loaded() if only_if else m.choose(~is_possible, missed, loaded, rarely=True)
    if not only_if and item.kind != "b":  # or LLVM moves what follows into the two ways
        held = lanes.held(lanes.opaque(lanes.lifted(held)))
    return Lanes(lanes, item, held, ready_at(place.indices) + cost.latency)


def store(lanes: LaneMachine, place: Place, value: Word, mask: Word) -> None:
    """Store in adjacent items, which must be in bounds. Outside the mask, put back the old ones."""
    kind = in_memory(value.type)
    stored = value.cast(kind)
    if mask.constant is not True:
        old = lanes.lifted(lanes.m.load(vector_of(kind, lanes.width), place.lowest))
        stored = mask.select(stored, _ordered(lanes, old, place))
    # LLVM would make a masked store of a choice, which is slow on AMD's processors.
    lanes.m.store(lanes.vector(lanes.opaque(_ordered(lanes, stored, place))), place.lowest)


def reaches(store: Place, other: Place, nearest: int) -> Word:
    """Whether a lane may store a byte that is touched by one at least `nearest` lanes later."""
    size, start = store.array.type.item.size, store.lowest.cast(INT)
    reach = store.width * size
    if legal(other.direction == store.direction and other.array.type.item.size == size):
        ahead = (other.lowest.cast(INT) - start) * cast(int, store.direction)
        return (ahead > -reach) & (ahead < (1 - nearest) * size)
    if other.lines is None:
        from typeinfer.library.numpy.traversal.memory import may_overlap  # it loads NumPy

        return may_overlap(store.array, other.array)
    first, last = (other.array.address(other.at(lane)).cast(INT) for lane in (0, other.width - 1))
    end = first.at_least(last) + other.array.type.item.size
    return (first.at_most(last) < start + reach) & (start < end)


def in_memory(item: Scalar) -> Scalar:
    """The type that holds an item in a vector in memory, where a bool is a byte."""
    return numpy_scalar("u", 8) if item.kind == "b" else item


def _ordered(lanes: LaneMachine, word: Word, place: Place) -> Word:
    """Lanes in the order of their addresses, or the other way about."""
    if place.direction == 1 or not varies(word):
        return word
    return lanes.pack(word.type, [lanes.lane(word, k) for k in reversed(range(lanes.width))])
