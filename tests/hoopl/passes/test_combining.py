import pytest

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import liveness, prune
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Store
from hoopl import Backward, FactError, Forward, Last, combine, pair, restart
from hoopl.lattices import Interval, SetIntersection, SetUnion
from tests.hoopl.support import RANGES, loop, procedure, ranges, rules_of, when

INTERVALS = Forward(RANGES, ranges)
START = {ENTRY: (CONSTANTS.of(), RANGES.of())}


def test_a_joint_rule_reads_both_facts_and_restart_gives_its_replacement_back():
    def pin_down(node, facts):
        known, bounds = facts
        if isinstance(node, Compute) and isinstance(node.left, str) and node.left not in known:
            low, high = bounds[node.left].low, bounds[node.left].high
            return Compute(node.target, low, node.op, node.right) if low == high else None
        return None

    graph = procedure(
        Move("i", 0), loop("i<9", Compute("i", "i", "+", 1)), Compute("j", "i", "+", 1), Print("j")
    )
    result = pair(propagate, INTERVALS, restart(pin_down)).run(graph, START)
    assert rules_of(result) == ["pin_down", "fold", "substitute"]
    assert Print(10) in result.graph.nodes()
    assert result.rewrites[0].stage == "constants+ranges"


def test_either_half_can_rule_out_an_edge():
    graph = procedure(Move("i", 7), when("i<5", Move("x", 1), Move("x", 2)))
    known, bounds = list(pair(propagate, INTERVALS).run(graph, START).facts.values())[-1]
    assert (known["x"], bounds["x"]) == (2, Interval(2, 2))


def test_backward_passes_pair_and_pairs_pair_again():
    def overwritten(node, cells):
        if isinstance(node, Last):
            return frozenset.intersection(*cells.values()) if cells else frozenset()
        return cells | {node.address} if isinstance(node, Store) else cells

    def drop_store(node, cells):
        return Move("_", 0) if isinstance(node, Store) and node.address in cells else None

    def same_either_way(node, live):
        if isinstance(node, Branch) and live[node.if_true] == live[node.if_false] == frozenset():
            return Jump(node.if_true)
        return None

    stores = Backward(SetIntersection(frozenset({0})), overwritten, drop_store)
    branches = Backward(SetUnion(), liveness, same_either_way)
    graph = procedure(Move("x", 1), Store(0, "x"), when("y", Store(0, 2), Store(0, 2)))
    result = pair(pair(stores, prune), branches).run(graph, [ENTRY])
    assert rules_of(result) == ["drop_dead", "drop_store", "drop_dead", "same_either_way"]


def test_mistakes():
    with pytest.raises(TypeError, match="one direction"):
        pair(propagate, prune)
    careless = Forward(RANGES, lambda node, fact: fact, name="careless")
    with pytest.raises(FactError, match=r"'careless'.*Return"):
        pair(propagate, careless).run(procedure(), START)


def test_any_number_of_passes_combine_by_name():
    def written(node, names):
        return names | {node.writes()} - {None}

    def pin_down(node, facts):
        if node == Print("i") and "i" in facts.written and "i" not in facts.known:
            return Print(facts.bounds["i"].low)
        return None

    names = Forward(SetUnion(), written, per_edge=())
    everything = combine(pin_down, known=propagate, bounds=INTERVALS, written=names)
    start = everything.lattice.of(known=CONSTANTS.of(), bounds=RANGES.of(), written=frozenset())
    graph = procedure(Move("i", 0), loop("i<9", Compute("i", "i", "+", 1)), Print("i"))
    result = everything.run(graph, {ENTRY: start})
    assert Print(9) in result.graph.nodes() and result.stage == "constants+ranges+written"
    with pytest.raises(TypeError, match="by name"):
        combine(propagate)
    with pytest.raises(TypeError, match="one direction"):
        combine(a=propagate, b=prune)
