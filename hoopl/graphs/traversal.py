"""Traversal orders and loop nests.

Each function starts from `entries`, and also from the graph's entry if that is open.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyGraph, label_of
from hoopl.graphs.nesting import search
from hoopl.graphs.nodes import Label
from hoopl.graphs.region import Region, region_of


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
    region = checked_region(graph, entries)
    return _labels_of(sorted(region.reachable, key=region.rank.__getitem__), region.labels)


def postorder(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Label]:
    """`reverse_postorder`, backward."""
    return reverse_postorder(graph, entries)[::-1]


def preorder(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Label]:
    """The reachable blocks as a depth-first search meets them, taking first successors first."""
    region = checked_region(graph, entries)
    mirrored = [targets[::-1] for targets in region.successors]
    return _labels_of(search(mirrored, reversed(region.roots)).preorder, region.labels)


def loop_nest(graph: AnyGraph, entries: Iterable[Label] = ()) -> list[Loop]:
    """The outermost reachable loops. Every cycle, reducible or not, passes through some head."""
    region = checked_region(graph, entries)
    reachable = set(region.reachable)
    order: list[Label] = []
    outermost: list[Loop] = []
    unfinished: list[Loop] = []
    for vertex in region.order:
        if ~vertex in reachable:
            unfinished.pop()._stop = len(order)
        elif vertex in reachable and (label := region.labels[vertex]) is not None:
            order.append(label)
            if vertex in region.end_of_loop:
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


def checked_region(graph: AnyGraph, entries: Iterable[Label]) -> Region:
    """The graph's region, in which every jump that can be reached has a block to go to."""
    region = region_of(graph, entries)
    for block in map(region.blocks.__getitem__, region.reachable if region.jumps_out else ()):
        for label in block.successors():
            if label not in region.index:
                raise LabelError(
                    f"{block.last!r} in block {label_of(block)!r} "
                    f"jumps to {label!r}, which no block defines"
                )
    return region


def _labels_of(vertices: Iterable[int], labels: Sequence[Label | None]) -> list[Label]:
    return [label for vertex in vertices if (label := labels[vertex]) is not None]


def loops_within(outermost: Iterable[Loop]) -> list[Loop]:
    """These loops and all that they hold, each before those inside it."""
    loops = list(outermost)
    for loop in loops:
        loops += loop.children
    return loops
