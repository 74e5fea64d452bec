import networkx
import pytest

from hoopl import GenKill, LabelError, dominators, loop_nest
from hoopl.adapters import NEXT, build, from_instructions, from_networkx

JUMPS = {"jump": lambda to: [to], "if": lambda to: [to, NEXT], "return": lambda _: []}


def jumps(instruction):
    return JUMPS[instruction[0]](instruction[1]) if instruction[0] in JUMPS else None


def marks(instruction):
    return instruction[1] if instruction[0] == "label" else None


def outline(graph):
    """Each block's instructions, and the numbers of its successors."""
    number = {label: index for index, label in enumerate(graph.blocks)}
    return [
        (
            " ".join(node.instruction[0] for node in block if node.instruction),
            [number[label] for label in block.successors()],
        )
        for block in graph.blocks.values()
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ([], [("", [])]),
        ([("a", 0)], [("a", [])]),
        ([("a", 0), ("b", 0), ("if", 1)], [("a", [1]), ("b if", [1, 2]), ("", [])]),
        ([("if", 2), ("a", 0)], [("if", [2, 1]), ("a", [2]), ("", [])]),
        ([("return", 0), ("dead", 0), ("jump", 0)], [("return", []), ("dead jump", [0])]),
        (
            [("label", "x"), ("label", "y"), ("if", "x"), ("label", "z")],
            [("label", [1]), ("label if", [0, 2]), ("label", [])],
        ),
    ],
)
def test_blocks_of_a_list(code, expected):
    graph, entry, _ = from_instructions(code, jumps=jumps, marks=marks)
    assert outline(graph) == expected and entry is next(iter(graph.blocks))
    assert [node.instruction for node in graph.nodes() if node.instruction] == code


def test_addresses_name_real_instructions():
    code = [("a", 0, 10), ("b", 0, 12), ("if", 12, 14), ("return", 0, 16)]
    graph, entry, labels = from_instructions(code, jumps=jumps, address=lambda each: each[2])
    assert [loop.head for loop in loop_nest(graph, [entry])] == [labels[12]]
    graph, preheader = build.make_preheader(graph, labels[12], [entry])
    assert dominators(graph, [entry])[labels[12]] is preheader


def test_mistakes_in_a_list():
    with pytest.raises(LabelError, match=r"instruction 0, .* jumps to 'away'"):
        from_instructions([("jump", "away")], jumps=jumps, marks=marks)
    with pytest.raises(LabelError, match="'x' names both instruction 0 and 1"):
        from_instructions([("label", "x")] * 2, jumps=jumps, marks=marks)
    with pytest.raises(TypeError, match=r"write \['top'\]"):
        from_instructions(["jump"], jumps=lambda _: "top")


@pytest.mark.parametrize("kind", [networkx.DiGraph, networkx.MultiDiGraph])
def test_dominators_of_a_networkx_graph_by_dataflow(kind):
    digraph = kind([(0, 1), (0, 2), (1, 3), (2, 3), (3, 1), (3, 4)])
    graph, entry, labels = from_networkx(digraph, 0)
    passed = GenKill(graph, lambda node: {node.instruction} - {None}, lambda _: (), must=True)
    facts = passed.forward().run(graph, {entry: passed.lattice.of()}).facts
    assert [facts[labels[vertex]] for vertex in range(5)] == [set(), {0}, {0}, {0}, {0, 3}]
    with pytest.raises(TypeError, match="directed"):
        from_networkx(digraph.to_undirected(), 0)
    with pytest.raises(LabelError, match="not a vertex"):
        from_networkx(digraph, 9)


@pytest.mark.parametrize("kind", [tuple, list])
def test_each_node_is_a_definition_of_its_own(kind):
    code = [kind(each) for each in [("set", "x"), ("if", 3), ("set", "x"), ("return", 0)]]
    graph, entry, labels = from_instructions(code, jumps=jumps)
    problem = GenKill(
        graph,
        lambda node: [node] if node.instruction == code[0] else [],
        lambda node: ["x"] if node.instruction == code[0] else [],
        keys=lambda node: [node.instruction[1]],
    )
    reaching = problem.forward().run(graph, {entry: problem.lattice.of()})
    assert sorted(node.origin for node in reaching.facts[labels[3]]) == [0, 2]


def test_like_instructions_of_two_vertices_are_different_nodes():
    graph, _, _ = from_networkx(networkx.DiGraph([(1, 2)]), 1, lambda _: [{"op": "nop"}] * 2)
    assert len({node for node in graph.nodes() if node.instruction}) == 4
