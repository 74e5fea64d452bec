"""Dominators, post-dominators and dominance frontiers of the reachable blocks.

The tree is found by Lengauer and Tarjan's algorithm, in its simple form with path compression.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nesting import search
from hoopl.graphs.nodes import Label
from hoopl.graphs.traversal import checked_region


class DominatorTree:
    """Which reachable blocks lie on every path from `entries`, or an open entry, to each other."""

    def __init__(self, graph: AnyGraph, entries: Iterable[Label] = ()) -> None:
        region = checked_region(graph, entries)
        self._labels, self._successors = [*region.labels, None], [*region.successors, region.roots]
        self._above = _immediate_dominators(self._successors)
        self._order = _labelled_in_order(self._labels, self._successors)
        self.parents: Mapping[Label, Label | None] = {
            label: self._labels[self._above[block]] for block, label in self._order.items()
        }
        """Each block's immediate dominator, or None if no other labelled block dominates it."""
        children: dict[Label, list[Label]] = {label: [] for label in self.parents}
        tops: list[Label] = []
        for label, parent in self.parents.items():
            (tops if parent is None else children[parent]).append(label)
        self.children: Mapping[Label, Sequence[Label]] = children
        """The blocks that each immediately dominates, in reverse postorder."""
        self.roots: Sequence[Label] = tops
        """The blocks that have no parent."""
        self._rank: dict[Label, int] = {}
        pending = tops[::-1]
        while pending:
            label = pending.pop()
            self._rank[label] = len(self._rank)
            pending += reversed(children[label])
        self._size: dict[Label, int] = {}
        for label in reversed(self._rank):
            self._size[label] = 1 + sum(self._size[child] for child in children[label])

    def preorder(self) -> list[Label]:
        """The blocks, each directly followed by those that it dominates."""
        return list(self._rank)

    def dominates(self, one: Label, other: Label) -> bool:
        """Whether every path to `other` passes `one`, in constant time. Each dominates itself."""
        for label in (one, other):
            if label not in self._rank:
                raise LabelError(f"{label!r} is not a reachable block of the graph")
        return 0 <= self._rank[other] - self._rank[one] < self._size[one]

    def frontiers(self) -> dict[Label, list[Label]]:
        """For each block, the blocks where its dominance ends, in reverse postorder."""
        sources = _sources(self._successors)
        frontiers: dict[Label, list[Label]] = {label: [] for label in self.parents}
        for block, label in self._order.items():
            for source in sources[block]:
                while source != self._above[block] and source in self._order:
                    frontier = frontiers[self._order[source]]
                    if frontier[-1:] == [label]:
                        break
                    frontier.append(label)
                    source = self._above[source]
        return frontiers


def dominators(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, Label | None]:
    """Each block's immediate dominator, or None if no other labelled block dominates it."""
    return dict(DominatorTree(graph, entries).parents)


def dominance_frontiers(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, list[Label]]:
    """For each block, the blocks where its dominance ends, in reverse postorder."""
    return DominatorTree(graph, entries).frontiers()


def post_dominators(graph: AnyGraph, entries: Iterable[Label] = ()) -> dict[Label, Label | None]:
    """Each block's immediate post-dominator, or None if no other block lies on every way out.

    The ways out are the blocks without successors. A block that reaches none is left out.
    """
    region = checked_region(graph, entries)
    labels, successors = [*region.labels, None], region.successors
    order = _labelled_in_order(labels, [*successors, region.roots])
    exits = [block for block in order if not successors[block]]
    below = _immediate_dominators([*_sources(successors), exits])
    return {label: labels[below[block]] for block, label in order.items() if block in below}


def _immediate_dominators(successors: Sequence[Sequence[int]]) -> dict[int, int]:
    """The parent of each vertex that the last one reaches. That one is its own parent."""
    found = search(successors, [len(successors) - 1])
    order, all_sources = found.preorder, _sources(successors)
    # From here on a vertex is known by its place in preorder, so an ancestor is smaller.
    semi, best = list(range(len(order))), list(range(len(order)))
    linked, above = [-1] * len(order), [0] * len(order)
    waiting: list[list[int]] = [[] for _ in order]  # the vertices that each semidominates

    def least_on_path(vertex: int) -> int:
        """Of the vertex and its linked ancestors, the one with the least semidominator."""
        path = [vertex]
        while linked[path[-1]] >= 0:
            path.append(linked[path[-1]])
        for upper, lower in pairwise(reversed(path[:-1])):
            if semi[best[upper]] < semi[best[lower]]:
                best[lower] = best[upper]
            linked[lower] = path[-1]
        return best[vertex]

    for vertex in reversed(range(1, len(order))):
        sources = [rank for each in all_sources[order[vertex]] if (rank := found.rank[each]) >= 0]
        semi[vertex] = min(semi[least_on_path(source)] for source in sources)
        waiting[semi[vertex]].append(vertex)
        parent = linked[vertex] = max(source for source in sources if source < vertex)
        while waiting[parent]:
            least = least_on_path(lower := waiting[parent].pop())
            above[lower] = least if semi[least] < semi[lower] else parent
    for vertex in range(1, len(order)):
        if above[vertex] != semi[vertex]:
            above[vertex] = above[above[vertex]]
    return {order[vertex]: order[parent] for vertex, parent in enumerate(above)}


def _sources(successors: Sequence[Sequence[int]]) -> list[list[int]]:
    sources: list[list[int]] = [[] for _ in successors]
    for vertex, targets in enumerate(successors):
        for target in targets:
            sources[target].append(vertex)
    return sources


def _labelled_in_order(
    labels: Sequence[Label | None], successors: Sequence[Sequence[int]]
) -> dict[int, Label]:
    """The labelled vertices that the last one reaches, in reverse postorder."""
    order = search(successors, [len(successors) - 1]).nested_order()
    return {vertex: label for vertex in order if vertex >= 0 and (label := labels[vertex])}
