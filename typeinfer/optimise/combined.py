"""The combined forward pass: types, constants, pruning, specialisation, inlining and ranges.

They need each other. A branch is pruned because its condition folded, which it did because the
operation was specialised, and a type that only the pruned side assigned never reaches a join.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from cfg import Assign, FunctionGraph, Instruction, Return
from cfg.diagnostics import Diagnostic
from cfg.ir.function import GENERATOR, is_generator
from hoopl import Forward, Fuel, Label, Rule, deep, pair, restart, then
from hoopl._tuples import NamedTuple
from typeinfer.analysis.ranges.lattice import NOTHING_KNOWN, UNREACHED
from typeinfer.analysis.ranges.transfer import with_counters
from typeinfer.inference.conversions import UnheldMismatch, with_conversions
from typeinfer.inference.environment import Environment
from typeinfer.inference.errors import Solution, errors_in, is_generic, mismatch_in
from typeinfer.inference.heads import LoopHeads
from typeinfer.inference.transfer import TypeTransfer, assigned, typed
from typeinfer.ir.table import AlwaysRaises, Context, Unsupported
from typeinfer.optimise.checks import RANGES
from typeinfer.optimise.constants import fold, propagate_constants, prune_branch, settle_bound_check
from typeinfer.optimise.inlining import Inline
from typeinfer.optimise.specialising import Specialise
from typeinfer.types import NEVER, Container, Type, erased
from typeinfer.types.contents import described, passed_in
from typeinfer.types.facts import NOTHING, Fact
from typeinfer.types.joins import StrictTypes

_ARGUMENT = "$argument{}"
"""Keeps the fact of a container that was passed in, whatever its parameter is assigned."""


class Inference(NamedTuple):
    """What `infer` found. The function is typed unless there are errors, or fuel ran short."""

    function: FunctionGraph
    result: Type | None
    errors: list[Diagnostic]
    arguments_after: tuple[Type, ...]
    """The types of the arguments, with what the function has stored in them."""


def infer(
    function: FunctionGraph,
    types: Sequence[Type],
    context: Context,
    fuel: Fuel,
    rules: Sequence[Rule] = (),
) -> Inference:
    """Specialise a function for the types of its arguments, in one fixpoint.

    That fixpoint presumes the function to be well typed (see `inference.heads`). If it is not,
    the graph is thrown away, and a run that presumes nothing gives the errors their right facts.
    """
    mark, combined = fuel.mark(), _CombinedPass(function, context, rules, presumes=True)
    solution = combined.run(types, fuel)
    errors = errors_in(solution, context)
    # Errors are excused when fuel is short, and then the interpreter runs the graph.
    if not combined.is_confirmed(solution) or (errors and fuel.interfered):
        fuel.rollback(mark)
        heads = {} if fuel.interfered else combined.at_heads(solution)
        combined = _CombinedPass(function, context, rules, presumes=False)
        solution = combined.run(types, fuel, heads)
        errors = errors_in(solution, context) or (errors if is_generic(solution) else [])
    specialised = function.with_graph(solution.graph)
    if not errors and not is_generic(solution):
        try:
            specialised = combined.converted(solution)
        except UnheldMismatch as unheld:
            errors = [mismatch_in(unheld.name, unheld.fact, unheld.span, context)]
    result = _generator(solution) if is_generator(function) else _result(solution)
    return Inference(specialised, result, errors, _after(solution, types))


class _CombinedPass:
    """Types paired with ranges, under a user's rules and ours."""

    def __init__(
        self, function: FunctionGraph, context: Context, rules: Sequence[Rule], *, presumes: bool
    ) -> None:
        self._function = function
        evaluate = partial(_evaluate, context)
        self._lattice = LoopHeads(
            context.lattice, function, evaluate, presumes=presumes, forgets=not rules
        )
        self._transfer = TypeTransfer(self._lattice, function, context)
        ours = then(
            propagate_constants,
            Specialise(context),
            fold,
            prune_branch,
            settle_bound_check,
            restart(Inline(context)),
        )
        counting = partial(with_counters, self._lattice.counters)
        ranges = Forward(RANGES.lattice, counting, RANGES.rewrite, name=RANGES.name)
        both = pair(Forward(self._lattice, self._transfer, deep(ours), name="types"), ranges)
        assert both.rewrite
        rewrite = both.rewrite
        if rules:
            from typeinfer.optimise.user_rules import adapted

            rewrite = then(*map(adapted, rules), rewrite)
        self._pass = Forward(both.lattice, both.transfer, rewrite, name="specialise")

    def run(
        self, types: Sequence[Type], fuel: Fuel, heads: Mapping[Label, Environment] = {}
    ) -> Solution:
        """Solve, starting from the arguments' types and from what is known at some loops' heads."""
        function, entry = self._function, self._lattice.nothing_bound
        if Container in map(type, types):
            from typeinfer.inference.gaps import with_gaps

            types = with_gaps(function, types)
        for at, (name, kind) in enumerate(zip(function.parameters, types, strict=True)):
            entry = entry.set(name, fact := passed_in(kind, name, function.span))
            if kind != fact.type:
                entry = entry.set(_ARGUMENT.format(at), fact)
        given = {head: (facts, UNREACHED) for head, facts in heads.items()}
        entries = {function.entry: (entry, NOTHING_KNOWN)} | given
        return self._pass.run(function.graph, entries, fuel, record=True)

    def at_heads(self, solution: Solution) -> dict[Label, Environment]:
        """The types that the solution has at each loop's head."""
        return {at: facts for at, facts in _types_in(solution).items() if at in self._lattice.loops}

    def converted(self, solution: Solution) -> FunctionGraph:
        """The solved function, with its conversions on its edges."""
        solved, facts = self._function.with_graph(solution.graph), _types_in(solution)
        return with_conversions(solved, facts, self._transfer, self._lattice.converting)

    def is_confirmed(self, solution: Solution) -> bool:
        """Whether the solution holds without what the heads presumed."""
        solved, facts = self._function.with_graph(solution.graph), _types_in(solution)
        edges = (edge for at in facts for edge in self._transfer.edges(solved, facts, at))
        return self._lattice.confirms(edges)


