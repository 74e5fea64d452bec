"""Dominators, post-dominators and dominance frontiers of the reachable blocks, by networkx."""

from collections.abc import Iterable

import networkx

from hoopl.graphs.export import to_networkx
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nodes import Label, list_of_entries
from hoopl.graphs.traversal import reverse_postorder


def dominators(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, Label | None]:
    """Each block's immediate dominator, or None if no other labelled block dominates it."""
    digraph, root, order = _rooted(graph, entries)
    return _tree(networkx.immediate_dominators(digraph, root), order)


def post_dominators(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, Label | None]:
    """Each block's immediate post-dominator, or None if no other block lies on every way out.

    The ways out are the blocks without successors. A block that reaches none is left out.
    """
    digraph, _, order = _rooted(graph, entries)
    end = Label("end")
    digraph.add_node(end)
    digraph.add_edges_from([(label, end) for label in order if not digraph.out_degree(label)])
    return _tree(networkx.immediate_dominators(digraph.reverse(copy=False), end), order)


def dominance_frontiers(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, list[Label]]:
    """For each block, the blocks where its dominance ends, in reverse postorder."""
    digraph, root, order = _rooted(graph, entries)
    frontiers = networkx.dominance_frontiers(digraph, root)
    rank = {label: number for number, label in enumerate(order)}
    return {label: sorted(frontiers[label], key=rank.__getitem__) for label in order}


def _rooted(
    graph: AnyGraph, entries: Iterable[Label]
) -> tuple["networkx.DiGraph[Label]", Label, list[Label]]:
    """The graph with one more vertex, which jumps to every entry; and the reachable labels."""
    starts = list_of_entries(entries)
    order = reverse_postorder(graph, starts)
    digraph = to_networkx(graph)
    root = digraph.graph.get("entry") or Label("root")
    digraph.add_node(root)
    digraph.add_edges_from((root, start) for start in starts)
    return digraph, root, order


def _tree(parents: dict[Label, Label], order: list[Label]) -> dict[Label, Label | None]:
    real = set(order)
    return {
        label: parents[label] if parents[label] in real else None
        for label in order
        if label in parents
    }
