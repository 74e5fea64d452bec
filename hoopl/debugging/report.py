"""What a search for a bad rewrite found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, Literal, TypeVar

from hoopl.fuel.fuel import Fuel
from hoopl.fuel.rewrite import Identity, Rewrite

R = TypeVar("R", Rewrite, Identity)

Verdict = Literal["found", "nothing fails", "fails without rewrites", "flaky"]

_EXPLANATIONS = {
    "nothing fails": "Nothing fails: the test passes with every rewrite made.",
    "fails without rewrites": "The test already fails with fuel 0, so no rewrite is to blame.",
    "flaky": "The test is flaky, or the passes do not repeat: the same rewrites passed and failed.",
}
_ENABLERS_SHOWN = 10


class Bisection(Generic[R]):
    """If `verdict` is "found", the test fails with just `culprits` and `enablers` made.

    It passes without any one of them. An enabler only made another rewrite possible. Two
    culprits are wrong only together.
    """

    def __init__(
        self,
        verdict: Verdict,
        trials: int,
        detail: str = "",
        amount: int | None = None,
        culprits: Sequence[R] = (),
        enablers: Sequence[R] = (),
    ) -> None:
        self.verdict: Verdict = verdict
        self.trials = trials
        """How many times the passes were run."""
        self.detail = detail
        """How the last failing trial failed, if it said."""
        self.amount = amount
        """An amount of fuel that fails, where one less passes."""
        self.culprits: list[R] = list(culprits)
        self.enablers: list[R] = list(enablers)

    @property
    def identities(self) -> list[Identity]:
        """Those of the enablers and the culprits."""
        return [_identity(rewrite) for rewrite in (*self.enablers, *self.culprits)]

    def fuel(self) -> Fuel:
        """New fuel that reproduces the failure with the fewest rewrites."""
        return Fuel(only=self.identities)

    def __str__(self) -> str:
        if self.verdict != "found":
            return "\n".join(filter(None, [_EXPLANATIONS[self.verdict], self.detail]))
        count = len(self.culprits)
        found = (
            "One bad rewrite" if count == 1 else f"{count} rewrites that are wrong only together"
        )
        lines: list[str] = [f"{found}, found in {self.trials} trials. Fuel {self.amount} fails."]
        for culprit in self.culprits:
            lines += _describe("culprit", culprit)
        for enabler in self.enablers[:_ENABLERS_SHOWN]:
            lines += _describe("enabler", enabler)
        if len(self.enablers) > _ENABLERS_SHOWN:
            lines.append(f"and {len(self.enablers) - _ENABLERS_SHOWN} more enablers")
        return "\n".join(filter(None, [*lines, self.detail]))

    def __repr__(self) -> str:
        rules = "".join(f" {culprit.rule}" for culprit in self.culprits)
        return f"<Bisection: {self.verdict}{rules}>"


def _identity(rewrite: Rewrite | Identity) -> Identity:
    return rewrite.identity if isinstance(rewrite, Rewrite) else rewrite


def _describe(role: str, rewrite: Rewrite | Identity) -> list[str]:
    if not isinstance(rewrite, Rewrite):
        return [f"{role}: {rewrite}"]
    return [f"{role}: {rewrite.identity}", f"  {rewrite.change()}", f"  given {rewrite.fact}"]
