"""The visits by which one run of a pass reached its fixpoint."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hoopl.fuel.rewrite import Rewrite, Run
from hoopl.graphs.graph import AnyGraph, naming_labels
from hoopl.graphs.nodes import ClientNode, Label
from hoopl.passes.result import Result
from hoopl.solver.attempt import Observer, Tape


class Visit(NamedTuple):
    """One visit to a block of the input. Work inside its replacements is part of that visit."""

    label: Label | None
    """None stands for an open entry block."""
    reached: bool
    """False if the block has become unreachable, and all that it said is taken back."""
    fact: Any
    """The fact at the start of the block."""
    edges: Mapping[Label, Any]
    """The fact on each jump out of the block: given going forward, read going backward."""
    nodes: tuple[ClientNode, ...]
    """What the block became. It may be several blocks."""
    rewrites: tuple[Rewrite, ...]
    """All the rewrites of this visit."""
    made: tuple[Rewrite, ...]
    """Those that the block's previous visit had not made."""
    withdrawn: tuple[Rewrite, ...]
    """The previous visit's rewrites that this one did not make again."""
    refused: tuple[Rewrite, ...]
    """Those for which there was no fuel."""


class PassTrace(Observer):
    """One run of a pass. If fuel ran short, these are the visits made under the limit."""

    def __init__(self, run: Run, forward: bool, entries: Sequence[Label] = ()) -> None:
        self.stage = run.stage
        self.scope = run.scope
        self.forward = forward
        self.graph: AnyGraph = run.graph
        """The input."""
        self.entries = entries
        """The labels from which the pass started."""
        self.visits: list[Visit] = []
        self.result: Result[Any] | None = None
        self.error: Exception | None = None
        """What the pass raised, if it has no result."""
        self.rolled_back = False
        """Whether the client threw the result away by `Fuel.rollback`."""
        self._latest: dict[Label | None, Visit] = {}

    def _visited(
        self, label: Label | None, fact: object, edges: Mapping[Label, object], tape: Tape
    ) -> None:
        offers = [item for item in tape if isinstance(item, Rewrite)]
        nodes = tuple(item for item in tape if not isinstance(item, Rewrite))
        now = tuple(offer for offer in offers if offer._granted)
        refused = tuple(offer for offer in offers if not offer._granted)
        before = self._latest[label].rewrites if label in self._latest else ()
        made, withdrawn = _not_among(now, before), _not_among(before, now)
        self._add(Visit(label, True, fact, edges, nodes, now, made, withdrawn, refused))

    def _abandoned(self, label: Label | None) -> None:
        self._add(Visit(label, False, None, {}, (), (), (), self._latest[label].rewrites, ()))

    def _add(self, visit: Visit) -> None:
        self.visits.append(visit)
        self._latest[visit.label] = visit

    def _start_over(self) -> None:
        self.visits.clear()
        self._latest.clear()

    def _finish(self, result: Result[Any]) -> None:
        """Keep the result, and withdraw what it lacks: going backward, code is dropped last."""
        self.result = result
        survivors = set(result.rewrites)
        for label, visit in list(self._latest.items()):
            if visit.reached and label is not None and label not in result.facts:
                self._abandoned(label)
            elif lost := tuple(rewrite for rewrite in visit.rewrites if rewrite not in survivors):
                kept = tuple(rewrite for rewrite in visit.rewrites if rewrite in survivors)
                self._add(visit._replace(rewrites=kept, made=(), withdrawn=lost))

    def __str__(self) -> str:
        direction = "forward" if self.forward else "backward"
        lines = [f"{self.stage} ({direction}{', rolled back' if self.rolled_back else ''})"]
        replacements = [made.replacement for visit in self.visits for made in visit.rewrites]
        with naming_labels(self.graph, *replacements):
            for visit in self.visits:
                block = "entry" if visit.label is None else repr(visit.label)
                lines.append(f"  {block}: {visit.fact if visit.reached else 'unreachable'}")
                lines += [
                    f"    - {rewrite.rule}: {rewrite.change()}" for rewrite in visit.withdrawn
                ]
                lines += [f"    + {rewrite.rule}: {rewrite.change()}" for rewrite in visit.made]
                lines += [f"    no fuel for {rewrite.rule}" for rewrite in visit.refused]
        if self.error is not None:
            lines.append(f"  raised {self.error!r}")
        return "\n".join(lines)


def _not_among(rewrites: tuple[Rewrite, ...], others: tuple[Rewrite, ...]) -> tuple[Rewrite, ...]:
    """The rewrites that `others` lack. Folding to 1 and to 2 differ, under one identity."""
    known = {other.identity: other for other in others}
    return tuple(
        rewrite
        for rewrite in rewrites
        if (twin := known.get(rewrite.identity)) is None or _outline(twin) != _outline(rewrite)
    )


def _outline(rewrite: Rewrite) -> str:
    """The replacement as text, in which the fresh labels of two visits look alike."""
    return str(rewrite.replacement)
