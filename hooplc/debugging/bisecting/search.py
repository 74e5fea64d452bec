"""What to try, and what follows from it. The search among rewrites itself is the engine's.

The user's own configuration is tried first. The search then interprets, since that works with
any set of rewrites. Only if the interpreter is right does it go back to native code.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from hoopl import Bisection, Fuel, Identity, Trial, bisect_trials
from hoopl._phrases import counted
from hooplc.debugging.bisecting.blame import LOOPS
from hooplc.debugging.bisecting.contract import CHANGED_TYPE, LIMIT_MESSAGES
from hooplc.debugging.bisecting.plans import Compiled, Departure, Mode, Observation, Plan
from hooplc.debugging.bisecting.report import FalseFact, Report, Verdict
from hooplc.debugging.rewrites import DescribedRewrite

_ONLY_NATIVE = (
    "the interpreter is right, so the fault is in the rewrite or in the back end's code for it"
)
_ONE_TYPE = "an item, or a call's result, must keep to one type"
_LATER_STORES = "on threads, the iterations after one that raises may have run too"
_NAMES = {Mode.NATIVE: "as compiled", Mode.CONTRACT: "the source with the stated differences"}

_Judge = Callable[[Observation], bool]


class TestCase(Protocol):
    """What a search can try: a call, or a command."""

    def observe(self, plan: Plan) -> Observation:
        """Run one trial."""

    def reproduction(self, amount: int | None) -> str:
        """How to see the failure: on the interpreter with this much fuel, or else as it was."""


class _CallersError(BaseException):
    """Carries an error of the caller's past the engine, which would count it a failing trial."""


