"""The blocks of a graph or of a replacement, numbered and put in visiting order."""

from collections.abc import Sequence
from itertools import accumulate

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyBlock, checked_successors, label_of
from hoopl.graphs.nesting import search
from hoopl.graphs.nodes import Label


class Region:
    """Blocks are known by their index in `blocks`. A label not in `index` lies outside.

    If `falls_in`, control starts at block 0 and no jump inside the region reaches that block.
    A First node's replacement does start with a label, but the label belongs to the outer
    region, where the jumps to it are joined.
    """

    __slots__ = (
        "blocks",
        "end_of_loop",
        "index",
        "inner_heads",
        "jumps_out",
        "labels",
        "offsets",
        "order",
        "rank",
        "reachable",
    )

    def __init__(
        self, blocks: Sequence[AnyBlock], entries: Sequence[Label], falls_in: bool, stage: str = ""
    ) -> None:
        self.blocks = blocks
        self.labels = [label_of(block) for block in blocks]
        self.offsets = list(accumulate([len(block.nodes) for block in blocks], initial=0))
        self.index = index = {
            label: number
            for number, label in enumerate(self.labels)
            if label is not None and not (falls_in and number == 0)
        }
        for label in entries:
            if not isinstance(label, Label) or label not in index:
                raise LabelError(f"the entry {label!r} of pass {stage!r} is not in the graph")
        self.jumps_out = False
        successors = []
        for each in blocks:
            targets = []
            for label in checked_successors(each):
                if (target := index.get(label)) is None:
                    self.jumps_out = True
                else:
                    targets.append(target)
            successors.append(targets)
        roots = [index[label] for label in entries]
        found = search(successors, [0, *roots] if falls_in else roots)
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
