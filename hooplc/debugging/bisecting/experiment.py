"""The side of a trial that compiles: it follows a `Plan`, and sends notes on what it did."""

from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any

from cfg import CompileError, FunctionGraph
from hoopl import Fuel, Trace, Trial
from hoopl.fuel.rewrite import rule_name
from hooplc.compiling.compilation import Compilation
from hooplc.compiling.pipeline import (
    Job,
    Stage,
    run_stage,
    stages_of,
    standard_pipeline,
    verify_after,
)
from hooplc.debugging.bisecting.blame import LOOPS, Watched, watched
from hooplc.debugging.bisecting.contract import Contract, with_limits
from hooplc.debugging.bisecting.plans import Compiled, Compiling, Mode, Note, Plan
from hooplc.debugging.rewrites import DescribedRewrite
from hooplc.dispatch.options import Options
from lower.ssa.fuel import STAGE as LOWERING
from typeinfer.ir.conversions import without_conversions
from typeinfer.types import Type


class Experiment:
    """The compilations of one trial, which share the plan's amount of fuel."""

    def __init__(self, plan: Plan, send: Callable[[Note], object] = lambda note: None) -> None:
        self._plan, self._send = plan, send
        self._remaining = plan.amount
        self._contract = Contract(send)

    def compile(
        self, function: FunctionType, types: tuple[Type, ...], options: Options, **convention: Any
    ) -> Compilation:
        """Compile a function as the plan says."""
        plan = self._plan
        if plan.mode is Mode.CONTRACT:
            return Compilation(function, types, self._contract.options_for(options), **convention)
        if not plan.mode.is_native:
            options = options._replace(backend="interpreter")
        limits = [limit for limit in (self._remaining, options.fuel) if limit is not None]
        kind = _AlwaysShort if plan.mode is Mode.LENIENT else Fuel
        fuel = kind(
            min(limits, default=None), only=plan.only, trace=Trace() if plan.watch else None
        )
        stages = _Stages(plan, self._send)
        self._send(Compiling())
        try:
            compilation = Compilation(
                function, types, options, fuel, run_stage=stages.run, **convention
            )
            if plan.describe and compilation.is_native:
                keys = ((str(each), LOWERING) for each in compilation._program.functions)
                stages.graphs.update(dict.fromkeys(keys, compilation.ssa))
        except CompileError as error:
            stages.errors.update(dict.fromkeys(map(str, error.diagnostics)))
            raise
        finally:
            if self._remaining is not None:
                self._remaining -= fuel.spent
            self._send(stages.note(fuel))
        if not plan.mode.is_native:
            # Or the last node to get a type would be blamed for the conversion of the result.
            compilation._program.is_typed = False
        return compilation


class _AlwaysShort(Fuel):
    """Fuel that always says that it has run short, so that type errors are excused."""

    @property
    def interfered(self) -> bool:
        return True


class _Stages:
    """Runs the stages of one compilation, and watches them."""

    def __init__(self, plan: Plan, send: Callable[[Note], object]) -> None:
        self.plan, self._send = plan, send
        self.users_rules: set[str] = set()
        self.errors: dict[str, None] = {}
        self.graphs: dict[tuple[Hashable, ...], str] = {}

    def run(self, stage: Stage, function: FunctionGraph, job: Job) -> FunctionGraph:
        if isinstance(function, Watched):
            return function
        self.users_rules.update(map(rule_name, job.options.rules))
        fuel, first = job.fuel, len(job.fuel.offers)
        if self.plan.mode is Mode.TYPED and not job.is_inferred:
            job.fuel = Fuel()
        before, function, job.fuel = function, run_stage(stage, function, job), fuel
        if job.is_trial:
            return function
        self.errors.update(dict.fromkeys(map(str, job.errors)))
        if self.plan.watch == LOOPS and stage.name.startswith(LOOPS):
            if function is not before:
                return watched(before, None, str(job.signature), self._send)
        elif stage.name == self.plan.watch and stage in standard_pipeline() and fuel.trace:
            *_, solved = (each.result for each in fuel.trace.passes if each.stage == stage.name)
            assert solved
            return watched(function, solved, str(job.signature), self._send)
        if self.plan.describe:
            # A stage may give its passes any names, and a rewrite knows only those.
            for name in {offer.stage for offer in job.fuel.offers[first:]}:
                self.graphs[str(job.signature), name] = str(function)
        if not self.plan.mode.is_native and function is not before:
            verify_after(stage, function, job)
        if self.plan.mode.is_native or stage is not stages_of(job)[-1]:
            return function
        # Or the last node to get a type would be blamed for the conversions at joins.
        function = without_conversions(function)
        return with_limits(function) if self.plan.mode is Mode.LIMITED else function

    def note(self, fuel: Fuel) -> Compiled:
        # Of several rewrites with one identity the last is the one that survived, if any did.
        wanted = self.plan.describe
        made = [offer for offer in fuel.offers if offer.granted and offer.identity in wanted]
        return Compiled(
            Trial.of(fuel, failed=False),
            frozenset(self.users_rules),
            tuple(self.errors),
            {rewrite.identity: DescribedRewrite.of(rewrite) for rewrite in made},
            self.graphs,
        )
