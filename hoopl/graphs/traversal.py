"""Traversal orders and loop nests.

Each function starts from `entries`, and also from the graph's entry if that is open.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyGraph, checked_successors, label_of
from hoopl.graphs.nesting import Search, search
from hoopl.graphs.nodes import Label, O, list_of_entries


class Loop:
    """A loop's `head`, and the loops directly inside it as `children`."""

    __slots__ = ("_order", "_start", "_stop", "children", "head")

    def __init__(self, order: Sequence[Label], start: int) -> None:
        self.head = order[start]
        self.children: list[Loop] = []
        self._order, self._start, self._stop = order, start, start + 1

    @property
    def labels(self) -> tuple[Label, ...]:
        """Every block of the loop, those of inner loops too, in reverse postorder."""
        return tuple(self._order[self._start : self._stop])

    def __repr__(self) -> str:
        return f"<Loop of {self._stop - self._start} blocks at {self.head!r}>"


def reverse_postorder(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Label]:
    """The reachable blocks, each after all that reach it without a back edge.

    A loop's blocks are contiguous with its head first, and first successors come first.
    """
    labels, found = _search(graph, entries)
    return _labels_of((vertex for vertex in found.nested_order() if vertex >= 0), labels)


def postorder(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Label]:
    """`reverse_postorder`, backward."""
    return reverse_postorder(graph, entries)[::-1]


def preorder(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Label]:
    """The reachable blocks as a depth-first search meets them, taking first successors first."""
    labels, successors, roots = numbered(graph, entries)
    mirrored = [targets[::-1] for targets in successors]
    return _labels_of(search(mirrored, reversed(roots)).preorder, labels)


def loop_nest(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Loop]:
    """The outermost reachable loops. Every cycle, reducible or not, passes through some head."""
    labels, found = _search(graph, entries)
    order: list[Label] = []
    outermost: list[Loop] = []
    unfinished: list[Loop] = []
    for vertex in found.nested_order():
        if vertex < 0:
            unfinished.pop()._stop = len(order)
        elif (label := labels[vertex]) is not None:
            order.append(label)
            if vertex in found.back_edges:
                loop = Loop(order, len(order) - 1)
                (unfinished[-1].children if unfinished else outermost).append(loop)
                unfinished.append(loop)
    return outermost


def predecessors(graph: AnyGraph) -> dict[Label, list[Label]]:
    """For each label, the labelled blocks that may jump to it, each once."""
    labelled = {label: block for block in graph.all_blocks() if (label := label_of(block))}
    sources: dict[Label, list[Label]] = {label: [] for label in labelled}
    for label, block in labelled.items():
        for target in dict.fromkeys(block.successors()):
            sources.setdefault(target, []).append(label)
    return sources


def _search(graph: AnyGraph, entries: Iterable[Label]) -> tuple[list[Label | None], Search]:
    labels, successors, roots = numbered(graph, entries)
    return labels, search(successors, roots)


def numbered(
    graph: AnyGraph, entries: Iterable[Label]
) -> tuple[list[Label | None], list[list[int]], list[int]]:
    """The labels, successors and roots by block number. Only reachable jumps are checked."""
    blocks = graph.all_blocks()
    labels = [label_of(block) for block in blocks]
    number = {label: index for index, label in enumerate(labels)}
    roots = [0] if graph.shape[0] is O else []
    entries = list_of_entries(entries)
    if blocks and not roots and not entries:
        raise LabelError("a graph that is closed on entry needs entries to start from")
    for entry in entries:
        if entry not in number:
            raise LabelError(f"the entry {entry!r} is not a block of the graph")
        roots.append(number[entry])
    successors: list[list[int]] = [[] for _ in blocks]
    pending, seen = list(roots), set(roots)
    while pending:
        index = pending.pop()
        for label in checked_successors(blocks[index]):
            if (target := number.get(label)) is None:
                raise LabelError(
                    f"{blocks[index].last!r} in block {labels[index]!r} "
                    f"jumps to {label!r}, which no block defines"
                )
            successors[index].append(target)
            if target not in seen:
                seen.add(target)
                pending.append(target)
    return labels, successors, roots


def _labels_of(vertices: Iterable[int], labels: Sequence[Label | None]) -> list[Label]:
    return [label for vertex in vertices if (label := labels[vertex]) is not None]


def loops_within(outermost: Iterable[Loop]) -> list[Loop]:
    """These loops and all that they hold, each before those inside it."""
    loops = list(outermost)
    for loop in loops:
        loops += loop.children
    return loops
