"""An explanation as one HTML page: that of a trace, with the source and more tabs."""

from hoopl.page.document import page
from hoopl.page.drawing import Drawing, draw
from hoopl.page.visits import GraphView, Section, view_of_pass
from hooplc.debugging.explaining.code.listings import listings_of
from hooplc.debugging.explaining.findings.finding import tally
from hooplc.debugging.explaining.page.wording import FunctionWording
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.solutions import faults_of, joins_of, solved
from hooplc.debugging.explaining.sources import sources_of
from hooplc.debugging.explaining.study import Study

_ASSETS = "explain.css", "lines.js", "stages.js", "tables.js", "main.js"


def page_of(study: Study) -> str:
    """The page of a compilation."""
    recording = study.recording
    places = Places(function.span for function in recording.translated)
    joins, summary = joins_of(recording), recording.summary()
    faults = faults_of(recording.error)
    graphs, passes, sections = [], [], []
    for signature, steps in recording.steps.items():
        prefix = f"{signature}: " if len(recording.steps) > 1 else ""
        for before, step in zip([None, *steps], steps, strict=False):
            shown, solution = solved(step)
            name, function = prefix + step.name, shown.graph
            if before is None or solution or str(step.graph) != str(before.graph):
                failed, copies = joins.get(signature, ()), study.origins.copies_in(function)
                wording = FunctionWording(function, places, solution, failed, copies, faults)
                drawing = draw(function.graph, [function.entry], wording)[0]
                graphs.append(GraphView(name, _with_stand_ins(drawing, places)))
            if step.rewrites:
                wording = FunctionWording((before or step).graph, places)
                sections.append(Section(name, "good", list(map(wording.change, step.rewrites))))
            for trace in step.passes:
                # A stage may run a pass on a piece of the graph, which is no function.
                if trace.visits and function.entry in trace.graph.blocks:
                    wording = FunctionWording(function.with_graph(trace.graph), places)
                    passes.append(view_of_pass(trace, wording, prefix + trace.stage))
    data = {
        "summary": summary,
        "joins": [str(join) for each in joins.values() for join in each],
        "is_typed": recording.result is not None,
        "tally": tally(study.findings),
        "sources": sources_of(study, places),
        "listings": listings_of(study, places),
        "graphs": graphs,
        "passes": passes,
        "rewrites": sections,
        "checks": [
            {**check._asdict(), "keys": places.keys(span)} for check, span, *_ in study.sites
        ],
        "times": [(name, round(s * 1000, 2)) for name, s in recording.seconds.items()],
    }
    return page(summary.title, data, __name__, _ASSETS)


def _with_stand_ins(drawing: Drawing, places: Places) -> Drawing:
    rows = [(row.text, row.keys) for box in drawing.boxes for row in box.rows]
    keys = iter(places.completed(rows))
    boxes = [
        box._replace(rows=[row._replace(keys=next(keys)) for row in box.rows])
        for box in drawing.boxes
    ]
    return drawing._replace(boxes=boxes)
