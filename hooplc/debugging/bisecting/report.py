"""What `hooplc.bisect` found, and how it prints."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from textwrap import indent
from typing import Any, Literal, NamedTuple

from hooplc.debugging.rewrites import DescribedRewrite, table_of

Verdict = Literal[
    "found",
    "nothing fails",
    "fails without rewrites",
    "flaky",
    "stated difference",
    "back end",
    "does not compile",
]

_HEADLINES = {
    "nothing fails": "Nothing fails, either as compiled or on the interpreter.",
    "fails without rewrites": "It already fails with fuel 0, so no rewrite is to blame.",
    "flaky": "The test is flaky: with the same rewrites it both passed and failed.",
    "stated difference": "No rewrite is to blame: the manual lists this difference from CPython.",
    "back end": "The back end is to blame: with every rewrite made, the interpreter is right "
    "and native code is not.",
    "does not compile": "The function does not compile, and no rewrite is to blame.",
}
_ENABLERS_SHOWN = 8
_CONTEXT = 6


class FalseFact(NamedTuple):
    """The first fact that a failing run contradicts. The facts that it was made from held."""

    analysis: str
    fact: str
    actual: str
    """What the run had instead."""
    node: str
    """The node whose transfer function made the fact."""
    function: str
    filename: str
    lineno: int
    source: str

    def __str__(self) -> str:
        rows = {
            "in": self.function,
            "at": f"{self.filename}:{self.lineno}",
            "source": self.source,
            "node": self.node,
            "it says": self.fact,
            "but": self.actual,
        }
        return table_of(f"to blame: the transfer function of the analysis '{self.analysis}'", rows)


class Report(NamedTuple):
    """The result of a search.

    If `verdict` is "found", the failure needs just `culprits` and `enablers`. An enabler only
    made another rewrite possible. Several culprits are wrong only together.
    """

    verdict: Verdict
    trials: int
    detail: str = ""
    """What went wrong."""
    culprits: Sequence[DescribedRewrite] = []
    enablers: Sequence[DescribedRewrite] = []
    before: str = ""
    """The graph after the culprits' stage, with only the enablers made."""
    after: str = ""
    """The same with the culprits too."""
    fuel: int | None = None
    """An amount that fails on the interpreter, where one less passes."""
    reproduction: str = ""
    false_fact: FalseFact | None = None
    """If there is one, the culprits may be right, and only misled."""

    def __str__(self) -> str:
        return "\n\n".join(filter(None, self._paragraphs()))

    def __repr__(self) -> str:
        blamed = ", ".join(f"{each.rule} at line {each.lineno}" for each in self.culprits)
        if false := self.false_fact:
            blamed += f", misled by {false.analysis} at line {false.lineno}"
        return f"<Report: {self.verdict} {blamed}".rstrip() + ">"

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _paragraphs(self) -> Iterator[str]:
        count = len(self.culprits)
        found = "one bad rewrite" if count == 1 else f"{count} rewrites, wrong only together,"
        found = "a false fact" if self.false_fact else found
        headline = _HEADLINES.get(self.verdict, f"Found {found} in {self.trials} trials.")
        yield f"{headline}\n{indent(self.detail, '  ')}".rstrip()
        yield str(self.false_fact or "")
        role = "misled by it" if self.false_fact else "culprit"
        yield from (each.table(f"{role}: {each.rule}") for each in self.culprits)
        if self.enablers:
            shown = self.enablers[:_ENABLERS_SHOWN]
            lines = [f"  {each.rule}, line {each.lineno}: {each.short_change}" for each in shown]
            if more := len(self.enablers) - len(shown):
                lines.append(f"  and {more} more")
            yield "\n".join(["enablers, which only made that possible:", *lines])
        if self.before and self.after:
            yield "\n".join(
                ["the graph before (-) and after (+):", *_diff(self.before, self.after)]
            )
        elif self.before:
            yield f"the graph before (the stage makes none after):\n{indent(self.before, '  ')}"
        if self.reproduction:
            passing = f" (fuel {self.fuel - 1} passes)" if self.fuel else ""
            yield f"to reproduce{passing}:\n  {self.reproduction}"


def _diff(before: str, after: str) -> Iterator[str]:
    """A new block renumbers the labels that follow it, which is no change."""
    old, new = before.splitlines(), after.splitlines()
    one, other = (re.sub(r"_\d+\b", "", text).splitlines() for text in (before, after))
    end = 0
    for group in SequenceMatcher(None, one, other, False).get_grouped_opcodes(_CONTEXT):
        if group[0][3] > end:
            yield "  ..."
        for tag, old_start, old_end, start, end in group:
            if tag != "equal":
                yield from (f"- {line}" for line in old[old_start:old_end])
            yield from (f"{' ' if tag == 'equal' else '+'} {line}" for line in new[start:end])
    if end < len(new):
        yield "  ..."
