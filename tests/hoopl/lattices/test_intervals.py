import operator
from itertools import product

import pytest

from hoopl.lattices import Interval, Intervals

INF = float("inf")
SMALL = [Interval(low, high) for low, high in product(range(-2, 3), repeat=2) if high >= low - 1]
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def members(interval):
    return [number for number in range(-2, 3) if number in interval]


def hull(numbers):
    return Interval(min(numbers, default=1), max(numbers, default=0))


@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul])
def test_arithmetic_is_exact(op):
    for a, b in product(SMALL, repeat=2):
        assert op(a, b) == hull([op(x, y) for x in members(a) for y in members(b)])


@pytest.mark.parametrize("name", COMPARISONS)
def test_comparisons_are_exact(name):
    for a, b in product(SMALL, repeat=2):
        possible = [x for x in members(a) for y in members(b) if COMPARISONS[name](x, y)]
        assert a.where(name, b) == hull(possible)


def test_infinite_and_huge_bounds():
    huge = Interval(10**400, 10**400)
    assert Interval(0, 0) * Interval() == Interval(0, 0)
    assert Interval(low=1) + huge == Interval(low=10**400 + 1)
    assert Interval(high=-1) * huge == Interval(high=-(10**400))
    assert Interval() - Interval() == Interval()


def test_widening_stops_at_thresholds():
    lattice = Intervals([0, 255])
    assert lattice.widen(Interval(3, 4), Interval(2, 5)) == Interval(0, 255)
    assert lattice.widen(Interval(0, 255), Interval(0, 256)) == Interval(0, INF)


def test_an_int_stands_for_its_own_interval():
    digits = Interval(0, 9)
    assert (digits + 1, 2 * digits, 1 - digits) == (
        Interval(1, 10),
        Interval(0, 18),
        Interval(-8, 1),
    )
    assert (digits - 1, digits.where(">", 0)) == (Interval(-1, 8), Interval(1, 9))


def test_and_and_or_are_those_of_sets_and_refuse_a_mask():
    one, other = Interval(0, 5), Interval(4, 9)
    assert one & other == one.meet(other) == Interval(4, 5)
    assert one | other == one.hull(other) == Interval(0, 9)
    for mistake in (lambda: one & 3, lambda: 3 & one, lambda: one | 8):
        with pytest.raises(TypeError, match="not arithmetic on bits"):
            mistake()
