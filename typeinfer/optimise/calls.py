"""The rewrites of the calls that are left when the types are settled."""

from cfg import FunctionGraph, Instruction
from hoopl import Fuel
from hoopl._frozen import evolve
from typeinfer.ir.calls import has_body_to_inline, invocation_of
from typeinfer.ir.effects import Memory
from typeinfer.ir.operation import applied, with_operation
from typeinfer.ir.table import Callees
from typeinfer.machine import Check

CALLEE_ERROR = Check("callee", Exception)


def summarise_calls(function: FunctionGraph, callees: Callees, fuel: Fuel) -> FunctionGraph:
    """Give each call its callee's effects, so that later passes can remove it or move a read."""

    def summarised(node: Instruction) -> Instruction:
        if not (call := invocation_of(node)):
            return node
        effects = call.effects(callees.effects(call.callee))
        if Memory.INTERPRETER in effects.writes:
            return node
        checks = (CALLEE_ERROR,) if effects.may_raise else ()
        new = with_operation(node, lambda old: evolve(old, effect=effects, checks=checks))
        return (
            new
            if fuel.draw("summarise_call", node, new, str(effects), stage="specialise")
            else node
        )

    if not any(map(invocation_of, function.graph.nodes())):
        return function
    return function.with_graph(function.graph.map_nodes(summarised))


def inline_library(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    """Run the body of each library function that has one, in place of the real function."""

    def has_body(node: object) -> bool:
        return (value := applied(node)) is not None and has_body_to_inline(value.operation)

    def rewritten(node: Instruction) -> Instruction:
        if not has_body(node):
            return node
        new = with_operation(node, lambda old: old.detail.inline(old))
        return new if fuel.draw("inline_library", node, new, stage="specialise") else node

    if not any(map(has_body, function.graph.nodes())):
        return function
    return function.with_graph(function.graph.map_nodes(rewritten))
