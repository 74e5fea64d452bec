"""The rewrite that gives a call its callee's effects, in place of the worst that a call can do."""

from attrs import evolve

from cfg import FunctionGraph, Instruction
from hoopl import Fuel
from typeinfer.ir.effects import Memory
from typeinfer.ir.operation import with_operation
from typeinfer.ir.table import Callees, invocation_of
from typeinfer.machine import Check

CALLEE_ERROR = Check("callee", Exception)


def summarise_calls(function: FunctionGraph, callees: Callees, fuel: Fuel) -> FunctionGraph:
    """Later passes can then remove a call, or move a read of memory across it."""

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
