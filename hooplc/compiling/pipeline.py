"""The compiler as an immutable list of named stages."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from cfg import FunctionGraph, verify
from cfg.diagnostics import Diagnostic
from cfg.verifier import InvalidGraph
from hoopl import Fuel, HooplError
from hooplc.dispatch.options import Options
from typeinfer.ir.table import Context, Signature
from typeinfer.types import Type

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
        self.is_inferred = False
        """Whether some stage has tried to infer the types."""
        self._result: Type | None = None

    @property
    def result(self) -> Type | None:
        """The stage that infers types sets this, to None if it failed."""
        return self._result

    @result.setter
    def result(self, result: Type | None) -> None:
        self._result, self.is_inferred = result, True


class Stage(NamedTuple):
    """`run(function, job)` gives the function's next graph."""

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
        return tuple(stage.name for stage in self)

    def stage(self, name: str) -> Stage:
        return self[self._position(name)]

    def insert_before(self, name: str, *stages: Stage) -> Self:
        return self.replace(name, *stages, self.stage(name))

    def insert_after(self, name: str, *stages: Stage) -> Self:
        return self.replace(name, self.stage(name), *stages)

    def replace(self, name: str, *stages: Stage) -> Self:
        position = self._position(name)
        return type(self)((*self[:position], *stages, *self[position + 1 :]))

    def drop(self, name: str) -> Self:
        return self.replace(name)

    def stop_after(self, name: str) -> Self:
        return type(self)(self[: self._position(name) + 1])

    def _position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"there is no stage {name!r}; the stages are {list(self.names)}")
        return self.names.index(name)

    def __repr__(self) -> str:
        return f"<Pipeline: {' -> '.join((SOURCE, *self.names))}>"


StageRunner = Callable[[Stage, FunctionGraph, Job], FunctionGraph]


def run_stage(stage: Stage, function: FunctionGraph, job: Job) -> FunctionGraph:
    """Whatever goes wrong in the stage, or with its graph, names the stage."""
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
    if job.options.verify and not job.errors:
        try:
            verify(result)
        except (InvalidGraph, HooplError) as fault:
            raise InvalidGraph(f"after stage {stage.name!r}, {fault}") from None
    return result
