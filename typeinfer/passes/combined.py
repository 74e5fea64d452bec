"""The combined forward pass: types, constants, branch pruning, specialisation and inlining.

They need each other. A branch is pruned because its condition folded, which it did because the
operation was specialised, and a type that only the pruned side assigned never reaches a join.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cfg import Enter, FunctionGraph, Return
from cfg.diagnostics import Diagnostic
from hoopl import Forward, Fuel, Graph, Label, Loop, Result, Rule, deep, loop_nest, restart, then
from typeinfer.lattice.environment import Environment, Environments
from typeinfer.lattice.facts import Fact, fact_of_type
from typeinfer.operations.table import Context
from typeinfer.passes.constants import fold, propagate_constants, prune_branch, settle_bound_check
from typeinfer.passes.errors import errors_in
from typeinfer.passes.inlining import Inline
from typeinfer.passes.specialising import Specialise
from typeinfer.passes.types import Seeds, TypeTransfer
from typeinfer.passes.user_rules import adapted
from typeinfer.types import NEVER, Scalar, Type


class Inference(NamedTuple):
    function: FunctionGraph
    """Each block's first node holds the facts there."""
    result: Type | None
    errors: list[Diagnostic]
    solution: Result[Environment]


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
    rewrite = then(*map(adapted, rules), ours)

    seeds: Seeds = {}
    while True:
        mark = fuel.mark()
        forward = Forward(
            lattice, TypeTransfer(lattice, function, seeds), rewrite, name="specialise"
        )
        solution = forward.run(function.graph, {function.entry: entry}, fuel=fuel)
        errors = errors_in(solution, context)
        more = _adopted_types(function, solution) if errors and not fuel.denied else {}
        if all(more[label].keys() <= seeds.get(label, {}).keys() for label in more):
            return Inference(_annotated(function, solution), _result(solution), errors, solution)
        seeds = {
            label: {**more.get(label, {}), **seeds.get(label, {})} for label in {*seeds, *more}
        }
        fuel.rollback(mark)


def _adopted_types(function: FunctionGraph, solution: Result[Environment]) -> Seeds:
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
            for name, fact in solution.facts[head].items()
            if fact.type and adopted(fact)
        }
        for head in heads(loop_nest(solution.graph, [function.entry]))
    }


def _annotated(function: FunctionGraph, solution: Result[Environment]) -> FunctionGraph:
    blocks = []
    for label, block in solution.graph.blocks.items():
        first, _before, facts = next(iter(solution.walk(label)))
        if type(first) is Enter:
            between = first.between_statements
            first = Enter(label, span=first.span, between_statements=between, facts=facts)
        blocks.append((first, *block.middles, block.last))
    return function.with_graph(Graph.of_blocks(blocks))


def _result(solution: Result[Any]) -> Type | None:
    for label, block in solution.graph.blocks.items():
        if type(block.last) is Return:
            *_, (_node, facts, _after) = solution.walk(label)
            kind: Type | None = facts.of(block.last.result).type
            return kind
    return NEVER
