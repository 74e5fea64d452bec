"""A record of every visit that led to a fixpoint: `Fuel(trace=Trace())`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from hoopl.debugging.visits import PassTrace
from hoopl.fuel.rewrite import Run
from hoopl.graphs.nodes import ClientNode, Label


class Trace:
    """Every run of a pass on the `Fuel` that was given this trace, in `passes`.

    It prints as text, and shows as a page in a notebook. `title` heads the page, and `show` gives
    the text of a node there.
    """

    def __init__(self, *, title: str = "", show: Callable[[ClientNode], str] = str) -> None:
        self.passes: list[PassTrace] = []
        self.title, self.show = title, show

    @property
    def html(self) -> str:
        """One page that needs nothing else, of the passes so far."""
        from hoopl.page.visits import page_of_passes

        return page_of_passes(self.passes, self.title, self.show)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        html = self.html  # first, so that a failure leaves an older file as it was
        with open(path, "w", encoding="utf-8") as file:
            file.write(html)

    def _begin(self, run: Run, forward: bool, entries: Sequence[Label]) -> PassTrace:
        self.passes.append(PassTrace(run, forward, entries))
        return self.passes[-1]

    def _repr_html_(self) -> str:
        from hoopl.page.document import framed

        return framed(self.title or "Trace", self.html)

    def __str__(self) -> str:
        return "\n".join(map(str, self.passes))
