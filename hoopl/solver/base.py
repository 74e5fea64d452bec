"""What the two directions share: the worklist, and the latest visit of each block."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Any

from hoopl.errors import FactError, NoFixpoint
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.nodes import ClientNode, Label
from hoopl.solver.attempt import Attempt, Choices, Tape
from hoopl.solver.head import NOTHING, Head
from hoopl.solver.region import Region


class Visit:
    """What one visit made of a block."""

    __slots__ = ("edges", "inner_facts", "spent", "tape")

    def __init__(self) -> None:
        self.tape: Tape = []
        self.edges: dict[Label, Any] = {}  # the fact on each jump out of the block
        self.inner_facts: dict[Label, Any] = {}  # at the labels of replacements
        self.spent = 0


class Solver:
    """Solves the input graph if `parent` is None, and otherwise the replacement by `parent`."""

    def __init__(
        self, attempt: Attempt, region: Region, choices: Choices, parent: Rewrite | None
    ) -> None:
        self.attempt, self.region, self.choices, self.parent = attempt, region, choices, parent
        size = len(region.blocks)
        self.facts: list[Any] = [NOTHING] * size
        self.visits: list[Visit | None] = [None] * size
        self.heads = {head: Head(attempt, region.labels[head]) for head in region.end_of_loop}
        self._visit_counts = [0] * size
        self._heap: list[int] = []
        self._queued: set[int] = set()

    def enqueue(self, priority: int) -> None:
        if priority not in self._queued:
            self._queued.add(priority)
            heappush(self._heap, priority)

    def dequeue(self) -> int | None:
        if not self._heap:
            return None
        priority = heappop(self._heap)
        self._queued.remove(priority)
        return priority

    def make_head(self, block: int) -> None:
        """A rewrite has jumped against the order, which may close a cycle that has no head."""
        if block not in self.heads:
            self.heads[block] = Head(self.attempt, self.region.labels[block], self.facts[block])

    def discard_visit(self, block: int) -> None:
        if (visit := self.visits[block]) is not None:
            self.attempt.spent -= visit.spent
            self.visits[block] = None

    def begin_visit(self, block: int) -> Visit:
        attempt = self.attempt
        self._visit_counts[block] += 1
        if self._visit_counts[block] > attempt.max_visits:
            raise attempt.error(
                NoFixpoint,
                f"the fact at {attempt.show(self.region.labels[block], self.parent)} is still "
                f"changing after {attempt.max_visits} visits (give the lattice a widen() or "
                f"raise max_visits); it was last {attempt.show(self.facts[block])}",
            )
        if self.visits[block] is not None:
            self.discard_visit(block)
        visit = self.visits[block] = Visit()
        return visit

    def write_out(self, tape: Tape, facts: dict[Label, Any]) -> None:
        """Add a replacement's solution to `tape` and `facts`. Unreached blocks stay unchanged."""
        for block, label, fact, visit in zip(
            self.region.blocks, self.region.labels, self.facts, self.visits, strict=True
        ):
            if visit is None:
                tape += block.nodes
                continue
            tape += visit.tape
            if label in self.region.index:
                facts[label] = fact
            if visit.inner_facts:
                facts.update(visit.inner_facts)

    def check_fact(self, value: object, node: ClientNode, parent: Rewrite | None) -> None:
        attempt = self.attempt
        if not attempt.lattice.admits(value):
            raise attempt.error(
                FactError,
                f"the transfer gave {attempt.show(value)} for {attempt.show(node, parent)}, "
                f"where a fact of {type(attempt.lattice).__name__} was due",
            )

    def blame_transfer(self, error: Exception, node: ClientNode, parent: Rewrite | None) -> None:
        error.add_note(f"raised by the transfer on {self.attempt.show(node, parent)}")
