"""A function and everything that it calls, each specialised for the types that it is given."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from cfg import CompileError, Const, FunctionGraph
from cfg.binding import translate
from cfg.diagnostics import Diagnostic
from cfg.ir.control import Attempt
from cfg.ir.function import is_generator
from hoopl import Fuel, Rewrite, loop_nest
from hoopl._reads import read, recording
from hooplc.compiling.pipeline import (
    SOURCE,
    WITHOUT_LOOP_PASSES,
    Job,
    StageRunner,
    is_standard,
    run_stage,
    stages_of,
)
from hooplc.compiling.resolving import table_with
from hooplc.compiling.results import Outcome, ResultTypes
from hooplc.compiling.untyped import generic_nodes, untyped_writers, why_untyped
from hooplc.dispatch.options import Decorated, Dialect, Options
from lower.module import TypedFunction
from typeinfer.ir.bodies import Body
from typeinfer.ir.calls import Outlined, Signature, callees_of
from typeinfer.ir.effects import Effects
from typeinfer.ir.operation import applied
from typeinfer.ir.table import Context, Fields, Unsupported
from typeinfer.legality import Remark
from typeinfer.types import NEVER, Type, type_of
from typeinfer.types.joins import PromotingTypes, StrictTypes, UntaggedTypes

_PLAIN = Options()


class Program:
    """The functions of one compilation, each of which goes through the stages once.

    A call asks for its result type while its caller is still being solved, and may be withdrawn.
    So that answer is found without fuel, and only the callees of calls that survive are compiled.
    """

    def __init__(
        self,
        root: Signature,
        options: Options,
        fuel: Fuel,
        run_stage: StageRunner = run_stage,
        gathering: Fields | None = None,
        *,
        may_restart: bool = False,
    ) -> None:
        self._gathering = self._fields = gathering
        self.root, self.options, self.fuel = root, options, fuel
        self._run_stage = run_stage
        self.graphs: dict[Signature, dict[str, FunctionGraph]] = {}
        """Each function as it stood after each stage."""
        self.functions: dict[Signature, TypedFunction] = {}
        self.remarks: dict[Signature, list[Remark]] = {}
        """For each loop of each function, why each rule that never fired on it declined."""
        self.is_typed = True
        """False if lack of fuel, or of a stage, left what only the interpreter can run."""
        self._may_restart, self.restarts = may_restart, False
        """Whether it presumes shapes, and a call that meets others must start again."""
        self._translations: dict[object, tuple[FunctionGraph, list[Diagnostic]]] = {}
        self._results = ResultTypes(self._try_out)
        self._bodies: dict[Signature, Body | CompileError | None] = {}
        """The user's implementations. One that is None is being compiled."""
        self._is_body = False
        self._changed_early: set[Signature] = set()
        self._trials: dict[Signature, FunctionGraph] = {}
        """The typed graph of each callee whose effects no later stage or rule can change."""

    @cached_property
    def _effects(self) -> Mapping[Signature, Effects]:
        from typeinfer.analysis.effects import summaries  # most functions are left with no call

        return summaries(self._trials.get, self._results.is_recursive)

    def fields(self) -> Fields:
        """What the attributes of instances hold. Finding it takes whole trials of the program."""
        from typeinfer.library.instances.fields import gathered

        def try_out(fields: Fields) -> None:
            trial = Program(self.root, self.options, Fuel(), gathering=fields)
            trial._may_restart = self._may_restart
            trial._translations = self._translations
            with suppress(CompileError):  # it is reported if it is still there in the end
                trial._try_out(self.root)

        self._fields = self._fields or gathered(try_out)
        return self._fields

    def _note_outside(self, function: FunctionGraph, types: tuple[Type, ...]) -> None:
        if self._gathering:
            operands = (each for node in function.graph.nodes() for each in node.operands)
            constants = dict.fromkeys(each for each in operands if type(each) is Const)
            for kind in (*types, *(type_of(each.value) for each in constants)):
                self._gathering.note_outside(kind)

    @cached_property
    def presumes_shapes(self) -> bool:
        """Whether a type that shapes decide, as that of `np.cross`, is taken to be the usual one.

        The alternative is a union with `object`, which is slower, and which no thread can hold. A
        call that meets other shapes starts again without presuming, if it can have changed nothing.
        """
        trial = Program(self.root, self.options, Fuel())
        trial.presumes_shapes = True
        try:
            functions = trial.typed_graphs() if self._may_restart else []
        except CompileError:
            return False
        has_loops = any(loop_nest(each.graph, [each.entry]) for each in functions)
        self.restarts = has_loops and not trial._effects[self.root].writes
        return self.restarts

    def build(self) -> None:
        """Put the root through the stages, and then each function that it is left calling."""
        pending = [self.root]
        for signature in pending:
            if signature not in self.functions:
                self._run_stages(signature)
                pending += _callees_of(self.functions[signature].graph)

    def as_body(self, *, is_built_in: bool) -> Body:
        """Build the program to be copied into its callers."""
        from typeinfer.analysis.effects import summaries

        self._is_body = True
        self.build()
        for function in self.functions.values():
            if function.is_recursive or not self.is_typed:
                graph = function.graph
                fault = "is recursive" if function.is_recursive else "has no types"
                message = f"{graph.name} {fault}, so it cannot be part of an implementation"
                raise CompileError([Diagnostic(message, graph.span, help="write it as a loop")])
            for node in function.graph.graph.nodes():
                if type(node) is Attempt:
                    message = "an implementation cannot catch an exception"
                    raise CompileError([Diagnostic(message, node.span, help="test with `if`")])
        typed = {key: (each.graph, each.result) for key, each in self.functions.items()}
        effects = summaries(lambda key: typed[key][0], lambda _: False)[self.root]
        return Body(self.root, dict(typed.items()), effects, is_built_in)

    def typed_graphs(self) -> list[FunctionGraph]:
        """The functions as they are once typed, at no cost in fuel. It raises as `build` does."""
        self._try_out(self.root)
        return list(self._trials.values())

    def _run_stages(self, signature: Signature) -> None:
        function, refused = self._source(signature)
        job = self._job(signature, self.fuel)
        history = self.graphs[signature] = {SOURCE: function}
        with self.fuel.scope(str(signature)):
            for stage in stages_of(job):
                function = history[stage.name] = self._run_stage(stage, function, job)
                if (refused and job.is_inferred) or (job.errors and not self.fuel.interfered):
                    break
        self.remarks[signature] = _unanswered(job._remarks, self.fuel.rewrites)
        errors = [] if self.fuel.interfered else job.errors
        if refused or errors:
            raise CompileError(_in_order(refused, errors))
        # Its callers were promised a type, which a result that lacked fuel may not have.
        promised = self._results.promised(signature) or job.result
        is_as_promised = promised == job.result or job.result is NEVER
        if not (job.result and is_as_promised and not job.errors and not generic_nodes(function)):
            can_interpret = self.options.backend == "interpreter" and untyped_writers(function)
            if job.is_inferred and not self.fuel.interfered and not can_interpret:
                raise CompileError([why_untyped(history)])
            self.is_typed = False
        result = promised if isinstance(promised, Type) else NEVER
        self.functions[signature] = TypedFunction(
            function,
            result,
            self._results.is_recursive(signature),
            job.may_thread and job.options.parallel,
        )

    def _options_of(self, signature: Signature) -> Options:
        own = signature.dialect._asdict() if isinstance(signature.dialect, Dialect) else {}
        own |= {} if signature.parallel is None else {"parallel": signature.parallel}
        return self.options._replace(**own) if own else self.options

    def _job(self, signature: Signature, fuel: Fuel, *, is_trial: bool = False) -> Job:
        options = self._options_of(signature)
        strict = UntaggedTypes if self._is_body else StrictTypes
        lattice = PromotingTypes() if options.promote else strict()
        table = table_with(options.tables, options.language)
        context = Context(table, lattice, _Calls(self, signature, options.parallel))
        job = Job(signature, context, options, fuel, is_trial=is_trial)
        job.may_thread &= not self._is_body
        return job

    def _translation(self, function: Any) -> tuple[FunctionGraph, list[Diagnostic]]:
        if function not in self._translations:
            self._translations[function] = translate(function)
        return self._translations[function]

    def _source(self, signature: Signature) -> tuple[FunctionGraph, list[Diagnostic]]:
        """The function's graph, as its declarations and its language have it."""
        if isinstance(signature.function, Outlined):
            return signature.function.graph, []
        if signature not in self._translations:
            python, declared = signature.function, signature.declared
            function, refused = self._translation(
                declared.source_of(python) if declared else python
            )
            for rewriter in filter(
                None, (signature.declared, self._options_of(signature).language)
            ):
                function = function if refused else rewriter.rewritten(function, signature.types)
            self._translations[signature] = function, refused
        return self._translations[signature]

    def _try_out(self, callee: Signature) -> Outcome:
        """Run the stages only as far as the one that infers types."""
        source, refused = self._source(callee)
        function, job = source, self._job(callee, Fuel(), is_trial=True)
        for stage in stages_of(job):
            if function is not source:
                self._changed_early.add(callee)
            self._note_outside(function, callee.types)
            function = self._run_stage(stage, function, job)
            if job.is_inferred:
                self._note_outside(function, ())
                if refused or job.errors or not job.result:
                    errors = _in_order(refused, job.errors)
                    raise CompileError(errors or [why_untyped({stage.name: function})])
                if is_standard(job.options):
                    self._trials[callee] = function
                return Outcome(job.result, job.arguments_after)
        message = f"{source.name} cannot be called, since its pipeline infers no types"
        raise CompileError([Diagnostic(message, source.span, help="keep the stage 'specialise'")])


