"""The combined forward pass: types, constants, pruning, specialisation, inlining and ranges.

They need each other. A branch is pruned because its condition folded, which it did because the
operation was specialised, and a type that only the pruned side assigned never reaches a join.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cfg import FunctionGraph, Return
from cfg.diagnostics import Diagnostic
from hoopl import Forward, Fuel, Label, Loop, Rule, deep, loop_nest, pair, restart, then
from typeinfer.analysis.ranges.lattice import NOTHING_KNOWN
from typeinfer.inference.conversions import with_conversions
from typeinfer.inference.environment import Environments
from typeinfer.inference.errors import Solution, errors_in, is_generic
from typeinfer.inference.facts import NOTHING, UNKNOWN, Fact, fact_of_type
from typeinfer.inference.transfer import Seeds, TypeTransfer
from typeinfer.ir.table import Context
from typeinfer.optimise.checks import RANGES
from typeinfer.optimise.constants import fold, propagate_constants, prune_branch, settle_bound_check
from typeinfer.optimise.inlining import Inline
from typeinfer.optimise.specialising import Specialise
from typeinfer.optimise.user_rules import adapted
from typeinfer.types import NEVER, Scalar, Type


class Inference(NamedTuple):
    function: FunctionGraph
    result: Type | None
    errors: list[Diagnostic]
    solution: Solution


def infer(
    function: FunctionGraph,
    types: Sequence[Type],
    context: Context,
    fuel: Fuel,
    rules: Sequence[Rule] = (),
) -> Inference:
    lattice = Environments(context.lattice)
    entry = lattice.nothing_bound
    for name, kind in zip(function.parameters, types, strict=True):
        entry = entry.set(name, fact_of_type(kind).assigned_at(function.span))
    ours = deep(
        then(
            propagate_constants,
            Specialise(context),
            fold,
            prune_branch,
            settle_bound_check,
            restart(Inline(context)),
        )
    )

    def solve(fuel: Fuel, seeds: Seeds, failed: Fact) -> Solution:
        transfer = TypeTransfer(lattice, function, seeds, failed)
        both = pair(Forward(lattice, transfer, ours, name="types"), RANGES)
        assert both.rewrite
        rewrite = then(*map(adapted, rules), both.rewrite)
        combined = Forward(both.lattice, both.transfer, rewrite, name="specialise")
        return combined.run(function.graph, {function.entry: (entry, NOTHING_KNOWN)}, fuel=fuel)

    seeds: Seeds = {}
    failed = UNKNOWN
    while True:
        mark = fuel.mark()
        solution = solve(fuel, seeds, failed)
        errors = errors_in(solution, context)
        if fuel.interfered and failed is NOTHING:
            failed = UNKNOWN  # an operation that lacks fuel does give a value
            fuel.rollback(mark)
            continue
        if fuel.interfered:
            break
        if (
            failed is UNKNOWN
            and is_generic(solution)
            and loop_nest(function.graph, [function.entry])
        ):
            # In `x = unsupported(x)`, the unknown result comes round the loop and hides its own
            # cause. So solve again with a failure giving no value at all.
            hopeful = solve(Fuel(), seeds, NOTHING)
            if not is_generic(hopeful):
                failed = NOTHING  # only a speculation had failed
                fuel.rollback(mark)
                continue
            errors = errors_in(hopeful, context) or errors
            more = _adopted_types(function, hopeful)
        else:
            more = _adopted_types(function, solution) if errors else {}
        if all(more[label].keys() <= seeds.get(label, {}).keys() for label in more):
            break
        seeds = {
            label: {**more.get(label, {}), **seeds.get(label, {})} for label in {*seeds, *more}
        }
        fuel.rollback(mark)
    typed = function.with_graph(solution.graph)
    if not errors and not is_generic(solution):
        facts = {label: types for label, (types, _ranges) in solution.facts.items()}
        typed = with_conversions(typed, facts, TypeTransfer(lattice, function, seeds, failed))
    return Inference(typed, _result(solution), errors, solution)


def _adopted_types(function: FunctionGraph, solution: Solution) -> Seeds:
    """The NumPy types that Python constants took on at the heads of loops.

        x = v = 0.0
        for a in float32s:
            x += v * dt
            v += a

    The first visit cannot know that `v` is a float32, so it takes `x` for a float, and that
    guess stays in the facts as a mismatch. Solving again with the type of `v` given removes it.
    """

    def heads(loops: Sequence[Loop]) -> Iterator[Label]:
        for loop in loops:
            yield loop.head
            yield from heads(loop.children)

    def adopted(fact: Fact) -> bool:
        return isinstance(fact.type, Scalar) and fact.type.is_numpy and len(fact.typed_atoms) > 1

    return {
        head: {
            name: Fact(fact_of_type(fact.type).atoms, fact.type, None, fact.places)
            for name, fact in solution.facts[head][0].items()
            if fact.type and adopted(fact)
        }
        for head in heads(loop_nest(solution.graph, [function.entry]))
    }


def _result(solution: Solution) -> Type | None:
    for label, block in solution.graph.blocks.items():
        if type(block.last) is Return:
            *_, (_node, (facts, _ranges), _after) = solution.walk(label)
            kind: Type | None = facts.of(block.last.result).type
            return kind
    return NEVER
