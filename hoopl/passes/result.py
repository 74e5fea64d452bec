"""What a pass gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Generic, TypeAlias

from hoopl.errors import LabelError
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import AnyBlock, AnyGraph, format_graph, label_of
from hoopl.graphs.nodes import ClientNode, Label, Last, O
from hoopl.lattices.lattice import F
from hoopl.solver.assembly import Solution
from hoopl.solver.attempt import NOTHING
from hoopl.solver.edges import Transfer, by_successor

Step: TypeAlias = tuple[ClientNode, F, Any]
"""A node, the fact before it, and the fact after it: for a Last node, a dict by successor."""


class Result(Generic[F]):
    """A rewritten graph and the facts that hold in it."""

    def __init__(
        self,
        solution: Solution[F],
        transfer: Transfer,
        forward: bool,
        recorded: Mapping[int, tuple[ClientNode, object, object]] | None = None,
    ) -> None:
        self.stage = solution.stage
        """The name of the pass."""
        self.graph: AnyGraph = solution.graph
        """The output, of the input's shape."""
        self.entries: Sequence[Label] = solution.entries
        """The labels from which the pass started."""
        self.facts: Mapping[Label, F] = solution.facts
        """The fact at the start of each block. Going forward, a block with none never runs."""
        self.rewrites: Sequence[Rewrite] = solution.rewrites
        """The rewrites that survive, in the order of the output's blocks and nodes."""
        self.at_entry: F | None = None if solution.at_entry is NOTHING else solution.at_entry
        """The fact at the graph's entry, if that is open."""
        self.at_exit: F | None = None if solution.at_exit is NOTHING else solution.at_exit
        """The fact at the graph's exit, if that is open and, going forward, reached."""
        self._lattice, self._transfer, self._forward = solution.lattice, transfer, forward
        self._recorded = recorded  # by a node's id: the transfer's last call on it, and its answer
        self._places: dict[int, list[tuple[int, int]]] = {}  # by a node's id: block and index
        self._steps: dict[int, list[Step[F]]] = {}  # of the blocks that have been asked about

    def before(self, node: ClientNode) -> F:
        """The fact before this very node of `graph`; the bottom, if it is never reached.

        If one object stands at several places of the graph, their facts are joined.
        """
        facts = [before for _, before, _ in self._steps_at(node)]
        return reduce(self._lattice.join, facts) if facts else self._lattice.bottom

    def after(self, node: ClientNode) -> Any:
        """As `before`, for the fact after the node. After a Last node it is a dict by successor."""
        join = self._lattice.join
        facts = [after for _, _, after in self._steps_at(node)]
        if not isinstance(node, Last):
            return reduce(join, facts) if facts else self._lattice.bottom
        joined: dict[Label, F] = {}
        for edges in facts:
            for label, fact in edges.items():
                joined[label] = join(joined[label], fact) if label in joined else fact
        return joined

    def reaches(self, node: ClientNode) -> bool:
        """Whether this node of `graph` has a fact. If it has none, it never runs."""
        return bool(self._steps_at(node))

    def walk(self, label: Label | None = None) -> Iterator[Step[F]]:
        """Each node of an output block, with the facts before and after it in program order.

        After a Last node comes a dict with the fact on each edge. Without a label, this walks
        the open entry block. A block that has no fact yields nothing.
        """
        return self._walk(self._block(label))

    def walk_all(self) -> Iterator[Step[F]]:
        """`walk`, over every block of the output in order."""
        for block in self.graph.all_blocks():
            yield from self._walk(block)

    def _places_of(self, node: ClientNode) -> list[tuple[int, int]]:
        if not self._places:
            for number, block in enumerate(self.graph.all_blocks()):
                for index, each in enumerate(block.nodes):
                    self._places.setdefault(id(each), []).append((number, index))
        if id(node) not in self._places:
            raise LookupError(
                f"{node!r} is not a node of the graph that {self.stage!r} gave "
                "(a node that is only equal to one, or that a later rule made, has no fact)"
            )
        return self._places[id(node)]

    def _steps_at(self, node: ClientNode) -> list[Step[F]]:
        found: list[Step[F]] = []
        for number, index in self._places_of(node):
            if number not in self._steps:
                self._steps[number] = list(self._walk(self.graph.all_blocks()[number]))
            found += self._steps[number][index : index + 1]
        return found

    def _block(self, label: Label | None) -> AnyBlock:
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

    def _walk(self, block: AnyBlock) -> Iterator[Step[F]]:
        label = label_of(block)
        if label is not None and label not in self.facts:
            return iter(())
        if self._forward:
            return self._walk_forward(block, self.at_entry if label is None else self.facts[label])
        return self._walk_backward(block)

    def _across(self, node: ClientNode, given: object) -> Any:
        """What the transfer gives, from the record if that holds its answer to this question."""
        if self._recorded:
            _, asked, answer = self._recorded.get(id(node), (None, NOTHING, None))
            if asked is given or (asked is not NOTHING and len(self._places_of(node)) == 1):
                return answer
        return self._transfer(node, given)

    def _walk_forward(self, block: AnyBlock, before: Any) -> Iterator[Step[F]]:
        for node in block:
            after = self._across(node, before)
            if isinstance(node, Last):
                after = by_successor(
                    after, node, node.successors(), before, self._transfer, self._lattice
                )
            yield node, before, after
            before = after

    def _walk_backward(self, block: AnyBlock) -> Iterator[Step[F]]:
        after: object = self.at_exit
        steps: list[Step[F]] = []
        for node in reversed(block):
            if isinstance(node, Last):
                after = {label: self.facts[label] for label in node.successors()}
            before = self._across(node, after)
            steps.append((node, before, after))
            after = before
        return reversed(steps)

    def __str__(self) -> str:
        return format_graph(self.graph, self.facts)

    def __repr__(self) -> str:
        return f"<Result with {len(self.facts)} facts and {len(self.rewrites)} rewrites>"
