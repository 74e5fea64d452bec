"""The check of an analysis against a real run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from hoopl.graphs.graph import label_of, naming_labels
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.lattice import F
from hoopl.passes.result import Result

State = TypeVar("State")


class Contradiction(NamedTuple):
    """A fact that does not hold of the state in which a run reached a node."""

    result: Result[Any]
    step: int
    """The number of steps before this one in the run."""
    label: Label | None
    """The node's block. None stands for an open entry block."""
    node: ClientNode
    fact: object
    """The fact before the node. It is None if `reached` is false."""
    reached: bool
    """False if the analysis says that control never comes this way."""
    state: object
    source: ClientNode | None
    """The node whose transfer made the fact, or None if it was given to the pass."""

    def __str__(self) -> str:
        with naming_labels(self.result.graph):
            block = "the entry block" if self.label is None else f"block {self.label!r}"
            claim = f"that {self.fact} holds" if self.reached else "that control never comes"
            source = "" if self.source is None else f"\n  by the transfer on `{self.source}`"
            return (
                f"{self.result.stage!r} says {claim} before `{self.node}` in {block}{source}\n"
                f"  but step {self.step} of the run is there with {self.state!r}"
            )


def first_contradiction(
    result: Result[F], run: Iterable[tuple[ClientNode, State]], holds: Callable[[F, State], object]
) -> Contradiction | None:
    """The first node of `run` whose fact is false, or None if `holds(fact, state)` throughout.

    `run` gives each node of `result.graph` as it is about to be executed, with the state then.
    It may leave nodes out. A backward analysis speaks of the future, so its states should too,
    and its run is read from the end. Either way, the fact before the one that is named held.
    """
    steps: Iterable[tuple[int, tuple[ClientNode, State]]] = enumerate(run)
    if not result._forward:
        steps = reversed(list(steps))
    previous = None
    for step, (node, state) in steps:
        number, index = result._places_of(node)[0]
        label = label_of(result.graph.all_blocks()[number])
        fact, reached = result.before(node), result.reaches(node)
        source = previous if result._forward else node
        if result._forward and isinstance(previous, Last) and label in previous.successors():
            edges = result.after(previous)
            if len(result._places_of(node)) == 1:
                reached = label in edges
                if reached and index == 0:  # which says more than the join of all the edges
                    fact = edges[label]
        if reached and (verdict := holds(fact, state)) is None:
            raise TypeError("holds() returned None: it must return whether the fact is true")
        if not (reached and verdict):
            claim = fact if reached else None
            return Contradiction(result, step, label, node, claim, reached, state, source)
        previous = node
    return None
