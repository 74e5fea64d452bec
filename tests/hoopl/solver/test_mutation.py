from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.ir import ENTRY, Move, Print
from hoopl import Backward, FactError, Forward, Lattice, combine, pair
from hoopl.lattices import BOTTOM, MapOf, Product, SetUnion, WithBottom
from hoopl.solver.attempt import Attempt
from hooplc import jit
from tests.hoopl.support import loop, procedure, when

GRAPH = procedure(when("a", Move("x", 1)), when("c", Print(1)))


@dataclass(frozen=True)
class Frozen:
    part: set


class Handwritten:
    def __init__(self, part):
        self._part, self._cache = part, None

    def __eq__(self, other):
        return self._part == other._part


class Anything(Lattice):
    bottom = BOTTOM

    def join(self, old, new):
        return new if old is BOTTOM else old

    def equal(self, one, other):
        return one is other


SETS = MapOf(SetUnion())
SHAPES = {
    "product": (lambda: (1, set()), lambda fact: fact[1].add(1)),
    "nested": (lambda: ((SETS.of({"x": {0}}),),), lambda fact: fact[0][0]["x"].add(1)),
    "missing": (lambda: MapOf(SetUnion(), set()).of(), lambda fact: fact["x"].add(1)),
    "dict of sets": (lambda: {"x": set()}, lambda fact: fact["x"].add(1)),
    "defaultdict": (lambda: defaultdict(set), lambda fact: fact["x"].add(1)),
    "frozen": (lambda: Frozen(set()), lambda fact: fact.part.add(1)),
    "handwritten": (lambda: Handwritten([]), lambda fact: fact._part.append(1)),
    "array": (lambda: np.zeros(2), lambda fact: fact.fill(1)),
}


@pytest.mark.parametrize(("make", "change"), SHAPES.values(), ids=SHAPES)
def test_a_change_at_any_depth_is_caught_though_the_fact_appears_late(make, change):
    def transfer(node, fact):
        if isinstance(node, Move):
            return make()
        if isinstance(node, Print):
            change(fact)
        return fact

    graph = procedure(Move("x", 1), when("c", Print(1)))
    with pytest.raises(FactError, match="in place on Print"):
        Forward(Anything(), transfer, per_edge=()).run(graph, {ENTRY: BOTTOM})
    graph = procedure(when("c", Print(1)), Move("x", 1))
    with pytest.raises(FactError, match="in place on Print"):
        Backward(Anything(), transfer, per_edge=()).run(graph, [ENTRY])


def adding(node, seen):
    if isinstance(node, Print):
        seen.add(node.value)
    return seen


def test_within_a_combination():
    careless = Forward(WithBottom(SetUnion()), adding, per_edge=())
    with pytest.raises(FactError, match="in place on Print"):
        pair(propagate, careless).run(GRAPH, {ENTRY: (CONSTANTS.of(), set())})
    both = combine(known=propagate, seen=careless)
    with pytest.raises(FactError, match="in place on Print"):
        both.run(GRAPH, {ENTRY: both.lattice.of(CONSTANTS.of(), set())})


def test_by_a_rule():
    def rule(node, seen):
        adding(node, seen)

    with pytest.raises(FactError, match="a rule changed its fact in place on Print"):
        Forward(SetUnion(), lambda _, fact: fact, rule, per_edge=()).run(GRAPH, {ENTRY: set()})


@pytest.mark.parametrize("method", ["join", "widen"])
def test_by_a_part_of_a_product(method):
    def printed(node, fact):
        return (fact[0] | {node.value},) if isinstance(node, Print) else fact

    careless = type("Careless", (SetUnion,), {method: lambda _, old, new: old.__ior__(new)})
    analysis = Forward(Product(careless()), printed, per_edge=())
    with pytest.raises(FactError, match=rf"{method}\(\) changed a fact in place"):
        analysis.run(procedure(loop("c", Print(1))), {ENTRY: (set(),)})


def test_filling_a_cache_or_reading_a_default_is_no_change():
    def reading(node, fact):
        fact[0]._cache = fact[1][node]
        return fact

    start = (Handwritten([]), defaultdict(set))
    assert (
        Forward(Anything(), reading, per_edge=()).run(GRAPH, {ENTRY: start}).facts[ENTRY] is start
    )


def test_the_compilers_own_facts_are_cheap_to_guard(monkeypatch):
    def total(a):
        t = 0.0
        for i in range(len(a)):
            for x in a:
                t += x * a[i]
        return t

    guarded = []
    monkeypatch.setattr(Attempt, "_guard", lambda attempt: guarded.append(attempt.lattice.bottom))
    assert jit(cache=False)(total)(np.ones(2)) == 4
    nested = [bottom for bottom in guarded if type(bottom) not in (dict, set)]
    assert nested == [], "make these facts hashable, or each compile is much slower"
