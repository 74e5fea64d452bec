"""An explanation as one HTML page: that of a trace, with the source and more tabs."""

from hoopl.page.document import page
from hoopl.page.drawing import draw
from hoopl.page.visits import Section, View, tour_of
from hooplc.debugging.explaining.checks import checks_of
from hooplc.debugging.explaining.listings import listings_of
from hooplc.debugging.explaining.page.wording import FunctionWording
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.solutions import joins_of, solved
from hooplc.debugging.explaining.sources import Places, sources_of


def page_of(recording: Recording) -> str:
    """The page of a compilation."""
    places, joins, summary = Places(), joins_of(recording), recording.summary()
    graphs, tours, sections = [], [], []
    for signature, steps in recording.steps.items():
        prefix = f"{signature}: " if len(recording.steps) > 1 else ""
        for before, step in zip([None, *steps], steps, strict=False):
            shown, solution = solved(step)
            name, function = prefix + step.name, shown.graph
            if before is None or solution or str(step.graph) != str(before.graph):
                wording = FunctionWording(function, places, solution, joins.get(signature, ()))
                graphs.append(View(name, draw(function.graph, [function.entry], wording)[0]))
            if step.rewrites:
                wording = FunctionWording((before or step).graph, places)
                sections.append(Section(name, "good", list(map(wording.change, step.rewrites))))
            for trace in step.passes:
                # A stage may run a pass on a piece of the graph, which is no function.
                if trace.visits and function.entry in trace.graph.blocks:
                    wording = FunctionWording(function.with_graph(trace.graph), places)
                    tours.append(tour_of(trace, wording, prefix + trace.stage))
    checks = [] if recording.result is None else checks_of(recording)
    data = {
        "summary": summary,
        "joins": [str(join) for each in joins.values() for join in each],
        "sources": sources_of(recording, places),
        "listings": listings_of(recording, places),
        "graphs": graphs,
        "tours": tours,
        "rewrites": sections,
        "checks": [
            {**check._asdict(), "keys": places.key(check.filename, check.lineno)}
            for check in checks
        ],
        "times": [(name, round(s * 1000, 2)) for name, s in recording.seconds.items()],
    }
    return page(summary.title, data, __name__, ["explain.css", "stages.js", "tables.js", "main.js"])
