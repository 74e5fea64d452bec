from hypothesis import strategies as st

from cfg import Const, Var
from hoopl.testing import check_lattice, check_widening
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.analysis.ranges.lattice import (
    MOST_VARIABLES,
    NOTHING_KNOWN,
    UNBOUNDED,
    UNREACHED,
    Comparison,
    NotNegative,
    RangeLattice,
    Ranges,
    Shape,
)
from typeinfer.ir.opcodes import LT
from typeinfer.types import INT

offsets = st.dictionaries(st.sampled_from([("n", None), ("a", 0)]), st.integers(-2, 2))
ends = st.lists(st.sampled_from([-UNBOUNDED, -5, -1, 0, 1, 7, UNBOUNDED]), min_size=2, max_size=2)
ranges = st.builds(lambda pair, *bounds: Range(*sorted(pair), *bounds), ends, offsets, offsets)
others = [NotNegative(), Shape("a", 9), Comparison(LT, (Var("n"), Const(3)), (INT, INT))]
known = st.dictionaries(st.sampled_from("ij"), ranges | st.sampled_from(others))
facts = st.builds(Ranges, known) | st.just(UNREACHED)


def test_the_laws_hold():
    check_lattice(RangeLattice(), facts)


def test_widening_settles():
    def spread(fact):
        if type(fact) is not Range:
            return fact
        ceilings = {symbol: offset + 1 for symbol, offset in fact.ceilings.items()}
        low, high = max(fact.low - 1, -UNBOUNDED), min(fact.high + 1, UNBOUNDED)
        return Range(low, high, fact.floors, ceilings)

    def grow(old):
        return Ranges({name: spread(fact) for name, fact in old.known.items()})

    check_widening(RangeLattice(), facts, grow)


def test_a_write_ends_the_bounds_that_mention_the_variable():
    before = NOTHING_KNOWN.assigning("i", Range(0, 9, {}, {("a", 0): -1, ("n", None): 0}))
    after = before.assigning("shape", Shape("a", 9)).assigning("a", None)
    assert after.known == {"i": Range(0, 9, {}, {("n", None): 0})}


def test_a_long_function_keeps_few_facts_and_prefers_variables():
    current = NOTHING_KNOWN.assigning("n", Range(1, 2))
    for number in range(1000):
        current = current.assigning(f"%{number}", Range(0, number))
    assert len(current.known) <= MOST_VARIABLES
    assert current.known["n"] == Range(1, 2)
    assert current.known["%999"] == Range(0, 999)
