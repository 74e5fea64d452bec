"""Let Ctrl-C in: each loop counts its work, and polls for signals when the budget is spent."""

from operator import methodcaller

from attrs import evolve

from cfg import FunctionGraph, Perform
from hoopl import Graph, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.ir.effects import Effects
from typeinfer.ir.hints import Bounded
from typeinfer.ir.operation import Apply, Operation
from typeinfer.ir.work import CALL, uncounted_work, work_per_iteration
from typeinfer.types import NONE

_MOST_UNCOUNTED = 4 * CALL
"""Short loops that come to more are counted as their function starts: no caller can see them."""


def add_polls(function: FunctionGraph) -> FunctionGraph:
    """The function with a poll at the head of each loop whose work nothing else counts."""
    if not (outermost := loop_nest(function.graph, [function.entry])):
        return function
    blocks = {label: list(block) for label, block in function.graph.blocks.items()}
    amounts = {
        loop.head: work_per_iteration(blocks, loop)
        for loop in loops_within(outermost)
        if type(blocks[loop.head][0]) is not Bounded
    }
    if (uncounted := uncounted_work(blocks, outermost)) > _MOST_UNCOUNTED:
        amounts[function.entry] = uncounted
    for label, amount in amounts.items():
        blocks[label].insert(1, Perform(Apply(_poll(amount), ()), span=blocks[label][0].span))
    return function.with_graph(Graph.of_blocks(blocks.values()))


def count_work(function: FunctionGraph) -> FunctionGraph:
    """The function as part of one bulk operation: its loops all end, so they only count their work.

    An innermost loop is left with no branch, and can vectorise.
    """
    blocks = {label: list(block) for label, block in function.graph.blocks.items()}
    for loop in loops_within(loop_nest(function.graph, [function.entry])):
        amount = work_per_iteration(blocks, loop)
        spend = methodcaller("spend", amount, in_loop=bool(loop.children))
        count = evolve(_poll(amount), expand=spend)
        blocks[loop.head].insert(1, Perform(Apply(count, ()), span=function.span))
    return function.with_graph(Graph.of_blocks(blocks.values()))


def _poll(amount: int) -> Operation:
    effects = Effects(polls=True)
    return Operation("poll", (), NONE, lambda: None, lambda m: m.work(amount), effect=effects)
