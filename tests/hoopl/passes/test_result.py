import pytest

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Return, Start
from hoopl import Backward, C, Forward, Graph, Label, LabelError, O
from hoopl.lattices import Interval, SetUnion
from tests.hoopl.support import RANGES, UNKNOWN, loop, procedure, ranges, rules_of, when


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


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("forward", [False, True])
def test_reading_the_fact_at_a_node(forward, record):
    calls = []

    def printed(node, values):
        calls.append(node)
        return values | {node.value} if isinstance(node, Print) else values

    one, two, twin = Print(1), Print(2), Print(1)
    graph = procedure(one, loop("c", two), twin)
    analysis = (Forward if forward else Backward)(SetUnion(), printed, per_edge=())
    result = analysis.run(graph, {ENTRY: frozenset()}, record=record)
    calls.clear()
    for _ in range(2):
        facts = result.before(one), result.after(one), result.before(twin), result.after(twin)
        assert facts == ((set(), {1}, {1, 2}, {1, 2}) if forward else ({1, 2}, {1, 2}, {1}, set()))
    assert len(calls) == (0 if record else 6)
    with pytest.raises(LookupError, match="only equal"):
        result.before(Print(2))


@pytest.mark.parametrize("record", [False, True])
def test_a_node_at_two_places_has_the_join_of_their_facts(record):
    show = Print("x")
    graph = procedure(Move("x", 1), Move("y", 1), show, Move("x", 2), show)
    result = Forward(CONSTANTS, propagate.transfer).run(graph, UNKNOWN, record=record)
    assert dict(result.before(show)) == {"y": 1}
    assert [before["x"] for node, before, _ in result.walk_all() if node is show] == [1, 2]


def test_a_result_is_given_to_the_next_pass():
    graph = procedure(Move("x", 1), Print("x"), Move("i", 7), when("i<5", dead := Print(0)))
    assert rules_of(prune.run(propagate.run(graph, UNKNOWN))) == ["drop_dead"] * 2
    bounds = Forward(RANGES, ranges).run(graph, {ENTRY: RANGES.of()})
    assert not bounds.reaches(dead) and bounds.before(dead) is RANGES.bottom
    assert propagate.run(bounds, UNKNOWN).entries == [ENTRY]
