import pytest

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Return, Start
from hoopl import C, Forward, Graph, Label, LabelError, O
from hoopl.lattices import Interval
from tests.hoopl.support import RANGES, UNKNOWN, procedure, ranges, when


def test_walking_forward_gives_the_output_nodes_and_a_fact_for_each_edge():
    result = propagate.run(procedure(Move("x", 1), Compute("y", "x", "+", 1)), UNKNOWN)
    node, before, after = list(result.walk(ENTRY))[2]
    assert (node, dict(before), dict(after)) == (Move("y", 2), {"x": 1}, {"x": 1, "y": 2})

    result = Forward(RANGES, ranges).run(procedure(when("i<5", Print(0))), {ENTRY: RANGES.of()})
    _, _, edges = list(result.walk(ENTRY))[-1]
    assert [fact["i"] for fact in edges.values()] == [Interval(high=4), Interval(low=5)]


def test_walking_backward_is_in_program_order():
    result = prune.run(procedure(Move("x", "y"), Print("x")), [ENTRY])
    assert list(result.walk(ENTRY)) == [
        (Start(ENTRY), {"y"}, {"y"}),
        (Move("x", "y"), {"y"}, {"x"}),
        (Print("x"), {"x"}, set()),
        (Return(), set(), {}),
    ]
    with pytest.raises(LabelError):
        result.walk(Label())


def test_a_graph_open_at_both_ends():
    graph = when("x", Move("y", 1), Move("y", 2)) + Graph.of(Move("z", "y"))
    result = propagate.run(graph, at_entry=CONSTANTS.of({"x": 0}))
    assert result.graph.shape == (O, O)
    assert dict(result.at_exit) == {"x": 0, "y": 2, "z": 2}
    assert [node for node, _, _ in result.walk_all()] == list(result.graph.nodes())

    assert prune.run(graph, at_exit=frozenset("zw")).at_entry == {"x", "w"}
    result = prune.run(graph, at_exit=frozenset())
    assert not any(isinstance(node, Move) for node, _, _ in result.walk_all())


def test_an_open_graph_may_become_empty():
    result = prune.run(Graph.of(Move("x", 1)), at_exit=frozenset("y"))
    assert (result.graph.shape, result.graph.nodes(), result.at_entry) == ((O, O), (), {"y"})


def test_an_unreachable_open_exit_keeps_only_its_label():
    out = Label()
    graph = Graph.of(Start(ENTRY), Branch(1, ENTRY, out)) | Graph.of(Start(out), Print(1))
    result = propagate.run(graph, UNKNOWN)
    assert (result.graph.shape, result.at_exit) == ((C, O), None)
    assert result.graph.nodes() == (Start(ENTRY), Jump(ENTRY), Start(out))
