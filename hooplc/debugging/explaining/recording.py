"""One compilation, with every graph, visit and time kept, whether or not it succeeds."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from cfg import CompileError, FunctionGraph, Span
from cfg.binding import translate
from hoopl import Fuel, PassTrace, Rewrite, Trace
from hoopl._phrases import error_text
from hooplc.compiling.arguments import declared_types
from hooplc.compiling.backends import backend_for
from hooplc.compiling.compilation import Compilation
from hooplc.compiling.pipeline import SOURCE, THREADING, Job, Stage, run_stage
from hooplc.compiling.program import Program
from hooplc.debugging.subjects import Subject, as_jit_compiles
from lower.llvm import codegen
from lower.module import Module
from lower.ssa.fuel import STAGE as LOWERING
from typeinfer.ir.calls import Outlined, Signature, invocation_of
from typeinfer.legality import Remark
from typeinfer.types import Type


class Step(NamedTuple):
    """A stage at work on one function."""

    name: str
    graph: FunctionGraph
    """What came out; or what went in, if the stage raised."""
    passes: Sequence[PassTrace] = ()
    rewrites: Sequence[Rewrite] = ()


class Summary(NamedTuple):
    """What both the text and the page start with."""

    title: str
    status: str
    error: str = ""
    note: str = ""


class Recording:
    """A compilation of `subject`, which is made at once."""

    def __init__(self, subject: Subject) -> None:
        self.function, arguments, self.options = subject
        self.signature: Signature | None = None
        self.steps: dict[Signature, list[Step]] = {}
        """For each function that went through the stages, its source and then each stage."""
        self.translated: list[FunctionGraph] = []
        """All the functions whose source took part, inlined ones too."""
        self.remarks: dict[Signature, list[Remark]] = {}
        """Why the rules for loops declined."""
        self.result: Type | None = None
        self.module: Module | None = None
        self.llvm_ir = ""
        self.error: Exception | None = None
        self.seconds: dict[str, float] = {}
        self._tried: dict[Signature, Span] = {}
        self._stages_run: dict[Signature, list[str]] = {}
        self._nested = 0.0
        try:
            self._compile(arguments)
        except Exception as error:
            self.error = error
        if isinstance(self.error, CompileError):
            self._record_refusals(self.error)

    def summary(self) -> Summary:
        """The signature, and how far compiling got."""
        title = str(self.signature or self.function.__qualname__)
        if isinstance(error := self.error, CompileError):
            return Summary(title, "does not compile", str(error))
        if error is not None:
            return Summary(title, "compiling raised", error_text(error))
        if self.result is None:
            note = "It runs on the interpreter, which makes every check and vectorises nothing."
            return Summary(title, "interpreted: the fuel or the stages ran out", note=note)
        if self.options.backend == "interpreter":
            note = "It runs on the interpreter. What is said of its lines is for native code."
            return Summary(f"{title} -> {self.result}", "interpreted", note=note)
        return Summary(f"{title} -> {self.result}", "native")

    def owner_of(self, signature: Signature) -> Signature:
        """The function that this one was cut out of, to run on threads; or else itself."""
        for caller, steps in self.steps.items() if type(signature.function) is Outlined else ():
            calls = map(invocation_of, steps[-1].graph.graph.nodes())
            if any(call and call.callee == signature for call in calls):
                return caller
        return signature

    def parts_of(self, signature: Signature | None) -> list[Signature]:
        """A function of the source and those that were cut out of it."""
        return [each for each in self.steps if self.owner_of(each) == signature]

    def stages(self) -> Iterator[tuple[str, list[FunctionGraph]]]:
        """Each stage that has a step, with every function as it stood after it."""
        taken = {step.name for steps in self.steps.values() for step in steps}
        # A function with no loop skips some stages.
        longest_first = sorted(self._stages_run.values(), key=len, reverse=True)
        order = dict.fromkeys([SOURCE, *(name for run in longest_first for name in run), LOWERING])
        latest: dict[Signature, FunctionGraph] = {}
        for name in filter(taken.__contains__, order):
            for signature, steps in self.steps.items():
                latest.update((signature, step.graph) for step in steps if step.name == name)
            yield name, self.translated if name == SOURCE else list(latest.values())

    def _compile(self, arguments: Sequence[object]) -> None:
        types = declared_types(self.function, arguments)
        types = as_jit_compiles(self.function, types, self.options)
        self.signature = Signature(self.function, types, declared=self.options.declared)
        backend, options = self.options.backend, self.options._replace(backend="interpreter")
        with suppress(Exception):  # a warm-up, so that the times leave out imports
            Compilation(self.function, types, options)
            codegen.object_code("")
        fuel = Fuel(options.fuel, trace=Trace())
        with self._timing("front end"):
            compilation = Compilation(self.function, types, options, fuel, run_stage=self._run)
        if not self.steps:  # the pipeline is empty
            self.steps[self.signature] = [Step(SOURCE, compilation.graph)]
            self._note_source(compilation.graph)
        self.result, self.remarks = compilation.result_type, compilation._program.remarks
        if self.result is None:
            return
        with self._timing("SSA"):
            self.module = compilation._module
        for signature, steps in self.steps.items():
            lowered = (each for each in fuel.rewrites if each.stage == LOWERING)
            if rewrites := [each for each in lowered if each.identity.scope == (str(signature),)]:
                steps.append(Step(LOWERING, steps[-1].graph, (), rewrites))
        with self._timing("LLVM IR"):
            self.llvm_ir = backend_for("llvm" if backend == "interpreter" else backend)(self.module)
        with self._timing("machine code"):
            codegen.object_code(self.llvm_ir)

    def _record_refusals(self, error: CompileError) -> None:
        """Compile each refused callee again, to record it: at first it was only tried out."""
        places = [place for each in error.diagnostics for place in (each.span, *each.calls)]
        for callee, span in list(self._tried.items()):
            if callee not in self.steps and any(_is_within(place, span) for place in places):
                with suppress(CompileError):
                    Program(callee, self.options, Fuel(trace=Trace()), self._run).build()
        if not self.translated:  # an argument was refused
            with suppress(CompileError):
                self._note_source(translate(self.function)[0])

    def _run(self, stage: Stage, function: FunctionGraph, job: Job) -> FunctionGraph:
        is_outlined = type(job.signature.function) is Outlined
        if not is_outlined:
            self._note_source(job.context.callees.generic_graph(job.signature))
        group = stage.name.partition(".")[0]
        if job.is_trial or job.fuel.trace is None:
            self._tried[job.signature] = function.span
            with self._timing(group):
                return run_stage(stage, function, job)
        first = Step(THREADING if is_outlined else SOURCE, function)
        steps = self.steps.setdefault(job.signature, [first])
        self._stages_run.setdefault(job.signature, []).append(stage.name)
        passes, rewrites = job.fuel.trace.passes, job.fuel.rewrites
        first_pass, first_rewrite = len(passes), len(rewrites)
        try:
            with self._timing(group):
                function = run_stage(stage, function, job)
            return function
        finally:
            step = Step(stage.name, function, passes[first_pass:], rewrites[first_rewrite:])
            if stage.name == group or function is not steps[-1].graph or step.rewrites:
                steps.append(step)

    def _note_source(self, function: FunctionGraph) -> None:
        if all(known.span != function.span for known in self.translated):
            self.translated.append(function)

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        """Time a stage. One that is timed within it counts under its own name only."""
        self.seconds.setdefault(name, 0.0)
        outer, self._nested, start = self._nested, 0.0, time.perf_counter()
        try:
            yield
        finally:
            elapsed = time.perf_counter() - start
            self.seconds[name] += elapsed - self._nested
            self._nested = outer + elapsed


def _is_within(place: Span, function: Span) -> bool:
    is_between = function.lineno <= place.lineno <= function.end_lineno
    return is_between and place.filename == function.filename
