import pytest

from examples.engine.tiny.dead_assignments import drop_dead, prune
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Move, Print, Return, Start
from hoopl import Backward, Forward, GenKill, Graph, Label, LabelError
from hoopl.lattices import BitSets, SetIntersection
from tests.hoopl.support import procedure, random_program


def reads(node):
    return node.reads()


def writes(node):
    return [node.writes()] if node.writes() else []


def computes(node):
    return [(node.left, node.op, node.right)] if isinstance(node, Compute) else []


def operands(expression):
    return expression[::2]


def leaves(node):
    return [each for each in computes(node) if node.writes() not in operands(each)]


def surviving(node, expressions):
    return frozenset(each for each in expressions if node.writes() not in operands(each))


@pytest.mark.parametrize("seed", range(40))
def test_the_classic_problems_agree_with_frozensets(seed):
    graph = random_program(seed)
    live, expected = GenKill(graph, reads, writes).backward(drop_dead), prune.run(graph, [ENTRY])
    assert live.run(graph, [ENTRY]).facts == expected.facts
    assert live.run(graph, [ENTRY]).graph.nodes() == expected.graph.nodes()

    problem = GenKill(graph, leaves, writes, must=True, keys=operands)
    available = Forward(
        SetIntersection(), lambda node, fact: surviving(node, fact).union(leaves(node)), per_edge=()
    )
    assert (
        problem.forward().run(graph, {ENTRY: problem.lattice.of()}).facts
        == available.run(graph, {ENTRY: frozenset()}).facts
    )

    def busy(node, fact):
        return (
            frozenset() if isinstance(node, Return) else surviving(node, fact).union(computes(node))
        )

    universe = frozenset(each for node in graph.nodes() for each in computes(node))
    assert (
        GenKill(graph, computes, writes, must=True, keys=operands)
        .backward()
        .run(graph, [ENTRY])
        .facts
        == Backward(SetIntersection(universe), busy, per_edge=()).run(graph, [ENTRY]).facts
    )


@pytest.mark.parametrize("one_label", [False, True])
def test_a_last_node_may_kill_on_one_edge_only(one_label):
    normal = Label()
    handler = normal if one_label else Label()
    call = Branch("f", normal, handler)
    graph = Graph.of(Start(ENTRY), call) | Graph.of(Start(normal), Return("x"))
    if not one_label:
        graph |= Graph.of(Start(handler), Return("y"))
    problem = GenKill(
        graph,
        reads,
        lambda node: ["x", "y"] if node is call else [],
        on_edges=lambda node: [(handler, node.reads(), [])] if node is call else [],
    )
    assert problem.backward().run(graph, [ENTRY]).facts[ENTRY] == {"f", "x" if one_label else "y"}
    facts = problem.forward().run(graph, {ENTRY: problem.lattice.of(["x"])}).facts
    assert (facts[handler], "x" in facts[normal]) == ({"f", "x"}, one_label)


def test_members_that_no_node_of_the_graph_generates_die_too():
    def rule(node, _fact):
        return Compute("t", "a", "*", 2) if node == Print(0) else None

    graph = procedure(Print(0), Move("a", 1), Move("b", 1))
    problem = GenKill(graph, leaves, writes, must=True, keys=operands)
    result = problem.forward(rule).run(graph, {ENTRY: problem.lattice.of([("b", "+", 1)])})
    assert [len(before) for _, before, _ in result.walk(ENTRY)] == [1, 1, 2, 1, 0]


def test_a_bit_set_is_a_set():
    sets = BitSets()
    some = sets.of(["x", "y"])
    assert some == {"x", "y"} == some and hash(some) == hash(frozenset("xy"))
    assert (some | {"z"}, some - {"x"}, some & {"y", "w"}) == ({*"xyz"}, {"y"}, {"y"})
    assert ({"x", "q"} - some, sets.without(some, ["x"])) == ({"q"}, {"y"})
    assert (repr(some), len(some), "q" in some) == ("{'x', 'y'}", 2, False)


def test_mistakes():
    graph = procedure(Move("total", 1))
    with pytest.raises(TypeError, match=r"write \['total'\]"):
        GenKill(graph, reads, lambda node: node.writes())
    with pytest.raises(TypeError, match=r"write \['total'\]"):
        GenKill(graph, lambda node: node.writes(), reads)
    with pytest.raises(LabelError, match="no edge"):
        GenKill(graph, reads, writes, on_edges=lambda node: [(Label(), [], [])])
