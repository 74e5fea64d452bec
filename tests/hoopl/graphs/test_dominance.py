from examples.engine.tiny.ir import ENTRY, Print
from hoopl import dominance_frontiers, dominators, post_dominators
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
