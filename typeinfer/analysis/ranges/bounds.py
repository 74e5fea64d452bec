"""What is known of one integer: an interval, and bounds relative to other values."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from hoopl._tuples import NamedTuple
from typeinfer.ir.lists import LENGTH
from typeinfer.types import INT, Array, Scalar

Symbol: TypeAlias = tuple[str, int | None]
"""A variable, or with an axis, the length along it of the array or list in that variable."""
Offsets: TypeAlias = Mapping[Symbol, int]

NO_OFFSETS: Offsets = {}
MOST_OFFSETS = 6
"""Each link in a chain of assignments adds a bound. Keeping all would take quadratic time."""
_FARTHEST = 2**32
"""A bound that is farther than this from its symbol proves nothing."""


class Range(NamedTuple):
    """The least and greatest value of an integer, and its bounds in terms of symbols."""

    low: int
    high: int
    floors: Offsets = NO_OFFSETS
    """The value is at least each symbol plus its offset."""
    ceilings: Offsets = NO_OFFSETS
    """The value is at most each symbol plus its offset."""

    def fits(self, kind: Scalar) -> bool:
        """Whether a type holds every value of the range."""
        return kind.min <= self.low and self.high <= kind.max

    def may_be(self, value: int) -> bool:
        """Whether a value is in the range."""
        return self.low <= value <= self.high

    def is_below(self, symbol: Symbol) -> bool:
        """Whether the value is known to be less than a symbol."""
        return self.ceilings.get(symbol, 0) < 0

    def hull(self, other: "Range") -> "Range":
        """What holds of a value that is in either range."""
        return Range(
            min(self.low, other.low),
            max(self.high, other.high),
            _shared(self.floors, other.floors, min),
            _shared(self.ceilings, other.ceilings, max),
        )

    def at_most(self, other: "Range", offset: int = 0) -> "Range":
        """This range, given that its value is at most the other's plus `offset`."""
        ceilings = combined(self.ceilings, shifted(other.ceilings, offset), min)
        return Range(self.low, min(self.high, other.high + offset), self.floors, ceilings)

    def at_least(self, other: "Range", offset: int = 0) -> "Range":
        """This range, given that its value is at least the other's plus `offset`."""
        floors = combined(self.floors, shifted(other.floors, offset), max)
        return Range(max(self.low, other.low + offset), self.high, floors, self.ceilings)

    def names(self) -> list[str]:
        """The variables that its bounds speak of."""
        return [name for name, _axis in (*self.floors, *self.ceilings)]

    def forgetting(self, name: str) -> "Range":
        """This range without the bounds that speak of a variable."""
        floors, ceilings = (
            {symbol: offset for symbol, offset in offsets.items() if symbol[0] != name}
            for offsets in (self.floors, self.ceilings)
        )
        return Range(self.low, self.high, floors, ceilings)

    def __repr__(self) -> str:
        low = "" if self.low <= INT.min else self.low
        high = "" if self.high >= INT.max else self.high
        relative = [
            f"{sign} {written(symbol, offset)}"
            for sign, offsets in ((">=", self.floors), ("<=", self.ceilings))
            for symbol, offset in offsets.items()
        ]
        return " ".join([f"{low}..{high}", *relative])


def written(symbol: Symbol, offset: int = 0) -> str:
    """A bound as source text."""
    name, axis = symbol
    term = name if axis is None else f"len({name})" if axis == LENGTH else f"{name}.shape[{axis}]"
    return term + (f"{offset:+}" if offset else "")


def longest(array: Array) -> int:
    """The greatest length of an axis. NumPy refuses one whose size in bytes would overflow."""
    return INT.max // array.item.size


def shifted(offsets: Offsets, amount: int) -> Offsets:
    """The bounds of a value to which `amount` has been added."""
    if not (offsets and amount):
        return offsets
    if abs(amount) > _FARTHEST:
        return NO_OFFSETS
    return {symbol: offset + amount for symbol, offset in offsets.items()}


def combined(one: Offsets, other: Offsets, tighter: Callable[[int, int], int]) -> Offsets:
    """The bounds of both, up to the limit."""
    if not (one and other):
        return one or other
    both = dict(one)
    for symbol, offset in other.items():
        if symbol in both:
            both[symbol] = tighter(both[symbol], offset)
        elif len(both) < MOST_OFFSETS:
            both[symbol] = offset
    return both


def _shared(one: Offsets, other: Offsets, looser: Callable[[int, int], int]) -> Offsets:
    if one is other:
        return one
    return {key: looser(offset, other[key]) for key, offset in one.items() if key in other}
