"""The compiler as a flat, immutable list of named stages, and the standard list.

A stage named `loops.hoist` is a pass of the group `loops`. The stage named `loops` itself comes
after all of them and does nothing, so that the group's name has a graph. The methods of a
pipeline take that name to mean the whole group.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Self, cast

from cfg import FunctionGraph
from cfg.diagnostics import Diagnostic
from hoopl import Fuel, HooplError, loop_nest
from hoopl._tuples import NamedTuple
from hooplc.compiling.untyped import is_typed
from hooplc.dispatch.options import Options
from typeinfer.ir.calls import Outlined, Signature, invocation_of
from typeinfer.ir.fusible import fusible_in
from typeinfer.ir.hints import asks_for_threads
from typeinfer.ir.operation import applied
from typeinfer.ir.table import Context
from typeinfer.ir.verifier import verify_types
from typeinfer.optimise.calls import inline_library, summarise_calls
from typeinfer.optimise.combined import infer
from typeinfer.optimise.dead_code import without_dead_code
from typeinfer.types import Type, Union

if TYPE_CHECKING:
    from typeinfer.legality import Remark
    from typeinfer.optimise.loops.optimising import LoopOptimiser

SOURCE = "source"
"""The name of the graph that no stage has seen yet."""


class Job:
    """One function on its way through the stages."""

    def __init__(
        self,
        signature: Signature,
        context: Context,
        options: Options,
        fuel: Fuel,
        *,
        is_trial: bool = False,
    ) -> None:
        self.signature, self.context, self.options, self.fuel = signature, context, options, fuel
        self.is_trial = is_trial
        """Whether a caller only wants the result's type, and the graph will be thrown away."""
        self.errors: list[Diagnostic] = []
        self.arguments_after = signature.types
        """The types of the arguments, with what the function has stored in them."""
        self.is_inferred = False
        """Whether some stage has tried to infer the types."""
        self._result: Type | None = None
        self._loops: LoopOptimiser | None = None
        self.may_thread = True
        """False for what is already part of a threaded loop, or of a library function."""
        if isinstance(signature.function, Outlined):
            self.result, self.may_thread = signature.function.result, False

    @property
    def _remarks(self) -> "list[Remark]":
        """Why the rules for loops declined, each time that one did."""
        return self._loops.remarks if self._loops else []

    @property
    def result(self) -> Type | None:
        """The stage that infers types sets this, to None if it failed."""
        return self._result

    @result.setter
    def result(self, result: Type | None) -> None:
        self._result, self.is_inferred = result, True


class Stage(NamedTuple):
    """A named step of the compiler: `run(function, job)` gives the function's next graph."""

    name: str
    run: Callable[[FunctionGraph, Job], FunctionGraph]


class Pipeline(tuple[Stage, ...]):
    """A tuple of stages with different names. Each method gives a new pipeline."""

    __slots__ = ()

    def __new__(cls, stages: Iterable[Stage] = ()) -> Self:
        if not isinstance(stages, Iterable) or isinstance(stages, (str, Stage)):
            raise TypeError(f"a pipeline is a list of stages, not {stages!r}")
        pipeline = super().__new__(cls, stages)
        taken = {SOURCE}
        for stage in pipeline:
            if not (isinstance(stage, Stage) and type(stage.name) is str and callable(stage.run)):
                raise TypeError(f"a stage is `Stage(name, function)`, not {stage!r}")
            if stage.name in taken:
                raise ValueError(f"the name {stage.name!r} is taken; give the stage another")
            taken.add(stage.name)
        return pipeline

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each stage, in order."""
        return tuple(stage.name for stage in self)

    def stage(self, name: str) -> Stage:
        """The stage with this name. For a group, one stage that runs all of its passes."""
        *passes, stage = (self[position] for position in self._positions(name))
        return Stage(name, partial(_in_sequence, [*passes, stage])) if passes else stage

    def insert_before(self, name: str, *stages: Stage) -> Self:
        """With the stages just before the named one."""
        first = self._positions(name)[0]
        return type(self)((*self[:first], *stages, *self[first:]))

    def insert_after(self, name: str, *stages: Stage) -> Self:
        """With the stages just after the named one."""
        end = self._positions(name)[-1] + 1
        return type(self)((*self[:end], *stages, *self[end:]))

    def replace(self, name: str, *stages: Stage) -> Self:
        """With the stages in place of the named one."""
        positions = self._positions(name)
        before = (stage for at, stage in enumerate(self[: positions[-1]]) if at not in positions)
        return type(self)((*before, *stages, *self[positions[-1] + 1 :]))

    def drop(self, name: str) -> Self:
        """Without the named stage."""
        return self.replace(name)

    def stop_after(self, name: str) -> Self:
        """Without the stages that follow the named one."""
        return type(self)(self[: self._positions(name)[-1] + 1])

    def _positions(self, name: str) -> list[int]:
        """Of the passes in the stage's group, if it has one, and then of the stage."""
        if name not in self.names:
            raise ValueError(f"there is no stage {name!r}; the stages are {list(self.names)}")
        end = self.names.index(name)
        return [*(at for at in range(end) if self[at].name.startswith(f"{name}.")), end]

    def __repr__(self) -> str:
        return f"<Pipeline: {' -> '.join((SOURCE, *self.names))}>"


def _in_sequence(stages: Sequence[Stage], function: FunctionGraph, job: Job) -> FunctionGraph:
    for stage in stages:
        function = stage.run(function, job)
    return function


# The standard stages