class _Calls:
    """The rest of the program, as the calls in one function see it."""

    def __init__(self, program: Program, caller: Signature, parallel: bool) -> None:
        self._program, self._dialect, self._parallel = program, caller.dialect, parallel
        self._caller = caller
        self.gathering = program._gathering

    def fields(self) -> Fields:
        return self._program.fields()

    def signature(self, called: object, function: Any, types: tuple[Type, ...]) -> Signature:
        """A callee is in its caller's dialect, unless its own decorator gives it one."""
        options = read(getattr, called, "_options") if isinstance(called, Decorated) else _PLAIN
        is_parallel = self._parallel if options is _PLAIN else options.parallel
        parallel = None if is_parallel == self._program.options.parallel else is_parallel
        if (own := options.dialect) is None:
            return Signature(function, types, self._dialect, options.declared, parallel)
        is_roots = own == self._program.options.dialect
        return Signature(function, types, None if is_roots else own, options.declared, parallel)

    def own_types(self, function: Any) -> tuple[Type, ...]:
        return self._caller.types if function is self._caller.function else ()

    def result_type(self, callee: Signature) -> Type:
        return self._program._results.of(callee).result

    def arguments_after(self, callee: Signature) -> tuple[Type, ...]:
        return self._program._results.of(callee).arguments or callee.types

    def effects(self, callee: Signature) -> Effects:
        return self._program._effects[callee]

    def generic_graph(self, callee: Signature) -> FunctionGraph:
        return self._program._source(callee)[0]

    def typed_graph(self, callee: Signature) -> FunctionGraph | None:
        return self._program._trials.get(callee)

    def final_graph(self, callee: Signature) -> FunctionGraph:
        return self._program.functions[callee].graph

    def is_recursive(self, callee: Signature) -> bool:
        return self._program._results.is_recursive(callee)

    def may_presume_shapes(self) -> bool:
        return self._program.presumes_shapes

    def may_inline(self, callee: Signature) -> bool:
        """A copy is made of the source's graph, so it would miss what an early stage did."""
        is_alike = callee.dialect == self._dialect and callee not in self._program._changed_early
        keeps_threads = self._parallel or not self._program._options_of(callee).parallel
        is_plain = not self.is_recursive(callee) and not is_generator(self.generic_graph(callee))
        return is_alike and keeps_threads and is_plain

    def body(self, function: Any, types: tuple[Type, ...], *, is_built_in: bool) -> Body | None:
        """A body costs no fuel of its own: `inline_library` pays for all of it."""
        outer = self._program
        if is_built_in:
            found = _built_in_body(function, types, outer.options.verify)
            if isinstance(found, CompileError) and not outer.options.verify:
                return None
        elif (key := Signature(function, types, self._dialect)) in outer._bodies:
            found = outer._bodies[key]  # within itself, a call is of the real function
        else:
            program = Program(key, outer.options, Fuel())
            program._bodies, outer._bodies[key] = outer._bodies, None
            found = outer._bodies[key] = _body_of(program, is_built_in=False)
        if isinstance(found, CompileError):
            raise Unsupported("", causes=found.diagnostics)
        return found


