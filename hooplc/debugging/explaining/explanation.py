"""`explain`, and what it gives."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from hooplc.debugging.explaining.checks import RunTimeCheck, checks_of
from hooplc.debugging.explaining.page import page_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.text import text_of
from hooplc.debugging.subjects import subject_of
from hooplc.dispatch.threads import exclusively

_FRAME = (
    '<div style="resize:vertical;overflow:hidden;height:640px;border:1px solid #8884">'
    '<iframe title="{}" sandbox="allow-scripts" style="width:100%;height:100%;border:0" '
    'srcdoc="{}"></iframe></div>'
)


def explain(
    function: Callable[..., Any], arguments: Sequence[Any], **options: Any
) -> "Explanation":
    """Compile `function`, without running it, and keep all that the compiler did.

    Each argument is a sample value or a type. `options` are those of `jit`, over the function's
    own if it is decorated. A function that does not compile is explained too.
    """
    subject = subject_of("explain", function, arguments, options)
    return Explanation(exclusively(lambda: Recording(subject)))


class Explanation:
    """It prints as text, and shows as a page in a notebook."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.error = recording.error
        """Why the function did not compile, or None."""
        self.seconds = dict(recording.seconds)
        """The time of each stage, by its name."""

    @property
    def checks(self) -> list[RunTimeCheck]:
        """The run-time checks that remain."""
        return [check for check in checks_of(self._recording) if check.status != "removed"]

    @cached_property
    def html(self) -> str:
        """One page that needs nothing else."""
        return exclusively(lambda: page_of(self._recording))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def __str__(self) -> str:
        return text_of(self._recording)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        """In a frame, it shares no style, script or name with the notebook or another page."""
        title = f"How {self._recording.function.__name__} was compiled"
        return _FRAME.format(escape(title), escape(self.html))
