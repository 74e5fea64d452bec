import random

import networkx
import pytest

from examples.engine.tiny.ir import ENTRY, Jump, Print, Start
from hoopl import (
    Graph,
    Label,
    LabelError,
    loop_nest,
    postorder,
    predecessors,
    preorder,
    reverse_postorder,
    to_networkx,
)
from tests.hoopl.support import loop, random_program, reachable, skeleton


def names(labels):
    return "".join(label.name for label in labels)


def test_orders():
    graph, at = skeleton({"z": "a", "a": "bc", "b": "d", "c": "d", "d": ""})
    assert names(reverse_postorder(graph, [at["a"]])) == "abcd"
    assert names(postorder(graph, [at["a"]])) == "dcba"
    assert names(preorder(graph, [at["a"]])) == "abdc"
    assert names(predecessors(graph)[at["d"]]) == "bc"


def test_a_loop_stays_together_when_its_exit_is_the_first_successor():
    graph, at = skeleton({"h": "xb", "x": "", "b": "h"})
    assert names(reverse_postorder(graph, [at["h"]])) == "hbx"


def check_against_components(digraph, loops):
    cyclic = [
        component
        for component in networkx.strongly_connected_components(digraph)
        if digraph.subgraph(component).number_of_edges()
    ]
    assert {frozenset(loop.labels) for loop in loops} == set(map(frozenset, cyclic))
    for found in loops:
        assert found.labels[0] is found.head
        check_against_components(digraph.subgraph(found.labels[1:]), found.children)


def test_loops_are_the_nested_components_and_only_their_back_edges_go_up():
    for seed in range(300):
        graph = random_program(seed, blocks=25)
        entries = [ENTRY, *random.Random(seed).sample(list(graph.blocks), seed % 2)]
        digraph = to_networkx(graph).subgraph(reachable(graph, entries))
        loops = loop_nest(graph, entries)
        check_against_components(digraph, loops)

        order = reverse_postorder(graph, entries)
        assert sorted(order, key=id) == sorted(digraph, key=id)
        members = {}
        while loops:
            found = loops.pop()
            members[found.head] = found.labels
            start = order.index(found.head)
            assert tuple(order[start : start + len(found.labels)]) == found.labels
            loops += found.children
        for source, target in digraph.edges:
            assert order.index(source) < order.index(target) or source in members[target]


def test_a_deep_nest_needs_no_recursion():
    code = Graph.of(Print(0))
    for _ in range(2_000):
        code = loop("x", code)
    loops, depth = loop_nest(code), 0
    while loops:
        loops, depth = loops[0].children, depth + 1
    assert depth == 2_000


def test_undefined_labels():
    graph = Graph.of(Start(ENTRY), Jump(Label("nowhere")))
    with pytest.raises(LabelError, match=r"entry.*nowhere"):
        reverse_postorder(graph, [ENTRY])
    with pytest.raises(LabelError, match="stranger"):
        loop_nest(graph, [Label("stranger")])