def _body_of(program: Program, *, is_built_in: bool) -> Body | CompileError:
    try:
        return program.as_body(is_built_in=is_built_in)
    except CompileError as error:
        return error.with_traceback(None)


@lru_cache(maxsize=512)
def _built_in_body(
    function: Any, types: tuple[Type, ...], verify: bool
) -> Body | CompileError | None:
    """It depends on the installation alone. Its loops are short, so they get no second copies."""
    options = Options(pipeline=WITHOUT_LOOP_PASSES, verify=verify)
    with recording(None):
        return _body_of(Program(Signature(function, types), options, Fuel()), is_built_in=True)


def _unanswered(remarks: list[Remark], rewrites: list[Rewrite]) -> list[Remark]:
    """The first remark for each loop and rule, unless the rule fired on some copy of the loop."""
    first = {(each.rule, each.span): each for each in reversed(remarks)}
    for rewrite in rewrites if first else ():
        first.pop((rewrite.rule, rewrite.node.span), None)
    return list(first.values())[::-1]


def _callees_of(function: FunctionGraph) -> list[Signature]:
    values = filter(None, map(applied, function.graph.nodes()))
    return [callee for value in values for callee in callees_of(value.operation)]


def _in_order(refused: list[Diagnostic], errors: list[Diagnostic]) -> list[Diagnostic]:
    return sorted(refused + errors, key=lambda error: (*error.calls, error.span)[0][2:4])
