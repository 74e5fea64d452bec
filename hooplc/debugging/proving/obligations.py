"""One compilation, and what each of its rewrites obliges us to prove."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from types import FunctionType

from cfg import FunctionGraph, Instruction, Raise
from cfg.analyses.liveness import live_variables
from cfg.ir.control import Attempt, EndAttempt
from cfg.ir.nodes import RETURN
from hoopl import Graph, Rewrite
from hooplc.compiling.compilation import Compilation
from hooplc.compiling.pipeline import Job, Stage, run_stage, standard_pipeline
from hooplc.compiling.untyped import is_typed
from hooplc.debugging.proving.deciding import Obligation
from hooplc.debugging.proving.paths import Observed, arguments_of
from hooplc.dispatch.options import Options
from lower.ssa.fuel import STAGE as LOWERING
from typeinfer.analysis.ranges.lattice import NOTHING_KNOWN, Ranges
from typeinfer.inference.environment import Environment, Environments
from typeinfer.ir.operation import applied
from typeinfer.ir.verifier import types_before
from typeinfer.machine.evaluator import Unmodelled
from typeinfer.types import INT, Scalar, Type
from typeinfer.types.facts import fact_of_type


class Setting:
    """The graph that some rewrites were made on."""

    def __init__(self, function: FunctionGraph, job: Job, *, is_ours: bool) -> None:
        self._function, self._job, self._is_ours = function, job, is_ours

    def obligation(self, rewrite: Rewrite) -> Obligation:
        """Raises `Unmodelled` for a rewrite that is not one of a node under its facts."""
        node, replacement, rule = rewrite.node, rewrite.replacement, ""
        match rewrite.fact:
            case (Environment() as facts, Ranges() as ranges):
                observed = self._observed(rewrite)
                return Obligation(node, replacement, facts, ranges, observed, self._job.context)
            case frozenset() as live if self._is_ours:
                observed = Observed(self._observed(rewrite).usually & live)
            case str() | None if not self._is_ours:
                observed = self._observed(rewrite)
            case str() if (
                rewrite.stage == LOWERING and (old := applied(node)) and old.operation.opcode
            ):
                replacement = Graph.of_nodes([node])
                rule, observed = rewrite.rule, Observed(frozenset(node.writes()))
            case str() if _changes_only_arithmetic(rewrite):
                rule, observed = rewrite.rule, Observed(frozenset(node.writes()))
            case _:
                raise Unmodelled("a rewrite that rests on more than a node and its facts")
        facts = self._types(node)
        return Obligation(
            node, replacement, facts, NOTHING_KNOWN, observed, self._job.context, rule
        )

    def _observed(self, rewrite: Rewrite) -> Observed:
        """A replacement may have variables of its own, which nothing else reads."""
        read, outer = set(self._read), rewrite
        while outer._parent:
            outer = outer._parent
            read.update(name for node in outer.replacement.nodes() for name in node.reads())
        written = {name for node in rewrite.replacement.nodes() for name in node.writes()}
        is_exit = not getattr(rewrite.node, "successors", lambda: True)()
        usually = frozenset([*rewrite.node.writes(), *(read & written), *[RETURN] * is_exit])
        by_handler = self._read_by_handler.get(id(outer.node), frozenset()) & written
        if type(rewrite.node) is Raise:
            raises = (n for n in (rewrite.node, *rewrite.replacement.nodes()) if type(n) is Raise)
            by_handler = by_handler.union(*map(arguments_of, raises))
        return Observed(usually, by_handler)

    @cached_property
    def _read_by_handler(self) -> Mapping[int, frozenset[str]]:
        """For each node that is guarded, what is live at its handler."""
        graph, live = self._function.graph, live_variables(self._function)
        attempts = (node for node in graph.nodes() if type(node) is Attempt)
        return {
            id(node): live.get(each.handler, frozenset())
            for each in attempts
            for node in takewhile(
                lambda node: type(node) is not EndAttempt, graph.blocks[each.body]
            )
        }

    @cached_property
    def _read(self) -> set[str]:
        return {name for node in self._function.graph.nodes() for name in node.reads()}

    @cached_property
    def _types_by_node(self) -> Mapping[int, Mapping[str, Type]]:
        if not is_typed(self._function):
            return {}
        found = types_before(self._function, self._job.signature.types)
        return {id(node): types for node, types in found}

    def _types(self, node: Instruction) -> Environment:
        if id(node) not in self._types_by_node:
            raise Unmodelled("a node whose operands' types are unknown")
        types = dict(self._types_by_node[id(node)])
        for name in node.writes():  # what it overwrites may have been anything
            types.setdefault(name, value.operation.result if (value := applied(node)) else INT)
        facts = Environments(self._job.context.lattice).nothing_bound
        for name, kind in types.items():
            facts = facts.set(name, fact_of_type(kind))
        return facts


def _changes_only_arithmetic(rewrite: Rewrite) -> bool:
    """Whether an operation on numbers gets another expansion, and keeps its operands and checks."""
    old, [new, *others] = applied(rewrite.node), [*map(applied, rewrite.replacement.nodes()), None]
    if not (old and new and old.operation.opcode) or len(others) > 1:
        return False
    are_numbers = all(isinstance(kind, Scalar) for kind in old.operation.operands)
    is_alike = (old.arguments, old.operation.checks) == (new.arguments, new.operation.checks)
    return are_numbers and is_alike and old.operation.expand is not new.operation.expand


def rewrites_of(
    function: FunctionType, types: tuple[Type, ...], options: Options
) -> Iterator[tuple[Rewrite, Setting]]:
    """Compile a function as far as SSA, and give each rewrite that survived."""
    settings: dict[int, Setting] = {}
    final: dict[str, Setting] = {}

    def watching(stage: Stage, graph: FunctionGraph, job: Job) -> FunctionGraph:
        first = len(job.fuel.rewrites)
        result = run_stage(stage, graph, job)
        if not job.is_trial:
            setting = Setting(graph, job, is_ours=stage in standard_pipeline())
            settings.update((id(each), setting) for each in job.fuel.rewrites[first:])
            final[str(job.signature)] = Setting(result, job, is_ours=True)
        return result

    options = options._replace(backend="interpreter")
    compilation = Compilation(function, types, options, run_stage=watching)
    if compilation.result_type is not None:
        compilation._module  # noqa: B018  # the expansions draw fuel as it is built
    for rewrite in compilation.rewrites:
        scope = str(rewrite.identity.scope[0]).removesuffix(".gil").removesuffix(".nogil")
        yield rewrite, settings.get(id(rewrite)) or final[scope]
