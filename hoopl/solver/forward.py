"""Facts flow from the entries along the jumps.

A block's fact is the join of what its predecessors said on their latest visits, so a
speculation leaves no mark once it is withdrawn. Only loop heads accumulate.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hoopl.errors import FactError
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.graphs.region import Region
from hoopl.lattices.lattice import F
from hoopl.solver.attempt import NOTHING, Attempt, Choices
from hoopl.solver.base import Solver, Steps, Visit
from hoopl.solver.edges import by_successor
from hoopl.solver.head import join_all

OUTSIDE = -1
"""The source of the facts given at the entries."""


class ForwardSolver(Solver[F]):
    """Priority `2 * rank` takes in what enters a block, and `2 * rank + 1` its back edges.

    Back edges wait at the rank of their loop's end, so a loop's body is finished before its
    head is visited again, and the loop has settled before anything after it starts.
    """

    def __init__(
        self, attempt: Attempt[F], region: Region, choices: Choices, parent: Rewrite | None
    ) -> None:
        super().__init__(attempt, region, choices, parent)
        self.entering: list[dict[int, F]] = [{} for _ in region.blocks]  # by source
        self.returning: dict[int, dict[int, F]] = {}  # the back edges of each head
        self.at_exit: F = NOTHING
        self._watched: F = NOTHING  # the last fact on an edge, which many blocks pass on unchanged
        self._edge_withdrawn = False
        self._side_entered: set[int] = set()
        self._pinned: set[int] = set()
        self._strays: set[int] = set()  # blocks that have sent a fact to no block of the input

    def solve(self, entries: Mapping[int, F]) -> Steps[None]:
        """Visit blocks until their facts settle, starting from these facts by block."""
        attempt, region = self.attempt, self.region
        for block, fact in entries.items():
            self.entering[block][OUTSIDE] = fact
            self.enqueue(2 * region.rank[block])
        for priority in self.priorities():
            block = region.order[priority >> 1]
            if block < 0:
                block = ~block
            if self.parent is None:
                attempt.label = region.labels[block]
            if block in self.heads:
                fact = self._fact_at_head(block, round_the_loop=bool(priority & 1))
            else:
                fact = self._fact_at_join(block)
            if fact is NOTHING:
                self._abandon(block)
            elif fact is not self.facts[block]:
                yield from self._visit(block, fact)
            if self._edge_withdrawn and not self._heap:
                self._abandon_stranded_cycles(entries)
        if self._strays:
            self._refuse_stray_jumps()

    def _refuse_stray_jumps(self) -> None:
        """Such a jump may find its label in another node's replacement, but its fact is lost."""
        for block in sorted(self._strays):
            if (visit := self.visits[block]) is None:
                continue
            for label in visit.edges:
                if label not in self.region.index:
                    self.attempt.label = self.region.labels[block]
                    lasts = (node for node in visit.tape if isinstance(node, Last))
                    jump = next(node for node in lasts if label in node.successors())
                    raise self.attempt.undefined_label(label, jump)

    def _fact_at_join(self, block: int) -> F:
        attempt, old, entering = self.attempt, self.facts[block], self.entering[block]
        if len(entering) == 1:
            (new,) = entering.values()
        else:
            new = join_all(attempt, entering.values(), self.region.labels[block] or Label())
        if old is NOTHING or new is NOTHING or new is old:
            return new
        return old if attempt.lattice.equal(old, new) else new

    def _fact_at_head(self, block: int, round_the_loop: bool) -> F:
        head = self.heads[block]
        entering, returning = self.entering[block].values(), self.returning.get(block, {}).values()
        if not entering and not self._reached_by_back_edges(block):
            return NOTHING  # type: ignore[no-any-return]
        unsettled = True
        if round_the_loop:
            unsettled = head.widen(returning) or head.narrow([*entering, *returning])
        else:
            head.join(entering)
        if unsettled and self.attempt.narrows:
            self._enqueue_back_edges(block)
        return head.fact

    def _visit(self, block: int, fact: F) -> Steps[None]:
        attempt, region = self.attempt, self.region
        previous = self.visits[block]
        visit = self.begin_visit(block)
        self.facts[block] = fact
        spent = attempt.spent
        nodes, offset = region.blocks[block].nodes, self.offsets[block]
        after = yield from self._walk(nodes, offset, fact, self.choices, self.parent, visit)
        visit.spent = attempt.spent - spent
        if block == len(region.blocks) - 1:
            self.at_exit = after
        if attempt.trace is not None and self.parent is None:
            attempt.trace._visited(region.labels[block], fact, visit.edges, visit.tape)
        self._send(block, visit.edges, previous)

    def _walk(
        self,
        nodes: Sequence[ClientNode],
        offset: int,
        fact: F,
        choices: Choices,
        parent: Rewrite | None,
        visit: Visit[F],
    ) -> Steps[F]:
        """Rewrite and analyse a line of nodes. Gives the fact that falls out of it, if any."""
        attempt, tape = self.attempt, visit.tape
        rewrite, transfer = attempt.rewrite, attempt.transfer
        maker = parent
        for index, node in enumerate(nodes, offset):
            if choices:
                node, following, maker = rewrite(node, fact, choices, parent, index, tape)
                if type(node) is Graph:
                    assert maker is not None
                    if not node._straight:
                        fact = yield self._solve_replacement(fact, following, maker, visit)
                    elif line := node.nodes():
                        fact = yield self._walk(line, 0, fact, following, maker, visit)
                    if fact is NOTHING:
                        tape += nodes[index - offset + 1 :]
                        break
                    continue
            tape.append(node)
            try:
                after = transfer(node, fact)
            except Exception as error:
                self.blame_transfer(error, node, maker)
                raise
            if isinstance(node, Last):
                after = self._checked_edges(after, fact, node, maker)
                if visit.edges:
                    self._add_edges(visit, after)
                else:
                    visit.edges.update(after)
                return NOTHING  # type: ignore[no-any-return]
            if type(after) is not type(fact):
                self.check_fact(after, node, maker)
            fact = after
        return fact

    def _solve_replacement(
        self, fact: F, choices: Choices, maker: Rewrite, visit: Visit[F]
    ) -> Steps[F]:
        region = Region(self.attempt.blocks_of(maker), (), falls_in=True)
        inner = ForwardSolver(self.attempt, region, choices, maker)
        yield from inner.solve({0: fact})
        inner.write_out(visit.tape, visit.inner_facts)
        for block in region.order:
            if block >= 0 and (inner_visit := inner.visits[block]) is not None:
                edges = inner_visit.edges.items()
                self._add_edges(visit, {to: out for to, out in edges if to not in region.index})
        return inner.at_exit

    def _checked_edges(
        self, given: object, before: F, node: Last, maker: Rewrite | None
    ) -> Mapping[Label, F]:
        attempt = self.attempt
        successors = node.successors()
        edges = by_successor(given, node, successors, before, attempt.transfer, attempt.lattice)
        if edges is None:
            raise attempt.error(
                FactError,
                f"the transfer gave {attempt.show(given)} for the Last node "
                f"{attempt.show(node, maker)}, where a dict from successors to facts was due "
                "(or (label, fact) pairs; for one fact on every edge, give the pass per_edge=())",
            )
        allowed = successors if len(successors) < 8 else set(successors)
        for label, fact in edges.items():
            if label not in allowed:
                raise attempt.error(
                    FactError,
                    f"the transfer gave a fact for {attempt.show(label)}, "
                    f"which is no successor of {attempt.show(node, maker)}",
                )
            if type(fact) is not type(before):
                self.check_fact(fact, node, maker)
            if fact is not self._watched and type(fact) not in attempt.immutable:
                attempt.watch(fact)
                self._watched = fact
        return edges

    def _add_edges(self, visit: Visit[F], edges: Mapping[Label, F]) -> None:
        known = visit.edges
        for label, fact in edges.items():
            known[label] = join_all(self.attempt, (known.get(label, fact), fact), label)

    def _send(self, source: int, edges: Mapping[Label, F], previous: Visit[F] | None) -> None:
        """Put a block's new outgoing facts in place of those of its previous visit."""
        index, rank = self.region.index, self.region.rank
        for label, fact in edges.items():
            if (target := index.get(label)) is None:
                if self.parent is None:
                    self._strays.add(source)
            elif rank[source] < rank[target]:
                self.entering[target][source] = fact
                self.enqueue(2 * rank[target])
            else:
                self._set_edge(source, target, fact)
        if previous is not None:
            for label in previous.edges:
                if label not in edges and (target := self.region.index.get(label)) is not None:
                    self._set_edge(source, target, NOTHING)

    def _set_edge(self, source: int, target: int, fact: F) -> None:
        rank = self.region.rank
        if rank[source] < rank[target]:
            edges = self.entering[target]
            self.enqueue(2 * rank[target])
        else:
            self.make_head(target)
            edges = self.returning.setdefault(target, {})
            self._enqueue_back_edges(target)
        if fact is NOTHING:
            del edges[source]
            self._edge_withdrawn = True
        else:
            edges[source] = fact

    def _enqueue_back_edges(self, head: int) -> None:
        self.enqueue(2 * self.region.end_of_loop.get(head, self.region.rank[head]) + 1)

    def _abandon(self, block: int) -> None:
        """Nothing reaches the block any more, so withdraw all that it said."""
        if (previous := self.visits[block]) is None:
            return
        self.attempt.spent -= previous.spent
        self.visits[block], self.facts[block] = None, NOTHING
        if block == len(self.region.blocks) - 1:
            self.at_exit = NOTHING
        if self.attempt.trace is not None and self.parent is None:
            self.attempt.trace._abandoned(self.region.labels[block])
        self._send(block, {}, previous)

    def _reached_by_back_edges(self, head: int) -> bool:
        """Whether a head that nothing enters still counts as reached, in an irreducible loop.

        Its own facts may withdraw the very edge that reaches it, which comes back once they
        are gone. To end that, a head reached this way a second time is pinned as reached.
        """
        if head in self._pinned:
            return True
        if not self._entered_from_the_side(head):
            return False
        if self.visits[head] is None:
            (self._pinned if head in self._side_entered else self._side_entered).add(head)
        return True

    def _entered_from_the_side(self, head: int) -> bool:
        """Whether a head's back edges come from outside its loop, and not just from itself."""
        rank = self.region.rank
        pending, seen = [head], {head}
        while pending:
            block = pending.pop()
            for source in (*self.entering[block], *self.returning.get(block, ())):
                if source == OUTSIDE or rank[source] < rank[head] or source in self._pinned:
                    return True
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
        return False

    def _abandon_stranded_cycles(self, entries: Mapping[int, F]) -> None:
        """A cycle that has lost its side entry still feeds itself, and its head cannot tell."""
        self._edge_withdrawn = False
        index = self.region.index
        reached = {*entries, *self._pinned}
        pending = list(reached)
        while pending:
            if (visit := self.visits[pending.pop()]) is None:
                continue
            targets = {index[label] for label in visit.edges if label in index} - reached
            reached |= targets
            pending += targets
        for block in self.region.order:
            if block >= 0 and block not in reached:
                self._abandon(block)
