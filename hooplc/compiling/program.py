"""A function and everything that it calls, each specialised for the types that it is given."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from cfg import Assign, CompileError, Const, FunctionGraph, MakeClosure, Var
from cfg.diagnostics import Diagnostic
from cfg.frontend import translate
from cfg.ir.values import Generic
from hoopl import Fuel
from hooplc.compiling.pipeline import SOURCE, Job, Stage, StageRunner, run_stage
from hooplc.compiling.resolving import table_with
from hooplc.compiling.stages import STAGES
from hooplc.options import Dialect, Options
from lower.module import TypedFunction
from lower.ssa.graphs import no_lowering
from typeinfer.lattice.joins import PromotingTypes, StrictTypes
from typeinfer.operations.operation import Apply
from typeinfer.operations.python.calls import Invocation
from typeinfer.operations.table import Context, Signature, Unsupported
from typeinfer.types import NEVER, Type

MOST_CALL_DEPTH = 40
"""Of different signatures. A recursion whose argument types keep growing ends here."""
_MOST_GUESSES = 8


class Program:
    """A call asks for its result type while its caller is still being solved, and may be
    withdrawn. So that answer is found without fuel, and only the calls that survive have their
    callees put through the stages."""

    def __init__(
        self, root: Signature, options: Options, fuel: Fuel, run_stage: StageRunner = run_stage
    ) -> None:
        self.root, self.options, self.fuel = root, options, fuel
        self._run_stage = run_stage
        self.graphs: dict[Signature, dict[str, FunctionGraph]] = {}
        """Each function as it stood after each stage."""
        self.functions: dict[Signature, TypedFunction] = {}
        self.is_typed = True
        """False if lack of fuel, or of a stage, left what only the interpreter can run."""
        self._translations: dict[Any, tuple[FunctionGraph, list[Diagnostic]]] = {}
        self._results: dict[Signature, Type | Unsupported] = {}
        self._guesses: dict[Signature, Type] = {}
        self._recursive: set[Signature] = set()
        self._changed_early: set[Signature] = set()

    def build(self) -> None:
        pending = [self.root]
        for signature in pending:
            if signature not in self.functions:
                self._run_stages(signature)
                pending += _callees_of(self.functions[signature].graph)

    @property
    def failed_callees(self) -> list[Signature]:
        return [key for key, result in self._results.items() if isinstance(result, Unsupported)]

    def _run_stages(self, signature: Signature) -> None:
        function, refused = self._translation(signature.function)
        job = self._job(signature, self.fuel)
        history = self.graphs[signature] = {SOURCE: function}
        with self.fuel.scope(str(signature)):
            for stage in stages_of(job.options):
                function = history[stage.name] = self._run_stage(stage, function, job)
                if (refused and job.is_inferred) or (job.errors and not self.fuel.interfered):
                    break
        errors = [] if self.fuel.interfered else job.errors
        if refused or errors:
            raise CompileError(_in_order(refused, errors))
        # Its callers were promised a type, which a result that lacked fuel may not have.
        promised = self._results.get(signature, job.result)
        is_as_promised = promised == job.result or job.result is NEVER
        if not (job.result and is_as_promised and not job.errors and not _generic_nodes(function)):
            foreign = _untyped_writers(function)
            can_interpret = foreign and self.options.backend == "interpreter"
            if job.is_inferred and not self.fuel.interfered and not can_interpret:
                raise CompileError([no_lowering(foreign[0]) if foreign else _why_untyped(history)])
            self.is_typed = False
        result = promised if isinstance(promised, Type) else NEVER
        self.functions[signature] = TypedFunction(function, result, self.is_recursive(signature))

    def _job(self, signature: Signature, fuel: Fuel, *, is_trial: bool = False) -> Job:
        options = self.options
        if own := signature[2]:
            options = options.speaking(Dialect(promote=True) if own is True else own)
        lattice = PromotingTypes() if options.promote else StrictTypes()
        context = Context(table_with(options.tables), lattice, self)
        return Job(signature, context, options, fuel, is_trial=is_trial)

    def _translation(self, function: Any) -> tuple[FunctionGraph, list[Diagnostic]]:
        if function not in self._translations:
            self._translations[function] = translate(function)
        return self._translations[function]

    # What a call asks

    def generic_graph(self, function: Any) -> FunctionGraph:
        return self._translation(function)[0]

    def final_graph(self, callee: Signature) -> FunctionGraph:
        return self.functions[callee].graph

    def is_recursive(self, callee: Signature) -> bool:
        return callee in self._recursive

    def may_inline(self, callee: Signature) -> bool:
        """A copy is made of the source's graph, so it would miss what an early stage did."""
        return callee not in self._recursive and callee not in self._changed_early

    def result_type(self, callee: Signature) -> Type:
        if callee in self._guesses:
            callers = list(self._guesses)
            self._recursive.update(callers[callers.index(callee) :])
            return self._guesses[callee]
        if callee not in self._results:
            if len(self._guesses) >= MOST_CALL_DEPTH:
                raise Unsupported(
                    f"calls nest more than {MOST_CALL_DEPTH} specialisations deep",
                    "make a recursive function call itself with the same types",
                )
            try:
                self._results[callee] = self._solve(callee)
            except CompileError as error:
                self._results[callee] = Unsupported("", causes=error.diagnostics)
            finally:
                self._guesses.pop(callee, None)
        if isinstance(result := self._results[callee], Unsupported):
            raise Unsupported(result.message, result.help, result.causes)
        return result

    def _solve(self, callee: Signature) -> Type:
        """A recursive call is first taken never to return, and then to give what was found."""
        function, refused = self._translation(callee.function)
        settled = set(self._results)
        self._guesses[callee] = NEVER
        for _ in range(_MOST_GUESSES):
            job = self._try_out(callee, function)
            if refused or job.errors or not job.result:
                break
            if job.result == self._guesses[callee] or not self.is_recursive(callee):
                return job.result
            self._guesses[callee] = job.result
            for stale in self._recursive.intersection(self._results) - settled:
                del self._results[stale]
        unsettled = Diagnostic(f"the return type of {function.name} does not settle", function.span)
        raise CompileError(_in_order(refused, job.errors) or [unsettled])

    def _try_out(self, callee: Signature, source: FunctionGraph) -> Job:
        """Run the stages only as far as the one that infers types."""
        function, job = source, self._job(callee, Fuel(), is_trial=True)
        for stage in stages_of(job.options):
            if function is not source:
                self._changed_early.add(callee)
            function = self._run_stage(stage, function, job)
            if job.is_inferred:
                return job
        message = f"{source.name} cannot be called, since its pipeline infers no types"
        raise CompileError([Diagnostic(message, source.span, help="keep the stage 'specialise'")])


