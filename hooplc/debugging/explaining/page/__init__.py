"""An explanation as one HTML page.

All that comes from the user's program travels as JSON, and the scripts put it on the page only
as text. The page's policy allows no request and no script but its own.
"""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from cfg.printer import label_names
from hooplc.debugging.explaining.checks import checks_of
from hooplc.debugging.explaining.drawings import draw
from hooplc.debugging.explaining.listings import listings_of
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.solutions import solved
from hooplc.debugging.explaining.sources import sources_of
from hooplc.debugging.explaining.summary import joins_of, summary_of
from hooplc.debugging.explaining.visits import change_of, tours_of

_SCRIPTS = ("common.js", "stages.js", "graph.js", "fixpoint.js", "tables.js", "main.js")


def page_of(recording: Recording) -> str:
    folder = files(__name__)
    script = "\n".join(folder.joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(_plain(_data_of(recording)), separators=(",", ":"))
    return Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(summary_of(recording).title).encode(errors="replace").decode(),
        style=folder.joinpath("page.css").read_text("utf-8"),
        data=data.replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _data_of(recording: Recording) -> dict[str, Any]:
    places, joins = Places(), joins_of(recording)
    graphs, tours, rewrites = [], [], []
    for signature, steps in recording.steps.items():
        prefix = f"{signature}: " if len(recording.steps) > 1 else ""
        for before, step in zip([None, *steps], steps, strict=False):
            shown, solution = solved(step)
            if before is None or solution or str(step.graph) != str(before.graph):
                drawing = draw(shown.graph, places, solution, joins.get(signature, ()))
                graphs.append({"name": prefix + step.name, "drawing": drawing})
            names = label_names((before or step).graph)
            rewrites += [
                {"stage": prefix + step.name, "change": change_of(rewrite, places, names)}
                for rewrite in step.rewrites
            ]
        tours += [tour._replace(name=prefix + tour.name) for tour in tours_of(steps, places)]
    checks = [] if recording.result is None else checks_of(recording)
    return {
        "summary": summary_of(recording),
        "joins": [str(join) for each in joins.values() for join in each],
        "sources": sources_of(recording, places),
        "listings": listings_of(recording, places),
        "graphs": graphs,
        "tours": tours,
        "rewrites": rewrites,
        "checks": [
            {**check._asdict(), "keys": places.key(check.filename, check.lineno)}
            for check in checks
        ],
        "times": [(name, round(s * 1000, 2)) for name, s in recording.seconds.items()],
    }


def _plain(value: Any) -> Any:
    """Named tuples keep their names."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, (list, tuple)) else value
