"""Intervals of integers, with their arithmetic, widening and narrowing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import final

from hoopl.lattices.lattice import Lattice

INFINITY = float("inf")


@final
class Interval:
    """The integers from `low` to `high` inclusive. A missing bound is an infinity.

    `Interval()` holds every integer. An interval with `low > high` is empty, and false.
    In arithmetic and in `where`, an int stands for the interval of itself alone.
    """

    __slots__ = ("high", "low")

    def __init__(self, low: float = -INFINITY, high: float = INFINITY) -> None:
        if low > high or low == INFINITY or high == -INFINITY:
            low, high = INFINITY, -INFINITY
        self.low, self.high = low, high

    def __bool__(self) -> bool:
        return self.low <= self.high

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def hull(self, other: Interval) -> Interval:
        """The least interval that holds both. `a | b` is this, as for sets: it is not bitwise."""
        if type(other) is not Interval:
            raise _not_bitwise("|", "hull", other)
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: Interval) -> Interval:
        """The integers that are in both. `a & b` is this, as for sets: it is not bitwise."""
        if type(other) is not Interval:
            raise _not_bitwise("&", "meet", other)
        return Interval(max(self.low, other.low), min(self.high, other.high))

    __or__ = __ror__ = hull
    __and__ = __rand__ = meet

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __add__(self, other: Interval | int) -> Interval:
        other = _as_interval(other)
        if not (self and other):
            return EMPTY
        return Interval(_sum(self.low, other.low), _sum(self.high, other.high))

    def __sub__(self, other: Interval | int) -> Interval:
        return self + -other

    def __mul__(self, other: Interval | int) -> Interval:
        other = _as_interval(other)
        if not (self and other):
            return EMPTY
        corners = [_product(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: int) -> Interval:
        return -self + other

    def where(self, comparison: str, other: Interval | int) -> Interval:
        """The part of this interval in which `x <comparison> y` can hold, for a y in `other`."""
        if not (other := _as_interval(other)):
            return EMPTY
        match comparison:
            case "<":
                return self & Interval(high=other.high - 1)
            case "<=":
                return self & Interval(high=other.high)
            case ">":
                return self & Interval(low=other.low + 1)
            case ">=":
                return self & Interval(low=other.low)
            case "==":
                return self & other
            case "!=":
                if other.low != other.high:
                    return self
                return self.where("<", other) | self.where(">", other)
        raise ValueError(f"{comparison!r} is not one of < <= > >= == !=")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and self.low == other.low and self.high == other.high

    def __hash__(self) -> int:
        return hash((self.low, self.high))

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}]" if self else "[]"


EMPTY = Interval(1, 0)


def _not_bitwise(operator: str, meaning: str, operand: object) -> TypeError:
    return TypeError(
        f"`{operator}` is the {meaning} of two intervals, not arithmetic on bits, "
        f"so it cannot take {operand!r}"
    )


def _as_interval(value: Interval | int) -> Interval:
    return value if isinstance(value, Interval) else Interval(value, value)


# Mixing an infinity with an int converts the int to a float, which a large one does not survive.
def _sum(a: float, b: float) -> float:
    if abs(a) == INFINITY:
        return a
    return b if abs(b) == INFINITY else a + b


def _product(a: float, b: float) -> float:
    if a == 0 or b == 0:
        return 0
    if abs(a) == INFINITY or abs(b) == INFINITY:
        return INFINITY if (a > 0) == (b > 0) else -INFINITY
    return a * b


class Intervals(Lattice[Interval]):
    """Intervals by inclusion. A bound that moves is widened to the next threshold, or infinity."""

    bottom = EMPTY

    def __init__(self, thresholds: Iterable[int] = ()) -> None:
        self._stops = sorted({-INFINITY, *thresholds, INFINITY})

    def join(self, old: Interval, new: Interval) -> Interval:
        return old if old.low <= new.low and new.high <= old.high else old | new

    def widen(self, old: Interval, new: Interval) -> Interval:
        if not old:
            return new
        low, high = old.low, old.high
        if new.low < low:
            low = max(stop for stop in self._stops if stop <= new.low)
        if new.high > high:
            high = min(stop for stop in self._stops if stop >= new.high)
        return Interval(low, high)

    def narrow(self, old: Interval, new: Interval) -> Interval:
        """Take back only the bounds that widening could have made."""
        if not new:
            return new
        return Interval(
            new.low if old.low in self._stops else old.low,
            new.high if old.high in self._stops else old.high,
        )

    def admits(self, value: object) -> bool:
        return isinstance(value, Interval)