def _evaluate(context: Context, node: Assign, facts: Environment) -> Fact:
    """What the rules would make the assignment write, or nothing if it has no typed form."""
    value = node.value
    with suppress(Unsupported, AlwaysRaises):
        value = typed(value, facts, context) or value
    new: Instruction = node.with_value(value)
    for rule in propagate_constants, fold:
        new = rule(new, facts) or new
    assert isinstance(new, Assign)
    fact = assigned(new.value, node.span, facts)
    return fact if fact and fact.type is not NEVER else NOTHING


def _types_in(solution: Solution) -> dict[Label, Environment]:
    return {label: types for label, (types, _ranges) in solution.facts.items()}


def _result(solution: Solution) -> Type | None:
    for label, block in solution.graph.blocks.items():
        if type(block.last) is Return:
            *_, (_node, (facts, _ranges), _after) = solution.walk(label)
            fact = facts.of(block.last.result)
            return fact.type and described(fact)
    return NEVER


def _generator(solution: Solution) -> Type | None:
    """The type of a generator, with all that it yields. It need never reach its end."""
    fact = NOTHING
    for label in solution.graph.blocks:
        *_, (_node, (facts, _ranges), _after) = solution.walk(label)
        fact = StrictTypes().join(fact, facts.get(GENERATOR))
    return fact.type and described(fact)


def _after(solution: Solution, types: Sequence[Type]) -> tuple[Type, ...]:
    """Contents only rise, so the ends of the blocks cover every way of leaving."""
    found = {at: NOTHING for at, kind in enumerate(types) if kind != erased(kind)}
    for label in solution.graph.blocks if found else ():
        *_, (_node, (facts, _ranges), _after) = solution.walk(label)
        for at in found:
            found[at] = StrictTypes().join(found[at], facts.get(_ARGUMENT.format(at)))
    return tuple(described(found[at]) if at in found else kind for at, kind in enumerate(types))