def specialise(function: FunctionGraph, job: Job) -> FunctionGraph:
    """Infer the types, and make every operation a typed one."""
    inference = infer(function, job.signature.types, job.context, job.fuel, job.options.rules)
    if not inference.errors and _inlines_late(inference.function, job):
        from typeinfer.optimise.late_inlining import inline_late

        inference = inline_late(inference, job.signature, job.context, job.fuel)
    job.result, job.errors = inference.result, inference.errors
    job.arguments_after = inference.arguments_after
    if job.is_trial or job.errors:
        return inference.function
    function = inference.function
    if job.result and _has_unions(function, job) and is_typed(function):
        from typeinfer.optimise.tags import split_tags

        function = split_tags(function, job.signature.types, job.result, job.fuel)
    summarised = summarise_calls(function, job.context.callees, job.fuel)
    return inline_library(summarised, job.fuel)


def _has_unions(function: FunctionGraph, job: Job) -> bool:
    values = filter(None, map(applied, function.graph.nodes()))
    types = (kind for each in values for kind in (each.operation.result, *each.operation.operands))
    return Union in map(type, chain([job.result], job.signature.types, types))


def _inlines_late(function: FunctionGraph, job: Job) -> bool:
    """A user's rule or stage would see a copy twice, or not at all."""
    if job.is_trial or job.options.pipeline is WITHOUT_LOOP_PASSES:
        return False
    return any(map(invocation_of, function.graph.nodes())) and is_standard(job.options)


def _loop_passes() -> list[Stage]:
    from typeinfer.optimise.loops.optimising import PASSES, LoopOptimiser

    def optimiser(job: Job) -> LoopOptimiser:
        if job._loops is None:
            job._loops = LoopOptimiser(job.fuel, job.signature.types, fastmath=job.options.fastmath)
        return job._loops

    def run(name: str, function: FunctionGraph, job: Job) -> FunctionGraph:
        return function if job.errors else optimiser(job).run(name, function)

    def thread(function: FunctionGraph, job: Job) -> FunctionGraph:
        is_wanted = job.options.parallel or any(map(asks_for_threads, function.graph.nodes()))
        if job.errors or not (job.may_thread and is_wanted):
            return function
        from typeinfer.optimise.threads.threading import thread_loops

        rule = partial(
            thread_loops,
            context=job.context,
            dialect=job.signature.dialect,
            parallel=job.options.parallel,
            fastmath=job.options.fastmath,
        )
        return optimiser(job).edit(rule, function)

    passes = (Stage(f"loops.{name}", partial(run, name)) for name in PASSES)
    return [Stage(THREADING, thread), *passes]


def _fuse(function: FunctionGraph, job: Job) -> FunctionGraph:
    if not any(map(fusible_in, function.graph.nodes())):
        return function
    from typeinfer.optimise.fusion import fuse_arrays

    return fuse_arrays(function, job.fuel)


THREADING = "loops.thread"
_SPECIALISE = Stage("specialise", specialise)
_AFTER_LOOP_PASSES = (
    Stage("loops", lambda function, job: function),
    Stage("clean up", lambda function, job: without_dead_code(function, job.fuel)),
    Stage("fuse", _fuse),
)


WITHOUT_LOOP_PASSES = Pipeline([_SPECIALISE, *_AFTER_LOOP_PASSES])


@cache
def standard_pipeline() -> Pipeline:
    """The stages that `jit` runs unless it is given others."""
    return Pipeline([_SPECIALISE, *_loop_passes(), *_AFTER_LOOP_PASSES])


def is_standard(options: Options) -> bool:
    """Whether no stage or rule of a user's takes part."""
    stages = cast(Pipeline, options.pipeline or ())
    if stages is WITHOUT_LOOP_PASSES:
        stages = Pipeline()
    return not options.rules and all(stage in standard_pipeline() for stage in stages)


def stages_of(job: Job) -> Sequence[Stage]:
    """The stages for one function. A function without loops is spared loading their passes."""
    if isinstance(job.signature.function, Outlined):
        whole = cast(Pipeline, job.options.pipeline or standard_pipeline())
        return whole[whole.names.index(THREADING) + 1 :] if THREADING in whole.names else ()
    if job.options.pipeline is not None:
        return cast(Pipeline, job.options.pipeline)
    source = job.context.callees.generic_graph(job.signature)
    if job.options.rules or loop_nest(source.graph, [source.entry]):
        return standard_pipeline()
    return WITHOUT_LOOP_PASSES


# Running a stage

StageRunner = Callable[[Stage, FunctionGraph, Job], FunctionGraph]


def run_stage(stage: Stage, function: FunctionGraph, job: Job) -> FunctionGraph:
    """Run one stage. Whatever goes wrong in it, or with its graph, names it."""
    try:
        result = stage.run(function, job)
    except Exception as error:
        error.add_note(f"in stage {stage.name!r}, compiling {job.signature}")
        raise
    if not isinstance(result, FunctionGraph):
        raise TypeError(
            f"stage {stage.name!r} must give a FunctionGraph, such as "
            f"`function.with_graph(graph)`, and gave {type(result).__name__}"
        )
    if job.options.verify and not job.errors and result is not function:
        verify_after(stage, result, job)
    return result


def verify_after(stage: Stage, function: FunctionGraph, job: Job) -> None:
    """Verify the graph that a stage gave, and its types too unless they are yet to be inferred."""
    from cfg.verifier import InvalidGraph, verify

    stages = stages_of(job)
    is_inferred_later = any(each.run is specialise for each in stages[stages.index(stage) + 1 :])
    try:
        verify(function)
        if job.result and not job.errors and not is_inferred_later and is_typed(function):
            verify_types(function, job.signature.types, job.result)
    except (InvalidGraph, HooplError) as fault:
        raise InvalidGraph(f"after stage {stage.name!r}, {fault}") from None
