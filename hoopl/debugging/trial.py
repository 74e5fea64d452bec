"""One run of a client's passes during a search, and the memory of all of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hoopl._phrases import counted, error_text
from hoopl.fuel.fuel import Fuel
from hoopl.fuel.rewrite import Identity


class Trial(NamedTuple):
    """How a run on some fuel went. It can be pickled, as can a `Fuel` not yet used.

    Make one with `Trial.of`. If the run died and took its fuel along, `Trial(failed=True)`
    will do, and the search works from its neighbours.
    """

    failed: bool
    detail: str = ""
    """How it failed, for the report."""
    made: tuple[Identity, ...] | None = None
    """Every rewrite made. Speculative ones count, since they may have changed the facts."""
    refused: tuple[Identity, ...] = ()
    amount: int = 0
    """Enough fuel to repeat it."""
    kept: frozenset[Identity] = frozenset()
    """Those of `made` that survived."""

    @staticmethod
    def of(fuel: Fuel, failed: bool, detail: str = "") -> Trial:
        """The trial that used `fuel`."""
        made = {offer.identity: None for offer in fuel._offers if offer._granted}
        refused = {offer.identity: None for offer in fuel._offers if not offer._granted}
        amount = len(made) if fuel._interrupted else fuel.spent
        kept = frozenset(rewrite.identity for rewrite in fuel.rewrites)
        return Trial(bool(failed), detail, tuple(made), tuple(refused), amount, kept)

    @property
    def offered(self) -> frozenset[Identity]:
        """Every rewrite that a rule proposed."""
        return frozenset(self.made or ()).union(self.refused)


class Trials:
    """Runs trials and counts them. It does not run one whose course is already known."""

    def __init__(
        self, trial: Callable[[Fuel], Trial], progress: Callable[[str], object] | None
    ) -> None:
        self._trial, self._progress = trial, progress
        self._known: list[tuple[frozenset[Identity], frozenset[Identity] | None, Trial]] = []
        self.count = 0

    def run(self, amount: int | None = None, only: frozenset[Identity] | None = None) -> Trial:
        """A new trial, whatever is known."""
        fuel = Fuel(amount, only=only)
        try:
            trial = self._trial(fuel)
        except Exception as error:
            detail = error_text(error)
            trial = Trial.of(fuel, True, detail) if fuel._offers else Trial(True, detail)
        if not isinstance(trial, Trial) or (not trial.failed and trial.made is None):
            raise TypeError(f"a trial must return Trial.of(fuel, failed), not {trial!r}")
        self.count += 1
        if only is not None:
            self._known.append((only, None if trial.made is None else trial.offered, trial))
        if self._progress is not None:
            allowed = "unlimited fuel" if amount is None else f"fuel {amount}"
            allowed = counted(len(only), "chosen rewrite") if only else allowed
            verb = "fails" if trial.failed else "passes"
            self._progress(f"trial {self.count}: {allowed}: {verb}")
        return trial

    def allowing(self, identities: Iterable[Identity]) -> Trial:
        """The trial with only these rewrites.

        Passes are deterministic, so two sets that agree on every rewrite offered in one of
        their runs lead to the same run.
        """
        only = frozenset(identities)
        for earlier, offered, trial in reversed(self._known):
            if only == earlier or (offered is not None and offered.isdisjoint(only ^ earlier)):
                return trial
        return self.run(only=only)

    def fail(self, identities: Iterable[Identity]) -> bool:
        """Whether the trial with only these rewrites fails."""
        return self.allowing(identities).failed
