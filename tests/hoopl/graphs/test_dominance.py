import networkx
import pytest

from examples.engine.tiny.ir import ENTRY, Print
from hoopl import (
    DominatorTree,
    LabelError,
    dominance_frontiers,
    dominators,
    post_dominators,
    to_networkx,
)
from tests.hoopl.support import random_program, reachable, skeleton, when

EDGES = {"a": "bc", "b": "d", "c": "ds", "d": "ae", "e": "", "s": "s", "u": "d"}


def by_name(tree):
    return {label.name: parent and parent.name for label, parent in tree.items()}


def test_trees_and_frontiers():
    graph, at = skeleton(EDGES)
    entries = [at["a"]]
    expected = {"a": None, "b": "a", "c": "a", "d": "a", "e": "d", "s": "c"}
    assert by_name(dominators(graph, entries)) == expected
    expected = {"a": "d", "b": "d", "c": "d", "d": "e", "e": None}
    assert by_name(post_dominators(graph, entries)) == expected
    frontiers = dominance_frontiers(graph, entries)
    named = {label.name: "".join(to.name for to in ends) for label, ends in frontiers.items()}
    assert named == {"a": "a", "b": "d", "c": "d", "d": "a", "e": "", "s": "s"}


def test_several_entries_and_open_ends():
    graph, at = skeleton(EDGES)
    assert dominators(graph, [at["a"], at["u"]])[at["d"]] is None
    diamond = when("x", Print(1))
    assert by_name(dominators(diamond)) == {"then": None, "endif": None}
    assert by_name(post_dominators(diamond)) == {"then": "endif", "endif": None}


def test_dominators_cut_every_path():
    for seed in range(40):
        graph = random_program(seed)
        tree = dominators(graph, [ENTRY])
        whole = DominatorTree(graph, [ENTRY])
        assert set(tree) == reachable(graph)
        for cut in tree:
            seen, pending = {cut}, [ENTRY]
            while pending:
                if (label := pending.pop()) not in seen:
                    seen.add(label)
                    pending += graph.blocks[label].successors()
            for label, above in tree.items():
                while above not in (None, cut):
                    above = tree[above]
                assert (above is cut) == (label not in seen)
                assert whole.dominates(cut, label) == (label is cut or label not in seen)


def test_the_tree_from_above():
    graph, at = skeleton(EDGES)
    tree = DominatorTree(graph, [at["a"]])
    assert tree.roots == [at["a"]] and tree.children[at["c"]] == [at["s"]]
    assert "".join(label.name for label in tree.preorder()) == "abcsde"
    with pytest.raises(LabelError, match="not a reachable block"):
        tree.dominates(at["a"], at["u"])


def test_frontiers_and_post_dominators_agree_with_networkx():
    for seed in range(120):
        graph = random_program(seed, blocks=30)
        digraph = to_networkx(graph).subgraph(reachable(graph)).copy()
        exits = [label for label in digraph if not digraph.out_degree(label)]
        digraph.add_edges_from([("root", ENTRY), *((label, "end") for label in exits)])
        digraph.add_node("end")
        above = networkx.immediate_dominators(digraph, "root")
        assert all(above[to] == (up or "root") for to, up in dominators(graph, [ENTRY]).items())
        expected = networkx.dominance_frontiers(digraph, "root")
        for label, frontier in dominance_frontiers(graph, [ENTRY]).items():
            assert set(frontier) == expected[label] - {"end"}
        below = networkx.immediate_dominators(digraph.reverse(), "end")
        assert post_dominators(graph, [ENTRY]) == {
            label: None if parent == "end" else parent
            for label, parent in below.items()
            if label not in ("root", "end")
        }
