"""The ways through one iteration of a loop."""

from collections.abc import Collection
from functools import cached_property

from hoopl import Label, Loop
from typeinfer.analysis.definitions import Definitions, Site


class LoopShape:
    """A loop's blocks and nodes. Every way into it must go through its head."""

    def __init__(self, definitions: Definitions, loop: Loop) -> None:
        self._definitions, self.loop, self.head = definitions, loop, loop.head
        self.order = {label: index for index, label in enumerate(loop.labels)}

    @cached_property
    def sites(self) -> list[Site]:
        """Its middle nodes, with those of the loops inside it, in an order that iterations keep."""
        return [site for label in self.order for site in self._definitions.sites[label][1:-1]]

    @cached_property
    def spine(self) -> list[Label]:
        """The blocks that every whole iteration runs: those that no edge jumps over."""
        spine, reach, ends = [], 0, self.order | {self.head: len(self.order)}
        for label, index in self.order.items():
            if reach <= index:
                spine.append(label)
            targets = self._definitions.blocks[label].successors()
            reach = max([reach, *(ends.get(target, 0) for target in targets)])
        return spine

    def ways_out(self, label: Label) -> list[Label]:
        """The successors of a block that are outside the loop."""
        return [to for to in self._definitions.blocks[label].successors() if to not in self.order]

    def reached(self, start: Label, avoided: Collection[Label] = ()) -> set[Label]:
        """The blocks that an iteration can come to after one, but not by way of some others.

        The head is among them if the iteration can end.
        """
        found, pending = set[Label](), [start]
        for label in pending:
            new = set(self._definitions.blocks[label].successors()) & self.order.keys() - found
            if label not in avoided:
                found |= new
                pending += new - {self.head}
        return found

    def may_follow(self, first: Site, second: Site) -> bool:
        """Whether one iteration can run two nodes in this order."""
        is_later = first.label is second.label and first.position < second.position
        return is_later or second.label in self.reached(first.label) - {self.head}

    @property
    def targets(self) -> list[Label]:
        """The blocks to which it can leave."""
        return list(dict.fromkeys(to for label in self.order for to in self.ways_out(label)))
