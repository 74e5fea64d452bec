"""Write down the conversions that the joins of a solved graph imply."""

from collections.abc import Iterator, Mapping, Set

from cfg import Enter, FunctionGraph, Goto, Instruction, Span, live_variables
from hoopl import Graph, Label
from typeinfer.inference.environment import Edge, Environment
from typeinfer.inference.transfer import TypeTransfer
from typeinfer.ir.conversions import ConvertIfBound, conversion, narrowing
from typeinfer.types import OBJECT, Union, leaves
from typeinfer.types.facts import UNBOUND_ATOM, Fact


class UnheldMismatch(Exception):
    """A variable with no one type goes on to join an object. It has no value to convert."""

    def __init__(self, name: str, fact: Fact, span: Span) -> None:
        self.name, self.fact, self.span = name, fact, span


def with_conversions(
    function: FunctionGraph,
    facts: Mapping[Label, Environment],
    transfer: TypeTransfer,
    joins: Set[Label],
) -> FunctionGraph:
    """On each edge into the joins, convert the live variables that have another type there.

    A conversion is no rewrite and costs no fuel: without it the graph would have no types.
    An edge from a branch gets a block of its own.
    """
    blocks = function.graph.blocks
    if not joins:
        return function
    live = live_variables(function)
    converted: list[list[Instruction]] = []
    for label in filter(live.__contains__, blocks):
        first, *middles, last = blocks[label]
        detours: dict[Label, Label] = {}
        edges = (
            () if joins.isdisjoint(last.successors()) else transfer.edges(function, facts, label)
        )
        for edge in edges:
            nodes = list(_conversions(live[target := edge.target], edge, last.span))
            if type(last) is Goto:
                middles += nodes
            elif nodes:
                detours[target] = detour = Label("edge")
                converted.append(
                    [Enter(detour, span=last.span), *nodes, Goto(target, span=last.span)]
                )
        if detours:
            last = last.map_labels(lambda to, detours=detours: detours.get(to, to))
        converted.append([first, *middles, last])
    return function.with_graph(Graph.of_blocks(converted))


def _conversions(live: frozenset[str], edge: Edge, span: Span) -> Iterator[Instruction]:
    for name in sorted(live) if edge.before is not edge.arriving else ():
        fact, target = edge.leaving.get(name), edge.arriving.get(name).type
        if isinstance(held := edge.before.get(name).type, Union) and fact.type != held:
            if held == target or not fact.type:
                continue
            yield narrowing(name, held, fact.type, span)
        if target and not fact.type and fact.typed_atoms and OBJECT in leaves([target]):
            raise UnheldMismatch(name, fact, span)
        if fact.type and target and fact.type != target:
            if UNBOUND_ATOM in fact.atoms:
                yield ConvertIfBound(name, target, fact.type, span=span)
            else:
                yield conversion(name, fact.type, target, span)
