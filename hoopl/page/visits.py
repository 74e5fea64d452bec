"""A trace as plain data: the way to each fixpoint, one visit of a block at a time."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hoopl._phrases import error_text
from hoopl.debugging.visits import PassTrace, Visit
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import AnyGraph, Graph, naming_labels
from hoopl.graphs.nodes import ClientNode
from hoopl.page.document import page
from hoopl.page.drawing import Drawing, draw
from hoopl.page.wording import Change, FactRows, Wording


class VisitView(NamedTuple):
    """One visit to a block, as the page shows it."""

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


class PassView(NamedTuple):
    """One run of a pass, as the page shows it."""

    name: str
    note: str
    is_forward: bool
    is_kept: bool
    drawing: Drawing
    visits: list[VisitView]
    error: str


class GraphView(NamedTuple):
    """One of the graphs from which the reader chooses."""

    name: str
    drawing: Drawing


class Section(NamedTuple):
    """Rewrites under a heading. Their tone is "good", or "bad" if they were withdrawn."""

    name: str
    tone: str
    changes: list[Change]


def view_of_pass(trace: PassTrace, wording: Wording, name: str) -> PassView:
    """The visits of one run of a pass, on a drawing of its input."""
    drawing, boxes = draw(trace.graph, trace.entries, wording)

    def shown(visit: Visit) -> VisitView:
        edges = [(wording.name(to), wording.facts(fact, to)) for to, fact in visit.edges.items()]
        groups = visit.made, visit.withdrawn, visit.refused
        made, withdrawn, refused = (list(map(wording.change, each)) for each in groups)
        box, facts = boxes[visit.label], wording.facts(visit.fact, visit.label)
        kept = len(visit.rewrites) - len(made)
        return VisitView(box, visit.reached, facts, edges, made, withdrawn, refused, kept)

    notes = ["forward" if trace.forward else "backward"]
    if trace.rolled_back:
        notes.append("thrown away")
    if trace.error is not None:
        notes.append("raised")
    error = "" if trace.error is None else error_text(trace.error)
    visits, note = list(map(shown, trace.visits)), ", ".join(notes)
    return PassView(name, note, trace.forward, not trace.rolled_back, drawing, visits, error)


def page_of_passes(
    passes: Sequence[PassTrace], title: str, show: Callable[[ClientNode], str]
) -> str:
    """The page of a `Trace`."""
    wording = Wording(show)
    views, graphs, sections = [], [], []
    for number, trace in enumerate(passes, 1):
        name = ": ".join([*map(str, trace.scope), trace.stage])
        name = f"{number}. {name}" if len(passes) > 1 else name
        offers = (each for visit in trace.visits for each in (*visit.rewrites, *visit.refused))
        with naming_labels(trace.graph, *_replacements(offers)):
            views.append(view := view_of_pass(trace, wording, name))
            if (result := trace.result) is not None:
                drawing, _ = draw(result.graph, trace.entries, wording, result)
                graphs.append(GraphView(name, drawing))
                made = list(map(wording.change, result.rewrites))
                tone, outcome = ("good", "kept") if view.is_kept else ("bad", "thrown away")
                sections.append(Section(f"{name}: {outcome}", tone, made))
            withdrawn = [change for shown in view.visits for change in shown.withdrawn]
            sections.append(Section(f"{name}: withdrawn", "bad", withdrawn))
    stages = ", ".join(dict.fromkeys(trace.stage for trace in passes))
    data = {"passes": views, "graphs": graphs, "rewrites": sections}
    return page(title or f"Trace of {stages or 'no pass'}", data, __package__, ["trace.js"])


def _replacements(rewrites: Iterable[Rewrite]) -> list[AnyGraph]:
    replacements: Iterable[object] = (rewrite.replacement for rewrite in rewrites)
    return [each for each in replacements if isinstance(each, Graph)]
