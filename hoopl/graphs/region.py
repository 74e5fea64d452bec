"""The blocks of a graph or of a replacement, numbered and put in visiting order."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import cast

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyBlock, AnyGraph, Block, Graph, graph_of_checked_blocks, label_of
from hoopl.graphs.nesting import search
from hoopl.graphs.nodes import C, Ends, First, Label, Last, O, list_of_entries


class Region:
    """Blocks are known by their index in `blocks`. A label not in `index` lies outside.

    If `falls_in`, control starts at block 0 and no jump inside the region reaches that block.
    A First node's replacement does start with a label, but the label belongs to the outer
    region, where the jumps to it are joined.
    """

    def __init__(
        self, blocks: Sequence[AnyBlock], entries: Sequence[Label], falls_in: bool
    ) -> None:
        self.blocks, self.entries = blocks, entries
        self.labels = [label_of(block) for block in blocks]
        self.outline: Graph[C, C] | None = None
        self.index = index = {
            label: number
            for number, label in enumerate(self.labels)
            if label is not None and not (falls_in and number == 0)
        }
        for label in entries:
            if not isinstance(label, Label) or label not in index:
                raise LabelError(f"the entry {label!r} is not in the graph")
        self.jumps_out = False
        self.successors: list[list[int]] = []
        for each in blocks:
            targets = []
            for label in _checked_successors(each):
                if (target := index.get(label)) is None:
                    self.jumps_out = True
                else:
                    targets.append(target)
            self.successors.append(targets)
        self.roots = [0] * falls_in + [index[label] for label in entries]
        found = search(self.successors, self.roots)
        self.reachable = found.preorder.copy()
        if len(self.reachable) < len(blocks):
            found.explore(range(len(blocks)))  # a rewrite may yet jump to any of the others

        self.order = found.nested_order()
        """The blocks, and `~head` at the end of each loop. A rank is an index into this."""
        self.rank = [0] * len(blocks)
        self.end_of_loop: dict[int, int] = {}
        self.inner_heads: dict[int, list[int]] = {}
        open_loops: list[int] = []
        for rank, block in enumerate(self.order):
            if block < 0:
                self.end_of_loop[open_loops.pop()] = rank
                continue
            self.rank[block] = rank
            if block in found.back_edges:
                if open_loops:
                    self.inner_heads.setdefault(open_loops[-1], []).append(block)
                open_loops.append(block)

    def graph_with(self, shape: Ends, blocks: Sequence[AnyBlock]) -> AnyGraph:
        """The graph of other blocks with the same labels and jumps, which needs no new search."""
        graph = graph_of_checked_blocks(shape, blocks)
        graph._region = region = copy(self)
        region.blocks, region.outline = blocks, None
        return graph


def _checked_successors(block: AnyBlock) -> Sequence[Label]:
    """The block's successors, as a sequence: a set would order the blocks by their addresses."""
    nodes = block.nodes
    labels = nodes[-1].successors() if nodes and isinstance(nodes[-1], Last) else ()
    if type(labels) is not tuple and not isinstance(labels, Sequence):
        raise LabelError(
            f"successors() of {block.nodes[-1]!r} in block {label_of(block)!r} gave {labels!r}, "
            "where a tuple or list of labels was due"
        )
    return labels


def region_of(graph: AnyGraph, entries: Iterable[Label]) -> Region:
    """The region of a whole graph. The graph keeps it, for passes and traversals to share."""
    entries = list_of_entries(entries)
    if (region := cast("Region | None", graph._region)) is None or region.entries != entries:
        blocks, falls_in = graph.all_blocks(), graph.shape[0] is O
        if blocks and not entries and not falls_in:
            raise LabelError("a graph that is closed on entry needs entries to start from")
        region = graph._region = Region(blocks, entries, falls_in)
    return region


class WholeBlock(First, Last):
    """A closed block as one node."""

    __slots__ = ("_successors", "label", "nodes")
    _ends = (C, C)  # type: ignore[assignment]

    def __init__(self, block: Block[C, C]) -> None:
        self.nodes = nodes = block.nodes
        self.label = nodes[0].label
        self._successors: Sequence[Label] = nodes[-1].successors()

    def successors(self) -> Sequence[Label]:
        return self._successors


def outline_of(graph: Graph[C, C], entry: Label) -> Graph[C, C]:
    """The graph with a `WholeBlock` for each block, for an analysis that takes one at a time."""
    region = region_of(graph, [entry])
    if region.outline is None:
        blocks: list[AnyBlock] = [Block((WholeBlock(block),)) for block in region.blocks]
        region.outline = region.graph_with((C, C), blocks)
    return region.outline
