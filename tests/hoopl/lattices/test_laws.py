import copy
import pickle

import numpy as np
import pytest
from hypothesis import strategies as st

from hoopl import Label
from hoopl.lattices import (
    BOTTOM,
    TOP,
    Flat,
    Interval,
    Intervals,
    MapOf,
    Product,
    SetIntersection,
    SetUnion,
    WithBottom,
    WithTop,
)
from hoopl.testing import check_lattice, check_widening

CONSTANTS = [0, 1, True, 1.0, 0.0, -0.0, float("nan"), None, (1,), (True,), frozenset({1})]
CONSTANTS += [frozenset({True}), 0j, -0j, np.float32(0), np.float32(-0.0), np.int8(1)]
flat = st.sampled_from([TOP, BOTTOM, *CONSTANTS])
sets = st.frozensets(st.integers(0, 3))
bounds = st.sampled_from([-float("inf"), -5, -1, 0, 1, 2, 10, float("inf")])
intervals = st.builds(Interval, bounds, bounds)


def maps(lattice, values, padding=0):
    fixed = dict.fromkeys(range(padding), TOP)
    return st.dictionaries(st.sampled_from("ab"), values).map(lambda d: lattice.of(fixed | d))


RANGES = MapOf(Intervals(), missing=Interval())
LATTICES = {
    "flat": (Flat(), flat),
    "union": (SetUnion(), sets),
    "intersection": (SetIntersection(), sets),
    "intersection in a universe": (SetIntersection(frozenset(range(4))), sets),
    "intervals": (Intervals(), intervals),
    "thresholds": (Intervals([0, 10]), intervals),
    "with top": (WithTop(Intervals()), intervals | st.just(TOP)),
    "with bottom": (WithBottom(Intervals()), intervals),
    "flat with both": (WithTop(WithBottom(Flat())), flat),
    "product": (Product(Flat(), Intervals()), st.tuples(flat, intervals)),
    "map": (MapOf(Flat()), maps(MapOf(Flat()), flat)),
    "map at the size of a trie": (MapOf(Flat()), maps(MapOf(Flat()), flat, padding=63)),
    "map with a missing fact": (MapOf(Flat(), missing=0), maps(MapOf(Flat(), missing=0), flat)),
    "map of intervals": (RANGES, maps(RANGES, intervals)),
}


@pytest.mark.parametrize("name", LATTICES)
def test_laws(name):
    check_lattice(*LATTICES[name], examples=80)


def test_widening_settles():
    def grow(interval):
        return interval + Interval(-1, 1)

    for lattice in (Intervals(), Intervals([0, 10])):
        check_widening(lattice, intervals, grow)
    check_widening(
        RANGES, maps(RANGES, intervals), lambda m: m.set("a", grow(m["b"])).set("b", m["a"])
    )
    both = Product(Flat(), WithBottom(Intervals()))
    check_widening(both, st.tuples(flat, intervals), lambda fact: (fact[0], grow(fact[1])))


def test_flat_compares_type_and_bits():
    for one in CONSTANTS:
        for other in CONSTANTS:
            twin = pickle.loads(pickle.dumps(other))
            assert Flat().extend(one, twin, Label())[1] == (one is not other)


def test_two_arrays_are_never_one_constant():
    array = np.zeros(2)
    assert Flat().join(array, array) is array
    assert Flat().join(array, array.copy()) is TOP


def test_extremes_survive_copying():
    assert copy.deepcopy(TOP) is TOP
    assert pickle.loads(pickle.dumps(BOTTOM)) is BOTTOM


def test_combinators_widen_and_narrow_only_if_a_part_does():
    plain, ranged = MapOf(Product(WithTop(Flat()))), MapOf(Product(WithTop(Intervals())))
    assert (plain.widens, plain.narrows, ranged.widens, ranged.narrows) == (0, 0, 1, 1)


def test_the_label_of_a_join_reaches_a_nested_lattice():
    class Noting(Flat):
        def extend(self, old, new, label):
            return (old, False) if old == new else (label.name, True)

    lattice = MapOf(Product(WithBottom(Noting())))
    joined, changed = lattice.extend(
        lattice.of({"x": (1,)}), lattice.of({"x": (2,)}), Label("here")
    )
    assert (joined["x"], changed) == (("here",), True)
