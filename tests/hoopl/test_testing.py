import pytest
from hypothesis import strategies as st

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import Branch, Compute, Move, Return
from hoopl import Backward, Forward, Label, Lattice
from hoopl.lattices import BOTTOM, TOP, Interval, Intervals, SetUnion
from hoopl.testing import LawViolation, check_lattice, check_transfer, check_widening

YES, NO = Label("yes"), Label("no")
NODES = st.sampled_from(
    [Move("a", 1), Move("a", "b"), Compute("b", "a", "+", 1), Branch("a", YES, NO), Return("b")]
)
SETS = st.frozensets(st.sampled_from("ab"))


class Maximum(Lattice):
    bottom = 0

    def join(self, old, new):
        return max(old, new)


def broken(**members):
    return type("Broken", (Maximum,), members)()


@pytest.mark.parametrize(
    ("lattice", "law", "counterexample"),
    [
        (broken(join=lambda _, a, b: a + b), "join(a, a) == a", {"a": 1}),
        (broken(bottom=1), "join(bottom, a) == a", {"a": 0}),
        (broken(join=lambda _, a, b: b), "join(a, b) == join(b, a)", {"a": 1, "b": 0}),
        (broken(widen=lambda _, a, b: a), "widen(a, b) is above a and b", {"a": 0, "b": 1}),
        (broken(narrow=lambda _, a, b: 0), "narrow(a, b) is between b and a", {"a": 1, "b": 1}),
        (
            broken(extend=lambda _, a, b, label: (max(a, b), False)),
            "extend(a, b) says whether a changed",
            {"a": 0, "b": 1},
        ),
    ],
)
def test_a_broken_law_is_named_with_a_shrunk_counterexample(lattice, law, counterexample):
    with pytest.raises(LawViolation) as caught:
        check_lattice(lattice, st.integers(0, 1000))
    assert caught.value.law == law
    assert sorted(caught.value.counterexample.values()) == sorted(counterexample.values())
    assert law in str(caught.value)


def test_a_join_that_is_not_associative():
    def rock_paper_scissors(_, a, b):
        return 1 if {a, b} == {1, 3} else max(a, b)

    with pytest.raises(LawViolation, match=r"broken: join\(join"):
        check_lattice(broken(join=rock_paper_scissors), st.integers(0, 3))


def test_a_widening_that_never_settles():
    class Unwidened(Intervals):
        widen = Intervals.join

    starts = st.integers(0, 9).map(lambda n: Interval(n, n))
    with pytest.raises(LawViolation, match="widening settles") as caught:
        check_widening(Unwidened(), starts, lambda interval: interval + Interval(1, 1))
    assert caught.value.counterexample["start"] == Interval(0, 0)


def test_monotone_transfers_pass():
    values = st.dictionaries(st.sampled_from("ab"), st.sampled_from([BOTTOM, 0, 1, TOP]))
    check_transfer(propagate, NODES, values.map(CONSTANTS.of), examples=60)
    check_transfer(prune, NODES, SETS, examples=60)


def test_transfers_that_are_not_monotone():
    def complement(node, fact):
        return frozenset("ab") - (frozenset().union(*fact.values()))

    def losing_an_edge(node, fact):
        return {NO: fact} if fact else {YES: fact, NO: fact}

    for analysis in (Backward(SetUnion(), complement), Forward(SetUnion(), losing_an_edge)):
        with pytest.raises(LawViolation, match="monotone"):
            check_transfer(analysis, st.just(Branch("a", YES, NO)), SETS)


def test_a_join_that_works_in_place():
    class InPlace(Lattice):
        def __init__(self):
            self.bottom = set()

        def join(self, old, new):
            old |= new
            return old

    with pytest.raises(LawViolation, match="changes neither") as caught:
        check_lattice(InPlace(), st.sets(st.integers(0, 3)))
    assert caught.value.counterexample == {"a": set(), "b": {0}}


def test_a_fault_of_the_join_is_not_blamed_on_what_rests_on_it():
    class Sum(Maximum):
        def join(self, old, new):
            return old + new

    with pytest.raises(LawViolation, match=r"join\(a, a\) == a"):
        check_lattice(Sum(), st.integers(0, 9))
