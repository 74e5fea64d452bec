"""From the final tape to the output graph and the rewrites that survive in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic

from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import AnyBlock, AnyGraph, Block, graph_of_checked_blocks, label_of
from hoopl.graphs.nodes import Label, Last, O
from hoopl.lattices.lattice import F
from hoopl.solver.attempt import NOTHING, Attempt, Tape
from hoopl.solver.base import Solver


class Solution(Generic[F]):
    """The blocks that some chain of jumps reaches, with their facts and rewrites.

    Going forward, that includes blocks behind an edge that the transfer calls infeasible but
    no rewrite has removed. They are kept as they were, without facts, so that no label dangles.
    """

    def __init__(
        self, solver: Solver[F], entries: Sequence[Label], at_entry: F, at_exit: F
    ) -> None:
        self.entries, self.at_entry, self.at_exit = entries, at_entry, at_exit
        attempt, region = solver.attempt, solver.region
        self.lattice, self.stage = attempt.lattice, attempt.run.stage
        self.graph: AnyGraph = attempt.run.graph
        self.rewrites: list[Rewrite] = []
        self.denied = False
        self.facts: dict[Label, F] = {}
        if attempt.offers or region.jumps_out or len(region.reachable) < len(region.blocks):
            self._assemble(solver, entries)
            return
        for label, fact in zip(region.labels, solver.facts, strict=True):
            if label is not None and fact is not NOTHING:
                self.facts[label] = fact

    def _assemble(self, solver: Solver[F], entries: Sequence[Label]) -> None:
        attempt = solver.attempt
        ends = attempt.run.graph.shape
        blocks: list[AnyBlock] = []
        offers: list[tuple[int, Rewrite]] = []  # each with the number of its node's block
        facts: dict[Label, F] = {}
        region = solver.region
        same_jumps = not region.jumps_out and len(region.reachable) == len(region.blocks)
        for block, label, fact, visit in zip(
            region.blocks, region.labels, solver.facts, solver.visits, strict=True
        ):
            if visit is None:
                blocks.append(block)
                continue
            if label is not None:
                facts[label] = fact
            if not visit.spent and len(visit.tape) == len(block.nodes):
                blocks.append(block)
                continue
            facts.update(visit.inner_facts)
            before = len(blocks)
            _cut(visit.tape, block, blocks, offers)
            if len(blocks) > before + 1 or blocks[-1].successors() != block.successors():
                same_jumps = False
        if same_jumps:  # so every block is still reached, and no label is new
            self.graph, self.facts = region.graph_with(ends, blocks), facts
            self._list([offer for _, offer in offers])
            return

        labels = [label_of(block) for block in blocks]
        roots: list[Label | None] = [None, *entries] if ends[0] is O else [*entries]
        reached = _reachable(attempt, blocks, labels, roots)
        kept = [block for number, block in enumerate(blocks) if reached[number]]
        if ends[1] is O and not reached[-1]:
            kept.append(Block(blocks[-1].nodes[:1]))  # the bare label keeps the graph's shape
        self.graph = graph_of_checked_blocks(ends, kept)
        self.facts = {
            label: facts[label]
            for number, label in enumerate(labels)
            if reached[number] and label in facts
        }
        self._list([offer for number, offer in offers if reached[number]])

    def _list(self, standing: list[Rewrite]) -> None:
        self.rewrites = [offer for offer in standing if offer._granted]
        self.denied = len(self.rewrites) < len(standing)


def _cut(
    tape: Tape,
    original: AnyBlock,
    blocks: list[AnyBlock],
    offers: list[tuple[int, Rewrite]],
) -> None:
    """Add the blocks and the rewrites on the tape of a visit to `original`."""
    line = []
    for item in tape:
        if type(item) is Rewrite:
            offers.append((len(blocks), item))
            continue
        line.append(item)
        if isinstance(item, Last):
            blocks.append(Block(tuple(line)))
            line.clear()
    if not isinstance(original.nodes[-1], Last):
        blocks.append(Block(tuple(line)))


def _reachable(
    attempt: Attempt[F],
    blocks: list[AnyBlock],
    labels: list[Label | None],
    roots: list[Label | None],
) -> list[bool]:
    index: dict[Label | None, int] = {}
    for number, label in enumerate(labels):
        if (twin := index.setdefault(label, number)) != number:
            raise attempt.duplicate_label(blocks[number].first, blocks[twin].first)
    reached = [False] * len(blocks)
    pending = [index[root] for root in roots]
    while pending:
        if reached[number := pending.pop()]:
            continue
        reached[number] = True
        for label in blocks[number].successors():
            if label not in index:
                attempt.label = labels[number]
                raise attempt.undefined_label(label, blocks[number].last)
            pending.append(index[label])
    return reached
