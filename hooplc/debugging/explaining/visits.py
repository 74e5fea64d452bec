"""The way to a fixpoint, one visit of a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cfg import FunctionGraph
from cfg.printer import label_names
from hoopl import Label, PassTrace, Rewrite
from hooplc.debugging.describing import reason_for, sides_of, span_of
from hooplc.debugging.explaining.drawings import Drawing, draw
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.recording import Step
from hooplc.debugging.explaining.solutions import facts_at, live_in

_MOST_NODES_SHOWN = 12


class Change(NamedTuple):
    """A rewrite, as text."""

    rule: str
    lineno: int
    keys: str
    before: str
    after: list[str]
    reason: str


class Stop(NamedTuple):
    """One visit."""

    box: int
    is_reached: bool
    facts: list[tuple[str, str]]
    made: list[Change]
    withdrawn: list[Change]
    refused: list[Change]
    kept: int
    """How many rewrites of the last visit to this block were made again."""


class Tour(NamedTuple):
    """One run of a pass."""

    name: str
    note: str
    drawing: Drawing
    stops: list[Stop]


def change_of(rewrite: Rewrite, places: Places, names: Mapping[Label, str]) -> Change:
    before, after = sides_of(rewrite, names)
    if len(after) > _MOST_NODES_SHOWN:
        after[_MOST_NODES_SHOWN:] = [f"and {len(after) - _MOST_NODES_SHOWN} more nodes"]
    span = span_of(rewrite.node)
    return Change(rewrite.rule, span.lineno, places.keys(span), before, after, reason_for(rewrite))


def tours_of(steps: Sequence[Step], places: Places) -> Iterator[Tour]:
    for step in steps:
        for trace in step.passes:
            # A stage may run a pass on a piece of the graph, which has no entry to draw from.
            if trace.visits and step.graph.entry in trace.graph.blocks:
                yield _tour(trace, step.graph.with_graph(trace.graph), places)


def _tour(trace: PassTrace, function: FunctionGraph, places: Places) -> Tour:
    names, live = label_names(function), live_in(function)
    boxes: dict[Any, int] = {label: number for number, label in enumerate(names)}

    def changes(rewrites: Sequence[Rewrite]) -> list[Change]:
        return [change_of(rewrite, places, names) for rewrite in rewrites]

    stops = [
        Stop(
            boxes[visit.label],
            visit.reached,
            facts_at(visit.fact, live.get(visit.label)) if visit.label else [],
            changes(visit.made),
            changes(visit.withdrawn),
            changes(visit.refused),
            len(visit.rewrites) - len(visit.made),
        )
        for visit in trace.visits
        if visit.label in boxes
    ]
    notes = ["forward" if trace.forward else "backward"]
    notes += ["thrown away"] * trace.rolled_back + ["raised"] * (trace.error is not None)
    return Tour(trace.stage, ", ".join(notes), draw(function, places), stops)
