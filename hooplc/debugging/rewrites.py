"""A rewrite as text, which can leave the process that made it. `bisect` and `prove` report them."""

from typing import Self

from attrs import frozen

from cfg import Span
from cfg.diagnostics import source_line
from cfg.ir.spans import NOWHERE
from hoopl import Identity, Rewrite
from hooplc.debugging.describing import change_of, reason_for, span_of


@frozen
class DescribedRewrite:
    """One rewrite, with its place in the source."""

    rule: str
    stage: str
    function: str
    """With the types that it was compiled for."""
    filename: str
    lineno: int
    source: str
    change: str
    fact: str
    """What the rule was told about the variables of the node."""

    @classmethod
    def of(cls, rewrite: Rewrite | Identity) -> Self:
        """A rewrite. Of one that kills the compiler, only the identity is known."""
        if isinstance(rewrite, Rewrite):
            identity, rule, span = rewrite.identity, rewrite.rule, span_of(rewrite.node)
            change, fact = change_of(rewrite), reason_for(rewrite)
        else:
            identity, rule, change, fact = rewrite, rewrite.rule.partition("#")[0], "", ""
            span = origin if isinstance(origin := rewrite.position.origin, Span) else NOWHERE
        function, source = ": ".join(map(str, identity.scope)), source_line(span).strip()
        return cls(rule, identity.stage, function, span.filename, span.lineno, source, change, fact)

    @property
    def short_change(self) -> str:
        """As much of the change as suits one row."""
        return self.change if len(self.change) <= 160 else f"{self.change[:157]}..."

    def table(self, heading: str, **more: str) -> str:
        """A heading over a row for each field, and for each of `more`."""
        rows = {
            "pass": f"{self.stage}, on {self.function}",
            "at": f"{self.filename}:{self.lineno}",
            "source": self.source,
            "rewrite": self.short_change,
            "fact": self.fact,
        }
        return table_of(heading, rows | more)


def table_of(heading: str, rows: dict[str, str]) -> str:
    """A heading over the rows that have some text, each with its name."""
    return "\n".join([heading, *(f"  {name:<8} {text}" for name, text in rows.items() if text)])
