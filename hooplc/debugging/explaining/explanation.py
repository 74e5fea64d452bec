"""`explain`, and what it gives."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from hoopl.page.document import framed
from hooplc.debugging.explaining.findings.checks import RunTimeCheck
from hooplc.debugging.explaining.page import page_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.study import Study
from hooplc.debugging.explaining.text import brief_text_of, text_of
from hooplc.debugging.subjects import subject_of
from hooplc.dispatch.threads import exclusively


def explain(
    function: Callable[..., object], arguments: Sequence[object], **options: object
) -> "Explanation":
    """Compile `function`, without running it, and keep all that the compiler did.

    Each argument is a sample value or a type. `options` are those of `jit`, over the function's
    own if it is decorated. A function that does not compile is explained too.
    """
    subject = subject_of("explain", function, arguments, options)
    return Explanation(exclusively(lambda: Recording(subject)))


class Explanation:
    """All that the compiler did to a function. It prints as text, and shows as a page."""

    def __init__(self, recording: Recording) -> None:
        self._study = Study(recording)
        self.error = recording.error
        """Why the function did not compile, or None."""
        self.seconds = dict(recording.seconds)
        """The time of each stage, by its name."""

    @property
    def checks(self) -> list[RunTimeCheck]:
        """The run-time checks that remain."""
        sites = exclusively(lambda: self._study.sites)
        return [site.check for site in sites if site.check.status != "removed"]

    @property
    def brief(self) -> str:
        """The start of the text: the source, with what each line costs."""
        return exclusively(lambda: brief_text_of(self._study))

    @cached_property
    def html(self) -> str:
        """One page that needs nothing else."""
        return exclusively(lambda: page_of(self._study))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def __str__(self) -> str:
        return exclusively(lambda: text_of(self._study))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return framed(f"How {self._study.recording.function.__name__} was compiled", self.html)
