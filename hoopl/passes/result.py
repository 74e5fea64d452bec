"""What a pass gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic

from hoopl.errors import LabelError
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.block import Block, label_of
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nodes import ClientNode, Label, Last, O
from hoopl.lattices.lattice import F
from hoopl.solver.assembly import Solution
from hoopl.solver.head import NOTHING


class Result(Generic[F]):
    """A rewritten graph and the facts that hold in it."""

    def __init__(
        self, solution: Solution, transfer: Callable[[Any, Any], Any], forward: bool
    ) -> None:
        self.graph: AnyGraph = solution.graph
        """The output, of the input's shape."""
        self.facts: Mapping[Label, F] = solution.facts
        """The fact at the start of each block. Going forward, a block with none never runs."""
        self.rewrites: Sequence[Rewrite] = solution.rewrites
        """The rewrites that survive, in the order of the output's blocks and nodes."""
        self.at_entry: F | None = None if solution.at_entry is NOTHING else solution.at_entry
        """The fact at the graph's entry, if that is open."""
        self.at_exit: F | None = None if solution.at_exit is NOTHING else solution.at_exit
        """The fact at the graph's exit, if that is open and, going forward, reached."""
        self._transfer, self._forward = transfer, forward

    def walk(self, label: Label | None = None) -> Iterator[tuple[ClientNode, F, Any]]:
        """Each node of an output block, with the facts before and after it in program order.

        After a Last node comes a dict with the fact on each edge. Without a label, this walks
        the open entry block. A block that has no fact yields nothing.
        """
        block = self._block(label)
        if label is not None and label not in self.facts:
            return iter(())
        if self._forward:
            return self._walk_forward(block, self.at_entry if label is None else self.facts[label])
        return self._walk_backward(block)

    def walk_all(self) -> Iterator[tuple[ClientNode, F, Any]]:
        """`walk`, over every block of the output in order."""
        for block in self.graph.all_blocks():
            yield from self.walk(label_of(block))

    def _block(self, label: Label | None) -> Block[Any, Any]:
        graph = self.graph
        if label is None:
            if graph.shape[0] is O:
                return graph.entry
            raise LabelError("the graph is closed on entry, so walk() needs a label")
        if label in graph.blocks:
            return graph.blocks[label]
        if graph.shape[1] is O and label_of(graph.exit) is label:
            return graph.exit
        raise LabelError(f"{label!r} is not a block of the output graph")

    def _walk_forward(
        self, block: Block[Any, Any], before: Any
    ) -> Iterator[tuple[ClientNode, F, Any]]:
        for node in block:
            after = self._transfer(node, before)
            yield node, before, after
            before = after

    def _walk_backward(self, block: Block[Any, Any]) -> Iterator[tuple[ClientNode, F, Any]]:
        after: Any = self.at_exit
        steps: list[tuple[ClientNode, F, Any]] = []
        for node in reversed(block):
            if isinstance(node, Last):
                after = {label: self.facts[label] for label in node.successors()}
            before = self._transfer(node, after)
            steps.append((node, before, after))
            after = before
        return iter(steps[::-1])

    def __str__(self) -> str:
        from hoopl.graphs.printing import format_graph

        return format_graph(self.graph, self.facts)

    def __repr__(self) -> str:
        return f"<Result with {len(self.facts)} facts and {len(self.rewrites)} rewrites>"
