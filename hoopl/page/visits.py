"""A trace as plain data: the way to each fixpoint, one visit of a block at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hoopl.debugging.visits import PassTrace, Visit
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import AnyGraph, Graph, naming_labels
from hoopl.graphs.nodes import ClientNode
from hoopl.page.document import page
from hoopl.page.drawing import Drawing, draw
from hoopl.page.wording import Change, FactRows, Wording


class Stop(NamedTuple):
    """One visit."""

    box: int
    is_reached: bool
    facts: FactRows
    edges: list[tuple[str, FactRows]]
    """The name of each successor, with the fact on the way there."""
    made: list[Change]
    withdrawn: list[Change]
    refused: list[Change]
    kept: int
    """How many rewrites of the last visit to this block were made again."""


class Tour(NamedTuple):
    """One run of a pass."""

    name: str
    note: str
    is_forward: bool
    is_kept: bool
    drawing: Drawing
    stops: list[Stop]
    error: str


class View(NamedTuple):
    """One of the graphs from which the reader chooses."""

    name: str
    drawing: Drawing


class Section(NamedTuple):
    """Rewrites under a heading. Their tone is "good", or "bad" if they were withdrawn."""

    name: str
    tone: str
    changes: list[Change]


def tour_of(trace: PassTrace, wording: Wording, name: str) -> Tour:
    """The visits of one run of a pass, on a drawing of its input."""
    drawing, boxes = draw(trace.graph, trace.entries, wording)

    def stop(visit: Visit) -> Stop:
        edges = [(wording.name(to), wording.facts(fact, to)) for to, fact in visit.edges.items()]
        made, withdrawn, refused = (
            list(map(wording.change, each)) for each in (visit.made, visit.withdrawn, visit.refused)
        )
        facts, kept = wording.facts(visit.fact, visit.label), len(visit.rewrites) - len(made)
        return Stop(boxes[visit.label], visit.reached, facts, edges, made, withdrawn, refused, kept)

    notes = ["forward" if trace.forward else "backward"]
    if trace.rolled_back:
        notes.append("thrown away")
    error = ""
    if trace.error is not None:
        notes.append("raised")
        first = f"{type(trace.error).__name__}: {trace.error}"
        error = "\n".join([first, *getattr(trace.error, "__notes__", ())])
    stops = list(map(stop, trace.visits))
    return Tour(name, ", ".join(notes), trace.forward, not trace.rolled_back, drawing, stops, error)


def page_of_passes(
    passes: Sequence[PassTrace], title: str, show: Callable[[ClientNode], str]
) -> str:
    """The page of a `Trace`."""
    wording = Wording(show)
    tours, graphs, sections = [], [], []
    for number, trace in enumerate(passes, 1):
        name = ": ".join([*map(str, trace.scope), trace.stage])
        name = f"{number}. {name}" if len(passes) > 1 else name
        offers = (each for visit in trace.visits for each in (*visit.rewrites, *visit.refused))
        with naming_labels(trace.graph, *_replacements(offers)):
            tours.append(tour := tour_of(trace, wording, name))
            if (result := trace.result) is not None:
                graphs.append(View(name, draw(result.graph, trace.entries, wording, result)[0]))
                made = list(map(wording.change, result.rewrites))
                tone, outcome = ("good", "kept") if tour.is_kept else ("bad", "thrown away")
                sections.append(Section(f"{name}: {outcome}", tone, made))
            withdrawn = [change for stop in tour.stops for change in stop.withdrawn]
            sections.append(Section(f"{name}: withdrawn", "bad", withdrawn))
    stages = ", ".join(dict.fromkeys(trace.stage for trace in passes))
    data = {"tours": tours, "graphs": graphs, "rewrites": sections}
    return page(title or f"Trace of {stages or 'no pass'}", data, __package__, ["trace.js"])


def _replacements(rewrites: Iterable[Rewrite]) -> list[AnyGraph]:
    replacements: Iterable[object] = (rewrite.replacement for rewrite in rewrites)
    return [each for each in replacements if isinstance(each, Graph)]
