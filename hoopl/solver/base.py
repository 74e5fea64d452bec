"""What the two directions share: the worklist, and the latest visit of each block."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from heapq import heappop, heappush
from itertools import accumulate
from typing import Any, Generic, TypeAlias, TypeVar

from hoopl.errors import FactError, NoFixpoint
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.nodes import ClientNode, Label
from hoopl.graphs.region import Region
from hoopl.lattices.lattice import F
from hoopl.solver.attempt import NOTHING, Attempt, Choices, Tape
from hoopl.solver.head import Head

T = TypeVar("T")

Steps: TypeAlias = Generator["Steps[Any]", Any, T]
"""A function that writes `result = yield callee(...)` where it would call `callee(...)`."""


def run_steps(steps: Steps[None]) -> None:
    """Make calls that nest as deep as replacements do, without Python's stack."""
    callers: list[Steps[Any]] = []
    result = None
    while True:
        try:
            callee = steps.send(result)
        except StopIteration as returned:
            if not callers:
                return
            steps, result = callers.pop(), returned.value
        else:
            callers.append(steps)
            steps, result = callee, None


class Visit(Generic[F]):
    """What one visit made of a block."""

    __slots__ = ("edges", "inner_facts", "spent", "tape")

    def __init__(self) -> None:
        self.tape: Tape = []
        self.edges: dict[Label, F] = {}  # the fact on each jump out of the block
        self.inner_facts: dict[Label, F] = {}  # at the labels of replacements
        self.spent = 0


class Solver(Generic[F]):
    """Solves the input graph if `parent` is None, and otherwise the replacement by `parent`."""

    def __init__(
        self, attempt: Attempt[F], region: Region, choices: Choices, parent: Rewrite | None
    ) -> None:
        self.attempt, self.region, self.choices, self.parent = attempt, region, choices, parent
        size = len(region.blocks)
        self.offsets = [0, *accumulate(map(len, region.blocks))] if choices else [0] * size
        self.facts: list[F] = [NOTHING] * size
        self.visits: list[Visit[F] | None] = [None] * size
        self.heads = {head: Head(attempt, region.labels[head]) for head in region.end_of_loop}
        self._visit_counts = [0] * size
        self._heap: list[int] = []
        self._queued: set[int] = set()

    def enqueue(self, priority: int) -> None:
        """Put work on the list, unless it is there."""
        if priority not in self._queued:
            self._queued.add(priority)
            heappush(self._heap, priority)

    def priorities(self) -> Iterator[int]:
        """Take the least off the list, for as long as there is one."""
        while self._heap:
            self._queued.remove(priority := heappop(self._heap))
            yield priority

    def make_head(self, block: int) -> None:
        """Make the block a head: a jump to it against the order may close a cycle without one."""
        if block not in self.heads:
            self.heads[block] = Head(self.attempt, self.region.labels[block], self.facts[block])

    def begin_visit(self, block: int) -> Visit[F]:
        """Start a visit to the block, in place of its previous one, whose fuel is refunded."""
        attempt = self.attempt
        self._visit_counts[block] += 1
        if self._visit_counts[block] > attempt.max_visits:
            raise attempt.error(
                NoFixpoint,
                f"the fact at {attempt.show(self.region.labels[block], self.parent)} is still "
                f"changing after {attempt.max_visits} visits (give the lattice a widen() or "
                f"raise max_visits); it was last {attempt.show(self.facts[block])}",
            )
        if (previous := self.visits[block]) is not None:
            attempt.spent -= previous.spent
        visit = self.visits[block] = Visit()
        return visit

    def write_out(self, tape: Tape, facts: dict[Label, F]) -> None:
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
        """Raise unless what the transfer gave for `node` is a fact."""
        attempt = self.attempt
        if not attempt.lattice.admits(value):
            raise attempt.error(
                FactError,
                f"the transfer gave {attempt.show(value)} for {attempt.show(node, parent)}, "
                f"where a fact of {type(attempt.lattice).__name__} was due",
            )

    def blame_transfer(self, error: Exception, node: ClientNode, parent: Rewrite | None) -> None:
        """Note on a client's exception which node the transfer was given."""
        error.add_note(f"raised by the transfer on {self.attempt.show(node, parent)}")
