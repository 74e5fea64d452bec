"""The search for the rewrites that make a test fail.

A binary search of the fuel finds an amount at which the failure appears. That alone does not
name the culprit: the last rewrite may only expose an earlier one, and the rewrites under one
amount need not be a prefix of those under the next. So the search goes on by identity.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from hoopl.debugging.shrinking import culprits_among, shrink
from hoopl.debugging.trial import Trial, Trials
from hoopl.fuel.fuel import Fuel
from hoopl.fuel.rewrite import Identity, Rewrite

T = TypeVar("T")
R = TypeVar("R", Rewrite, Identity)

Verdict = Literal["found", "nothing fails", "fails without rewrites", "flaky"]

_EXPLANATIONS = {
    "nothing fails": "Nothing fails: the test passes with every rewrite made.",
    "fails without rewrites": "The test already fails with fuel 0, so no rewrite is to blame.",
    "flaky": "The test is flaky, or the passes do not repeat: the same rewrites passed and failed.",
}
_ENABLERS_SHOWN = 10

# The answer is tried again to unmask a flaky test: once always, and more if the search was short.
MOST_REPEATS = 4
TRIALS_TO_AIM_FOR = 24


@dataclass(eq=False)
class Bisection(Generic[R]):
    """What a search for a bad rewrite found.

    If `verdict` is "found", the test fails with just `culprits` and `enablers` made, and passes
    without any one of them. An enabler only made another rewrite possible. Two culprits are wrong
    only together.
    """

    verdict: Verdict
    trials: int
    """How many times the passes were run."""
    detail: str = ""
    """How the last failing trial failed, if it said."""
    amount: int | None = None
    """An amount of fuel that fails, where one less passes."""
    culprits: Sequence[R] = ()
    enablers: Sequence[R] = ()

    def __post_init__(self) -> None:
        self.culprits, self.enablers = list(self.culprits), list(self.enablers)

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
        several = f"{count} rewrites that are wrong only together"
        found = "One bad rewrite" if count == 1 else several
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


def bisect(
    run: Callable[[Fuel], T],
    test: Callable[[T], object],
    *,
    progress: Callable[[str], object] | None = None,
) -> Bisection[Rewrite]:
    """Find the rewrites to blame when `test(run(fuel))` is false or raises.

    `run` must pass `fuel` to each of its passes. `progress` gets a line for each trial.
    """
    records: dict[Identity, Rewrite] = {}
    gave_no_answer = False

    def trial(fuel: Fuel) -> Trial:
        nonlocal gave_no_answer
        passed: object = False
        try:
            passed = test(run(fuel))
            gave_no_answer |= passed is None
        finally:
            if not passed:
                records.update((made.identity, made) for made in fuel._offers if made._granted)
        return Trial.of(fuel, failed=not passed)

    found = bisect_trials(trial, progress=progress)
    if gave_no_answer:
        raise TypeError("the test returned None: it must return whether the result is right")
    details = [found.detail]
    if found.verdict == "fails without rewrites" and not records:
        details.append("No rewrite drew on the fuel. Does `run` give it to each pass?")
    return Bisection(
        found.verdict,
        found.trials,
        "\n".join(filter(None, details)),
        found.amount,
        [records[identity] for identity in found.culprits],
        [records[identity] for identity in found.enablers],
    )


def bisect_trials(
    trial: Callable[[Fuel], Trial], *, progress: Callable[[str], object] | None = None
) -> Bisection[Identity]:
    """As `bisect`, when `trial(fuel)` runs the passes and the test, perhaps in another process.

    It returns `Trial.of(fuel, failed)`, made wherever the fuel was used. Raising is failing.
    """
    trials = Trials(trial, progress)
    unlimited = trials.run()
    if not unlimited.failed:
        steady = not any(trials.run().failed for _ in range(MOST_REPEATS))
        return Bisection("nothing fails" if steady else "flaky", trials.count)
    bare = trials.run(0, frozenset())
    if bare.failed:
        steady = all(trials.run(0, frozenset()).failed for _ in range(MOST_REPEATS))
        return Bisection("fails without rewrites" if steady else "flaky", trials.count, bare.detail)

    boundary = _search_amounts(trials, bare, unlimited)
    if boundary is None:
        return Bisection("flaky", trials.count)
    amount, passing, failing = boundary
    harmless = set(passing.made or ())
    suspects = failing.made or (*(passing.made or ()), *passing.refused)
    likely = [suspect for suspect in failing.made or () if suspect not in harmless]
    minimal = shrink(trials, suspects, likely or passing.refused[:1])
    if minimal is None and unlimited.made:
        # Under a limit a rewrite can be made on one visit and refused on the next, which no
        # set of identities reproduces. The unlimited run is always such a set.
        minimal = shrink(trials, unlimited.made, ())
    if not minimal:
        return Bisection("flaky", trials.count)

    culprits = culprits_among(trials, minimal)
    guilty = frozenset(minimal)
    for _ in range(min(max((TRIALS_TO_AIM_FOR - trials.count) // 2, 1), MOST_REPEATS)):
        acquitted, failing = trials.run(only=guilty - {culprits[0]}), trials.run(only=guilty)
        if acquitted.failed or not failing.failed:
            return Bisection("flaky", trials.count)
    enablers = [identity for identity in minimal if identity not in culprits]
    return Bisection("found", trials.count, failing.detail, amount, culprits, enablers)


def _search_amounts(
    trials: Trials, passing: Trial, failing: Trial
) -> tuple[int, Trial, Trial] | None:
    """An amount that fails where one less passes, and those two trials. None if all pass."""
    low, high = 0, max(failing.amount, 1)
    if failing.made is None:  # the unlimited run died without saying how much it used
        while not (failing := trials.run(high)).failed:
            if not failing.refused:
                return None
            passing, low, high = failing, high, max(2 * high, len(failing.offered))
    while high - low > 1:
        middle = (low + high) // 2
        if (trial := trials.run(middle)).failed:
            high, failing = middle, trial
        else:
            low, passing = middle, trial
    return high, passing, failing
