from dataclasses import dataclass

import pytest

from examples.engine.tiny.ir import ENTRY, Branch, Compute, Move, Print, Return, Start, build
from hoopl import DominatorTree, Graph, Label, LabelError, Last, loop_nest, predecessors
from tests.hoopl.support import printed, random_inputs, random_program, skeleton, when


@pytest.mark.parametrize("seed", range(20))
def test_splitting_every_edge_changes_nothing(seed):
    graph = random_program(seed)
    edges = [(source, to) for source, block in graph.blocks.items() for to in block.successors()]
    split, labels = build.split_edges(graph, edges)
    for (source, target), label in labels.items():
        assert predecessors(split)[label] == [source]
        assert split.blocks[label].successors() == (target,)
    for inputs in random_inputs(seed):
        assert printed(split, inputs) == printed(graph, inputs)


def test_code_runs_on_its_edge_alone():
    diamond = when("c", Print(1))
    diamond, _ = build.split_edge(diamond, None, diamond.exit.label, Print(2))
    graph = Graph.of(Start(ENTRY)) + diamond + Graph.of(Return())
    assert (printed(graph, {"c": 1}), printed(graph, {"c": 0})) == ([1], [2])
    with pytest.raises(LabelError, match="no edge"):
        build.split_edge(graph, ENTRY, ENTRY)


@pytest.mark.parametrize("head_is_entry", [False, True])
def test_a_preheader_runs_once_before_its_loop(head_is_entry):
    head, done = ENTRY if head_is_entry else Label(), Label()
    blocks = [
        (Start(head), Print("n"), Compute("n", "n", "-", 1), Branch("n", head, done)),
        (Start(done), Return()),
    ]
    if not head_is_entry:
        blocks.append((Start(ENTRY), Move("x", 0), Branch("n", head, head)))
    graph, preheader = build.make_preheader(Graph.of_blocks(blocks), head, [ENTRY], Print(9))
    assert printed(graph, {"n": 3}) == [9, 3, 2, 1]
    (loop,) = loop_nest(graph, [ENTRY])
    assert DominatorTree(graph, [ENTRY]).parents[loop.head] is preheader


def test_only_a_loop_with_one_way_in_has_a_preheader():
    graph, at = skeleton({"a": "bc", "b": "c", "c": "b"})
    (loop,) = loop_nest(graph, [at["a"]])
    with pytest.raises(LabelError, match="enters it too"):
        build.make_preheader(graph, loop.head, [at["a"]])
    with pytest.raises(LabelError, match="not the head"):
        build.make_preheader(graph, at["a"], [at["a"]])


def test_labels_are_found_without_map_labels_or_else_it_is_asked_for():
    @dataclass(frozen=True, slots=True)
    class Table(Last):
        cases: object

        def successors(self):
            return tuple(self.cases.values())

    class Hiding(dict):
        pass

    new = Label()
    assert Table({1: ENTRY}).map_labels(lambda _: new) == Table({1: new})
    with pytest.raises(NotImplementedError, match="Table needs map_labels"):
        Table(Hiding({1: ENTRY})).map_labels(lambda _: new)
