import pickle

import pytest

from examples.engine.tiny.ir import ENTRY, Branch, Jump, Move, Print, Return, Start
from hoopl import C, First, Graph, Label, LabelError, O, ShapeError, format_graph
from tests.hoopl.support import loop, printed, procedure, when

A, B = Label("a"), Label("b")
SAMPLES = {
    (O, O): Graph.of(Print(1)),
    (C, O): Graph.of(Start(A)),
    (O, C): Graph.of(Return()),
    (C, C): Graph.of(Start(B), Return()),
}


@pytest.mark.parametrize("left", SAMPLES)
@pytest.mark.parametrize("right", SAMPLES)
def test_only_like_ends_join(left, right):
    for joint, join in ((O, Graph.__add__), (C, Graph.__or__)):
        if left[1] is right[0] is joint:
            assert join(SAMPLES[left], SAMPLES[right]).shape == (left[0], right[1])
        else:
            with pytest.raises(ShapeError):
                join(SAMPLES[left], SAMPLES[right])


@pytest.mark.parametrize(
    "nodes", [(Return(), Print(1)), (Print(1), Start(A)), ("text",), (Return,)]
)
def test_ill_shaped_sequences_are_refused(nodes):
    with pytest.raises(ShapeError):
        Graph.of(*nodes)


@pytest.mark.parametrize("block", [(), (Start(A),), (Start(A), Return(), Start(B), Return())])
def test_of_blocks_takes_whole_blocks(block):
    with pytest.raises(ShapeError):
        Graph.of_blocks([block])


def test_parts_of_an_open_graph():
    graph = Graph.of(Print(1), Jump(A)) | Graph.of(Start(A), Print(2), Jump(B)) | Graph.of(Start(B))
    graph += Graph.of(Print(3))
    assert list(graph.entry) == [Print(1), Jump(A)]
    assert list(graph.exit) == [Start(B), Print(3)]
    ((label, block),) = graph.blocks.items()
    assert (label, block.label, block.successors()) == (A, A, (B,))
    assert (block.first, block.middles, block.last) == (Start(A), (Print(2),), Jump(B))
    assert graph.entry.middles == (Print(1),)


def test_empty_graphs():
    assert list(Graph.of().entry) == []
    assert not (Graph.of_blocks([]) | Graph.of_blocks([])).blocks


def test_joining_leaves_the_operands_alone():
    start = Graph.of(Print(1)) + Graph.of(Print(2))
    longer, doubled = start + Graph.of(Print(3)), start + start
    assert [len(graph.nodes()) for graph in (longer, start, doubled)] == [3, 2, 4]


def test_a_long_chain_of_joins_needs_no_recursion():
    graph = Graph.of()
    for number in range(10_000):
        graph = Graph.of(Print(-number)) + graph + Graph.of(Print(number))
    assert pickle.loads(pickle.dumps(graph)).nodes()[::19_999] == (Print(-9_999), Print(9_999))


def test_a_duplicate_label_is_reported_at_every_traversal():
    block = Graph.of(Start(A), Return())
    for graph in (block | block, Graph.of_blocks([block.blocks[A]] * 2)):
        for _ in range(2):
            with pytest.raises(LabelError, match="'a'"):
                graph.blocks[A]


def test_map_and_fold():
    graph = procedure(Print(1), when("x", Print(2)))
    doubled = graph.map_nodes(lambda n: Print(2 * n.value) if isinstance(n, Print) else n)
    assert printed(doubled, {"x": 1}) == [2, 4]
    assert graph.fold_nodes(lambda count, node: count + isinstance(node, Print), 0) == 2
    with pytest.raises(ShapeError, match="Print"):
        graph.map_nodes(lambda node: Return() if isinstance(node, Print) else node)


def test_cloning_renames_only_the_labels_defined_inside():
    clone, fresh = Graph.of(Start(A), Print(1), Branch("x", A, B)).clone()
    assert list(fresh) == [A]
    assert fresh[A] is not A
    assert clone.nodes() == (Start(fresh[A]), Print(1), Branch("x", fresh[A], B))


def test_cloning_says_what_a_node_lacks():
    class Bare(First):
        label = A

    with pytest.raises(NotImplementedError, match="Bare needs map_labels"):
        Graph.of(Bare()).clone()


def test_builders_make_working_code():
    graph = procedure(loop("x", when("y", Print(1), Print(2)), Move("x", "y"), Move("y", 0)))
    assert printed(graph, {"x": 1, "y": 1}) == [1, 2]
    assert printed(graph, {"x": 0, "y": 1}) == []


def test_printing_numbers_labels_in_order():
    second = Label()
    graph = Graph.of(Start(ENTRY), Jump(second)) | Graph.of(Start(second), Jump(A))
    expected = "L0_entry:\n    goto L1\nL1:  # 7\n    goto L2_a"
    assert format_graph(graph, {second: 7}) == expected
    assert repr(second) == "Label()"


def test_an_arm_may_end_with_a_jump_of_its_own():
    graph = procedure(when("x", Graph.of(Print(1), Return())), when("y", Return()), Print(2))
    cases = ({"x": 1, "y": 0}, {"x": 0, "y": 1}, {"x": 0, "y": 0})
    assert [printed(graph, variables) for variables in cases] == [[1], [], [2]]
