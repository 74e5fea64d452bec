import pickle

import pytest
from attrs import frozen

from examples.engine.tiny.constants import fold, propagate, substitute
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import ENTRY, Compute, Move, Print
from hoopl import Fuel, Graph, deep, then
from tests.hoopl.support import UNKNOWN, loop, printed, procedure, rewriting, rules_of, when

STRAIGHT = procedure(Move("x", 1), Compute("y", "x", "+", 1), Print("y"))


def both_passes(graph, fuel):
    return prune.run(propagate.run(graph, UNKNOWN, fuel).graph, [ENTRY], fuel).graph


def identities(fuel):
    return [rewrite.identity for rewrite in fuel.rewrites]


def test_speculation_is_refunded():
    graph = procedure(Move("i", 0), Move("k", 3), loop("n", Compute("i", "i", "+", 1)), Print("k"))
    result = propagate.run(graph, UNKNOWN, fuel := Fuel(1))
    assert (fuel.spent, fuel.denied, result.rewrites[0].node) == (1, False, Print("k"))


def test_a_revisit_refunds_under_a_limit_too():
    body = Compute("i", "i", "+", 1)
    graph = procedure(Move("i", 0), Move("k", 3), loop("n", body), *[Print("k")] * 3)
    result = propagate.run(graph, UNKNOWN, fuel := Fuel(2))
    assert [rewrite.node for rewrite in result.rewrites] == [Print("k")] * 2
    assert fuel.denied


@pytest.mark.parametrize("amount", range(7))
def test_passes_share_one_supply(amount):
    graph = both_passes(STRAIGHT, fuel := Fuel(amount))
    expected = ["substitute", "fold", "substitute", "drop_dead", "drop_dead"][:amount]
    assert (rules_of(fuel), fuel.denied, printed(graph)) == (expected, amount < 5, [2])
    assert fuel.remaining == amount - len(expected)


def test_a_record_says_what_happened():
    _, rewrite, _ = propagate.run(STRAIGHT, UNKNOWN).rewrites
    assert (rewrite.rule, rewrite.stage, dict(rewrite.fact)) == ("fold", "constants", {"x": 1})
    assert rewrite.change() == "y = 1 + 1 -> y = 2"
    assert rewrite.replacement.nodes() == (Move("y", 2),)


def test_a_rewrite_beyond_the_limit_cannot_fail_the_run():
    def forever(node, _fact):
        return Print(node.value + 1) if isinstance(node, Print) else None

    result = rewriting(deep(forever)).run(procedure(Print(0)), UNKNOWN, Fuel(5))
    assert printed(result.graph) == [5]


def test_bad_amounts():
    with pytest.raises(ValueError, match="negative"):
        Fuel(-1)
    with pytest.raises(TypeError):
        Fuel(1.5)


def test_identities_repeat_through_fresh_labels_and_pickling():
    def expand(node, _fact):
        return when("z", Print("y"), Print("y")) if node == Print("y") else None

    analysis = rewriting(then(expand, substitute, fold))
    analysis.run(STRAIGHT, UNKNOWN, first := Fuel())
    chosen = pickle.loads(pickle.dumps(identities(first)[:-1]))
    analysis.run(STRAIGHT, UNKNOWN, second := Fuel(only=chosen))
    assert (identities(second), second.denied) == (chosen, True)
    assert chosen[-1].parent == chosen[-2]


def test_an_identity_does_not_depend_on_what_earlier_passes_did():
    def triple(node, _fact):
        return when("z", Graph.of(node, node, node)) if node == Print(0) else None

    def run(fuel):
        graph = procedure(Print(0), Move("dead", 1))
        prune.run(rewriting(triple).run(graph, UNKNOWN, fuel).graph, [ENTRY], fuel)
        return identities(fuel)

    _, deletion = run(Fuel())
    assert run(Fuel(only=[deletion])) == [deletion]


def test_a_node_can_supply_its_origin():
    @frozen
    class Located(Print):
        origin: str = "line 3"

    graph = procedure(Move("x", 1), Located("x"), Located("x"))
    positions = [made.identity.position for made in propagate.run(graph, UNKNOWN).rewrites]
    assert positions == [("line 3", 0), ("line 3", 1)]


def test_scopes_runs_and_namesakes_are_told_apart():
    fuel = Fuel()
    for name in ("f", "g", "g"):
        with fuel.scope("module"), fuel.scope(name):
            propagate.run(STRAIGHT, UNKNOWN, fuel)
    assert len(set(identities(fuel))) == 9
    assert (identities(fuel)[-1].scope, identities(fuel)[-1].run) == (("module", "g"), 1)

    twins = rewriting(
        then(*(lambda n, _, to=to: Print(to) if n == Print(0) else None for to in (1, 2)))
    )
    (first,) = twins.run(procedure(Print(0)), UNKNOWN).rewrites
    assert printed(twins.run(procedure(Print(0)), UNKNOWN, Fuel(only=[])).graph) == [0]
    second = first.identity._replace(rule="<lambda>#2")
    assert printed(twins.run(procedure(Print(0)), UNKNOWN, Fuel(only=[second])).graph) == [2]


def test_a_region_pass_draws_on_the_same_fuel():
    def draws(fuel):
        return [fuel.draw("fuse", Print(n), Graph.of(), "why", stage="loops") for n in range(3)]

    assert draws(fuel := Fuel(2)) == [True, True, False]
    assert (fuel.denied, fuel.rewrites[1].stage, fuel.rewrites[1].fact) == (True, "loops", "why")
    assert draws(Fuel(only=identities(fuel)[1:])) == [False, True, False]
    assert not propagate.run(STRAIGHT, UNKNOWN, fuel).rewrites


def test_rolling_back_refunds_whole_runs():
    fuel = Fuel(4)
    mark = fuel.mark()
    both_passes(STRAIGHT, fuel)
    before = identities(fuel)
    fuel.rollback(mark)
    assert (fuel.spent, fuel.denied) == (0, False)
    both_passes(STRAIGHT, fuel)
    assert identities(fuel) == before


def test_refusing_only_a_speculation_interferes_but_does_not_deny():
    graph = procedure(Move("i", 0), loop("n", Compute("i", "i", "+", 1)))
    for fuel, interfered in ((Fuel(0), False), (Fuel(only=[]), True)):
        propagate.run(graph, UNKNOWN, fuel)
        assert (fuel.denied, fuel.interfered) == (False, interfered)