class Search:
    """One search for the cause of a failure."""

    def __init__(self, case: TestCase, progress: Callable[[str], object] | None) -> None:
        self._case, self._progress = case, progress
        self._trials = 0

    def run(self) -> Report:
        """Make the trials, and report what they show."""
        native = self._observe(Plan(Mode.NATIVE))
        if native.is_refused:
            return self._refusal(native)
        model = self._observe(Plan(Mode.CONTRACT))
        departures = dict.fromkeys(model.sent(Departure))
        changes = [each for each in departures if not each.only_rounds]
        roundings = [each for each in departures if each.only_rounds]
        is_past_limit = any(message in native.detail for message in LIMIT_MESSAGES)
        if native.failed and model.failed and model.outcome == native.outcome:
            bare = self._observe(Plan(Mode.INTERPRETED, 0))
            if changes and not bare.failed:
                return self._stated(native, changes)
            if is_past_limit and bare.outcome == native.outcome:
                return self._stated(native, changes)  # an argument does not fit

        def fails(seen: Observation) -> bool:
            """A stated difference that is there besides the fault must not lead us astray."""
            is_rounding = bool(roundings) and seen.is_slight and not native.is_slight
            is_modelled = bool(changes) and seen.outcome == model.outcome != native.outcome
            return seen.failed and not is_rounding and not is_modelled

        # Even if native code passed: a broken graph or a removed check may have done no harm.
        mode = Mode.LIMITED if is_past_limit else Mode.INTERPRETED
        found = self._bisect(mode, fails)
        is_users = bool(_by(native.users_rules, found.culprits))
        if roundings and native.is_slight and found.verdict != "flaky" and not is_users:
            return self._stated(native, roundings)
        if CHANGED_TYPE in found.detail and _rules(found.culprits) == {"specialise"}:
            return self._stated(native, [Departure(_ONE_TYPE)])
        if found.verdict == "nothing fails" and native.failed:
            rules = _rules(native.as_trial(failed=False).made or ())
            if native.raises_alike and rules & {"thread_loop", "thread_array"}:
                return self._stated(native, [Departure(_LATER_STORES)])
            return self._native_fault(native, fails)
        return self._conclude(found, mode)

    def _native_fault(self, native: Observation, fails: _Judge) -> Report:
        """Some rewrites, such as fusion, change the machine code but not a node's meaning."""
        found = self._bisect(Mode.TYPED, fails)
        if found.verdict == "found":
            report = self._conclude(found, Mode.TYPED)
            return report._replace(detail=f"{report.detail}\n{_ONLY_NATIVE}")
        verdict: Verdict = "back end" if found.verdict == "fails without rewrites" else "flaky"
        return self.report(verdict, native.detail, self._case.reproduction(None))

    def report(self, verdict: Verdict, detail: str = "", reproduction: str = "") -> Report:
        """A report that blames no rewrite."""
        return Report(verdict, self._trials, detail, reproduction=reproduction)

    def _stated(self, native: Observation, departures: Sequence[Departure]) -> Report:
        reasons = (f"because {each.text}" for each in departures)
        return self.report("stated difference", "\n".join([native.detail, *reasons]))

    def _refusal(self, native: Observation) -> Report:
        """A bad rewrite can leave a graph that has no types, whether or not it is also wrong."""
        if native.sent(Compiled):
            found = self._bisect(Mode.LENIENT, lambda seen: seen.failed and not seen.is_refused)
            if found.verdict == "found":
                return self._conclude(found, Mode.LENIENT)
        if native.users_rules:
            found = self._bisect(Mode.LENIENT, lambda seen: bool(seen.errors & native.errors))
            # Our own rewrites only bring the error to light, by working out the types.
            if culprits := _by(native.users_rules, found.identities):
                enablers = [each for each in found.identities if each not in culprits]
                found = Bisection("found", 0, native.detail, None, culprits, enablers)
                return self._conclude(found, Mode.LENIENT)
        return self.report("does not compile", native.detail)

    def _bisect(self, mode: Mode, fails: _Judge) -> Bisection[Identity]:
        def trial(fuel: Fuel) -> Trial:
            try:
                seen = self._observe(Plan(mode, fuel.amount, fuel.only), fails)
            except Exception as error:
                raise _CallersError(error) from None
            return seen.as_trial(fails(seen))

        try:
            return bisect_trials(trial)
        except _CallersError as carried:
            raise carried.args[0] from None

    def _observe(self, plan: Plan, fails: _Judge = lambda seen: seen.failed) -> Observation:
        seen = self._case.observe(plan)
        self._trials += 1
        if self._progress:
            verb = "fails" if fails(seen) else "passes"
            self._progress(f"trial {self._trials}: {_describe(plan)}: {verb}")
        return seen

    def _conclude(self, found: Bisection[Identity], mode: Mode) -> Report:
        if found.verdict == "fails without rewrites":
            return self.report(found.verdict, found.detail, self._case.reproduction(0))
        if found.verdict != "found":
            return self.report(found.verdict)
        guilty = frozenset(found.identities)

        def described_with(only: Iterable[Identity] | None) -> Observation:
            chosen = None if only is None else frozenset(only)
            return self._case.observe(Plan(mode, only=chosen, describe=guilty))

        after = described_with(guilty)
        culprits = _last_stage_of(found.culprits, after)
        enablers = [each for each in found.identities if each not in culprits]
        before, whole = described_with(enablers), described_with(None)
        # With so few rewrites little is known. The user's compilation had the better facts.
        described = after.described
        for identity, rewrite in whole.described.items():
            if described.get(identity, rewrite).change == rewrite.change:
                described[identity] = rewrite

        def in_order(identities: Iterable[Identity]) -> list[DescribedRewrite]:
            listed = (described.get(each) or DescribedRewrite.of(each) for each in identities)
            return sorted(listed, key=lambda rewrite: (rewrite.filename, rewrite.lineno))

        # In the other modes a trial sees what `jit` with the same fuel would not.
        amount = found.amount if mode is Mode.INTERPRETED else None
        return Report(
            "found",
            self._trials,
            found.detail,
            culprits=in_order(culprits),
            enablers=in_order(enablers),
            before=_graphs(before, culprits),
            after=_graphs(after, culprits),
            fuel=amount,
            reproduction=self._case.reproduction(amount),
            false_fact=self._false_fact(mode, guilty, culprits),
        )

    def _false_fact(
        self, mode: Mode, guilty: frozenset[Identity], culprits: Sequence[Identity]
    ) -> FalseFact | None:
        """With only the guilty rewrites made, any false fact is likely to be the cause."""
        plan = Plan(Mode.INTERPRETED) if mode.is_native else Plan(mode, only=guilty)
        stages = {"specialise", *(each.stage.partition(".")[0] for each in culprits)}
        watched = (each for each in ("specialise", LOOPS, "clean up") if each in stages)
        trials = (self._case.observe(plan._replace(watch=each)) for each in watched)
        return next((fact for seen in trials for fact in seen.sent(FalseFact)), None)


def _rules(identities: Iterable[Identity]) -> set[str]:
    return {each.rule for each in identities}


def _by(rules: set[str], identities: Iterable[Identity]) -> list[Identity]:
    return [each for each in identities if each.rule.partition("#")[0] in rules]


def _last_stage_of(suspects: Sequence[Identity], seen: Observation) -> list[Identity]:
    """Loop versioning is offered whether or not `a[i]` is specialised, but only then removes its
    check. So our rewrites in an earlier stage count as what a later one worked on."""
    made = [each for each in seen.as_trial(failed=False).made or () if each in suspects]
    last_stage = {each.scope: each.stage for each in made}
    users = _by(seen.users_rules, suspects)
    return [s for s in suspects if s in users or s.stage == last_stage.get(s.scope, s.stage)]


def _graphs(seen: Observation, culprits: Iterable[Identity]) -> str:
    graphs = {key: text for each in seen.sent(Compiled) for key, text in each.graphs.items()}
    keys = dict.fromkeys((*culprit.scope[:1], culprit.stage) for culprit in culprits)
    return "\n\n".join(graphs[key] for key in keys if key in graphs)


def _describe(plan: Plan) -> str:
    if plan.mode in _NAMES:
        return _NAMES[plan.mode]
    if plan.only is not None and plan.amount is None:
        allowed = counted(len(plan.only), "chosen rewrite")
    else:
        allowed = "all rewrites" if plan.amount is None else f"fuel {plan.amount}"
    return f"{allowed} after typing, native" if plan.mode is Mode.TYPED else allowed
