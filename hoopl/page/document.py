"""Data and scripts as one HTML file.

All that comes from the user's program travels as JSON, and the scripts put it on the page only
as text. The page's policy allows no request and no script but its own.
"""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

_SHARED = ("page.css", "common.js", "graph.js", "fixpoint.js", "frame.js")

_FRAME = (
    '<div style="resize:vertical;overflow:hidden;height:640px;border:1px solid #8884">'
    '<iframe title="{}" sandbox="allow-scripts" style="width:100%;height:100%;border:0" '
    'srcdoc="{}"></iframe></div>'
)


def page(title: str, data: Mapping[str, object], package: str, assets: Sequence[str]) -> str:
    """The page that runs the shared scripts and styles on `data`, and then those of `package`."""
    ours = files(__package__)
    paths = [*map(ours.joinpath, _SHARED), *map(files(package).joinpath, assets)]
    script, style = (
        "\n".join(path.read_text("utf-8") for path in paths if path.name.endswith(suffix))
        for suffix in (".js", ".css")
    )
    return Template(ours.joinpath("page.html").read_text("utf-8")).substitute(
        title=_escaped(title),
        style=style,
        data=json.dumps(_plain(data), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def framed(title: str, html: str) -> str:
    """A page for a notebook, in a frame, so that it shares no style, script or name with that."""
    return _FRAME.format(_escaped(title), escape(html))


def _escaped(text: str) -> str:
    return escape(text).encode(errors="replace").decode()


def _plain(value: object) -> object:
    """Named tuples keep their names."""
    if type(value) is str:
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
