"""Facts flow against the jumps, through every block that the entries reach."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from hoopl.errors import FactError
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.graphs.region import Region
from hoopl.lattices.lattice import F
from hoopl.solver.attempt import NOTHING, Attempt, Choices, Tape
from hoopl.solver.base import Solver, Steps, Visit


class BackwardSolver(Solver[F]):
    """The highest rank goes first, so a loop's head follows its body and precedes what is before.

    A block depends on the labels whose facts it has read. Those need not be its original
    successors, since a replacement may jump anywhere.
    """

    def __init__(
        self,
        attempt: Attempt[F],
        region: Region,
        choices: Choices,
        parent: Rewrite | None,
        outer: BackwardSolver[F] | None = None,
    ) -> None:
        super().__init__(attempt, region, choices, parent)
        self.outer = outer
        self.bottom: F = attempt.lattice.bottom if outer is None else outer.bottom
        self.readers: list[list[int]] = [[] for _ in region.blocks]  # since the fact last changed
        self._current = 0
        self._settled: set[int] = set()  # heads that their latest visit did not change

    def solve(self, at_exit: F) -> Steps[None]:
        """Visit the reachable blocks until their facts settle."""
        attempt, region = self.attempt, self.region
        self._heap = sorted([-region.rank[block] for block in region.reachable])
        self._queued = set(self._heap)
        for priority in self.priorities():
            block = self._current = region.order[-priority]
            if self.parent is None:
                attempt.label = region.labels[block]
            visit = self.begin_visit(block)
            nodes = region.blocks[block].nodes
            if self.choices:
                spent, offset = attempt.spent, self.offsets[block]
                fact = yield from self._walk(
                    nodes, offset, at_exit, self.choices, self.parent, visit
                )
                visit.tape.reverse()
                visit.spent = attempt.spent - spent
            else:
                fact = self._analyse(nodes, at_exit)
                visit.tape += nodes
            if type(fact) not in attempt.immutable:
                attempt.watch(fact)
            if block in self.heads:
                fact = self._fact_at_head(block, fact)
            if attempt.trace is not None and self.parent is None:
                attempt.trace._visited(region.labels[block], fact, visit.edges, visit.tape)
            self._publish(block, fact)

    def _fact_at_head(self, block: int, computed: F) -> F:
        """Once a loop has settled, its next rise comes from outside, and is not widened."""
        attempt, head = self.attempt, self.heads[block]
        old = head.fact
        if block in self._settled:
            head.join([computed])
        else:
            head.widen([computed])
        if head.fact is old and not head.narrow([computed]):
            self._settled.add(block)
        elif attempt.widens or attempt.narrows:
            self._settled.discard(block)
            self.enqueue(-self.region.rank[block])  # to see it settle, and then to narrow
            for inner in self.region.inner_heads.get(block, ()):
                self.heads[inner].start_afresh()
        return head.fact

    def _publish(self, block: int, fact: F) -> None:
        old = self.bottom if self.facts[block] is NOTHING else self.facts[block]
        self.facts[block] = fact
        readers = self.readers[block]
        if readers and fact is not old and not self.attempt.lattice.equal(old, fact):
            for reader in readers:
                self.enqueue(-self.region.rank[reader])
            readers.clear()

    def _read(self, label: Label, node: Last) -> F:
        """The fact at `label`, from the innermost region that defines it."""
        owner = self
        while (block := owner.region.index.get(label)) is None:
            if owner.outer is None:
                raise self.attempt.undefined_label(label, node)
            owner = owner.outer
        reader, rank = owner._current, owner.region.rank
        owner.readers[block].append(reader)
        if rank[block] <= rank[reader]:
            owner.make_head(block)
        fact = owner.facts[block]
        if fact is NOTHING:
            fact = self.bottom
            if block != reader:
                owner.enqueue(-rank[block])
        if self.attempt.trace is not None and (visit := owner.visits[reader]) is not None:
            visit.edges[label] = fact
        return fact

    def _analyse(self, nodes: Sequence[ClientNode], fact: Any) -> F:
        """The fact before a block: `_walk`, spared what only rules need."""
        transfer, kind = self.attempt.transfer, type(self.bottom)
        if nodes and isinstance(last := nodes[-1], Last):
            fact = {}
            for label in last.successors():
                fact[label] = self._read(label, last)
        for node in reversed(nodes):
            try:
                before = transfer(node, fact)
            except Exception as error:
                self.blame_transfer(error, node, self.parent)
                raise
            if type(before) is not kind or kind is dict:
                self._check(before, fact, node, self.parent)
            fact = before
        return fact  # type: ignore[no-any-return]

    def _walk(
        self,
        nodes: Sequence[ClientNode],
        offset: int,
        fact: Any,
        choices: Choices,
        parent: Rewrite | None,
        visit: Visit[F],
    ) -> Steps[F]:
        """Rewrite and analyse a line of nodes from its end, writing the tape backward."""
        attempt, tape = self.attempt, visit.tape
        rewrite, transfer = attempt.rewrite, attempt.transfer
        offers: Tape = []
        maker = parent
        index = offset + len(nodes)
        for node in reversed(nodes):
            index -= 1
            if isinstance(node, Last):
                node, following, maker, fact = self._rewrite_last(
                    node, choices, parent, index, offers
                )
            elif choices:
                node, following, maker = rewrite(node, fact, choices, parent, index, offers)
            if type(node) is not Graph:
                tape.append(node)
                try:
                    before = transfer(node, fact)
                except Exception as error:
                    self.blame_transfer(error, node, maker)
                    raise
                if type(before) is not type(self.bottom) or type(before) is dict:
                    self._check(before, fact, node, maker)
                fact = before
            elif not node._straight:
                assert maker is not None
                fact = yield self._solve_replacement(fact, following, maker, visit)
            elif line := node.nodes():
                fact = yield self._walk(line, 0, fact, following, maker, visit)
            while offers:
                tape.append(offers.pop())
        return cast(F, fact)

    def _rewrite_last(
        self, node: ClientNode, choices: Choices, parent: Rewrite | None, index: int, offers: Tape
    ) -> tuple[ClientNode, Choices, Rewrite | None, dict[Label, F]]:
        """As `Attempt.rewrite`, but each Last node is given the facts of its own successors."""
        while True:
            facts = {label: self._read(label, node) for label in node.successors()}
            if not choices:
                return node, choices, parent, facts
            node, choices, maker = self.attempt.rewrite(
                node, facts, choices, parent, index, offers, once=True
            )
            if maker is parent or type(node) is Graph:
                return node, choices, maker, facts
            parent, index = maker, 0

    def _solve_replacement(
        self, fact: F, choices: Choices, maker: Rewrite, visit: Visit[F]
    ) -> Steps[F]:
        region = Region(self.attempt.blocks_of(maker), (), falls_in=True)
        inner = BackwardSolver(self.attempt, region, choices, maker, self)
        yield from inner.solve(fact)
        tape: Tape = []
        inner.write_out(tape, visit.inner_facts)
        visit.tape += reversed(tape)
        return inner.facts[0]

    def _check(
        self, before: object, after: object, node: ClientNode, maker: Rewrite | None
    ) -> None:
        if before is after and isinstance(node, Last):
            raise self.attempt.error(
                FactError,
                f"the transfer gave back the dict of successors' facts for the Last node "
                f"{self.attempt.show(node, maker)}, where one fact was due "
                "(to be given their join, give the pass per_edge=())",
            )
        if isinstance(node, Last) or type(before) is not type(after):
            self.check_fact(before, node, maker)