def stages_of(options: Options) -> Sequence[Stage]:
    return STAGES if options.pipeline is None else options.pipeline


def _values_in(function: FunctionGraph) -> Iterator[Any]:
    return (getattr(node, "value", None) for node in function.graph.nodes())


def _generic_nodes(function: FunctionGraph) -> list[Any]:
    nodes = function.graph.nodes()
    return [n for n in nodes if isinstance(getattr(n, "value", None), (Generic, MakeClosure))]


def _untyped_writers(function: FunctionGraph) -> list[Any]:
    """A user's nodes and values that do not say what type they write."""

    def is_untyped(node: Any) -> bool:
        if type(node) is Assign:
            return not isinstance(node.value, (Apply, Var, Const, Generic, MakeClosure))
        return bool(node.writes()) and not hasattr(node, "result_type")

    return list(filter(is_untyped, function.graph.nodes()))


def _why_untyped(history: dict[str, FunctionGraph]) -> Diagnostic:
    """Blames the stage that last turned a typed graph into one that is not."""
    (*_, function), stages = history.values(), list(history.items())
    for (_, before), (name, after) in reversed(list(pairwise(stages))):
        if (left := _generic_nodes(after)) and not _generic_nodes(before):
            return Diagnostic(
                f"stage {name!r} left `{left[0]}` without types",
                left[0].span if left[0].span.lineno else function.span,
                help="put the stage before 'specialise', or specialise again after it",
            )
    message = f"the types in {function.name} could not be inferred"
    return Diagnostic(message, function.span, help="give it simpler types")


def _callees_of(function: FunctionGraph) -> list[Signature]:
    details = (value.operation.detail for value in _values_in(function) if type(value) is Apply)
    return [detail.callee for detail in details if type(detail) is Invocation]


def _in_order(refused: list[Diagnostic], errors: list[Diagnostic]) -> list[Diagnostic]:
    return sorted(refused + errors, key=lambda error: (*error.calls, error.span)[0][2:4])
