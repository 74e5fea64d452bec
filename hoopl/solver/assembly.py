"""From the final tape to the output graph and the rewrites that survive in it."""

from collections.abc import Iterable
from typing import Any

from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.block import Block, label_of
from hoopl.graphs.graph import AnyGraph, graph_of_checked_blocks
from hoopl.graphs.nodes import Label, Last, O
from hoopl.solver.attempt import Attempt, Tape
from hoopl.solver.base import Solver
from hoopl.solver.head import NOTHING


class Solution:
    """The blocks that some chain of jumps reaches, with their facts and rewrites.

    Going forward, that includes blocks behind an edge that the transfer calls infeasible but
    no rewrite has removed. They are kept as they were, without facts, so that no label dangles.
    """

    __slots__ = ("at_entry", "at_exit", "denied", "facts", "graph", "rewrites")

    def __init__(
        self, solver: Solver, entries: Iterable[Label], at_entry: Any, at_exit: Any
    ) -> None:
        self.at_entry, self.at_exit = at_entry, at_exit
        attempt, region = solver.attempt, solver.region
        self.graph: AnyGraph = attempt.run.graph
        self.rewrites: list[Rewrite] = []
        self.denied = False
        self.facts: dict[Label, Any] = {}
        if attempt.offers or region.jumps_out or len(region.reachable) < len(region.blocks):
            self._assemble(solver, entries)
            return
        for label, fact in zip(region.labels, solver.facts, strict=True):
            if label is not None and fact is not NOTHING:
                self.facts[label] = fact

    def _assemble(self, solver: Solver, entries: Iterable[Label]) -> None:
        attempt = solver.attempt
        ends = attempt.run.graph.shape
        tape: Tape = []
        facts: dict[Label, Any] = {}
        solver.write_out(tape, facts)
        blocks, offers = _cut(tape, ends[1] is O)
        labels = [label_of(block) for block in blocks]
        reached = _reachable(attempt, blocks, labels, [None] * (ends[0] is O) + list(entries))

        kept = [block for number, block in enumerate(blocks) if reached[number]]
        if ends[1] is O and not reached[-1]:
            kept.append(Block(blocks[-1].nodes[:1]))  # the bare label keeps the graph's shape
        standing = [offer for number, offer in offers if reached[number]]
        self.graph = graph_of_checked_blocks(ends, kept)
        self.facts = {
            label: facts[label]
            for number, label in enumerate(labels)
            if reached[number] and label in facts
        }
        self.rewrites = [offer for offer in standing if offer._granted]
        self.denied = len(self.rewrites) < len(standing)


def _cut(tape: Tape, open_exit: bool) -> tuple[list[Block[Any, Any]], list[tuple[int, Rewrite]]]:
    """The blocks, and each rewrite with the number of the block in which its node stood."""
    blocks: list[Block[Any, Any]] = []
    offers = []
    line = []
    for item in tape:
        if type(item) is Rewrite:
            offers.append((len(blocks), item))
            continue
        line.append(item)
        if isinstance(item, Last):
            blocks.append(Block(tuple(line)))
            line.clear()
    if open_exit:
        blocks.append(Block(tuple(line)))
    return blocks, offers


def _reachable(
    attempt: Attempt,
    blocks: list[Block[Any, Any]],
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
