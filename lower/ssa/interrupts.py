"""Let Ctrl-C in: each loop counts its work, and polls for signals when the budget is spent."""

from collections.abc import Callable
from operator import methodcaller

from cfg import FunctionGraph, Instruction, Perform
from hoopl import Graph, Label, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.ir.effects import Effects
from typeinfer.ir.hints import Bounded
from typeinfer.ir.operation import Apply, Operation, applied
from typeinfer.ir.work import CALL, uncounted_work, work_per_iteration
from typeinfer.machine import Machine
from typeinfer.machine.checks import POLL
from typeinfer.types import NONE

_MOST_UNCOUNTED = 4 * CALL
"""Short loops that come to more are counted as their function starts: no caller can see them."""
_SLIGHT = 32
"""So little work is not worth counting, beside that of an inner loop that every iteration meets."""


def add_polls(function: FunctionGraph) -> FunctionGraph:
    """The function with its work counted, and with a poll on every way round each long loop."""
    if not (outermost := loop_nest(function.graph, [function.entry])):
        return function
    blocks = {label: list(block) for label, block in function.graph.blocks.items()}
    polling = {label for label, block in blocks.items() if any(map(_polls, block))}

    def count(label: Label, amount: int, *, polls: bool = True) -> None:
        operation = _counting(methodcaller("work", amount))
        value = Apply(operation if polls else operation.without(POLL), ())
        blocks[label].insert(1, Perform(value, span=blocks[label][0].span))
        if polls:
            polling.add(label)

    for loop in reversed(loops_within(outermost)):
        if type(blocks[loop.head][0]) is not Bounded:
            polls, amount = _can_avoid(function, loop, polling), work_per_iteration(blocks, loop)
            if polls or amount > _SLIGHT or not loop.children:
                count(loop.head, amount, polls=polls)
    if (uncounted := uncounted_work(blocks, outermost)) > _MOST_UNCOUNTED:
        count(function.entry, uncounted)
    return function.with_graph(Graph.of_blocks(blocks.values()))


def count_work(function: FunctionGraph) -> FunctionGraph:
    """The function as part of one bulk operation: its loops all end, so they only count their work.

    An innermost loop is left with no branch, and can vectorise.
    """
    blocks = {label: list(block) for label, block in function.graph.blocks.items()}
    for loop in loops_within(loop_nest(function.graph, [function.entry])):
        amount = work_per_iteration(blocks, loop)
        count = _counting(methodcaller("spend", amount, in_loop=bool(loop.children)))
        blocks[loop.head].insert(1, Perform(Apply(count, ()), span=function.span))
    return function.with_graph(Graph.of_blocks(blocks.values()))


def _counting(expand: Callable[[Machine], None]) -> Operation:
    effects = Effects(polls=True)
    return Operation("poll", (), NONE, lambda: None, expand, checks=(POLL,), effect=effects)


def _polls(node: Instruction) -> bool:
    value = applied(node)
    return value is not None and POLL in value.operation.checks


def _can_avoid(function: FunctionGraph, loop: Loop, polling: set[Label]) -> bool:
    """Whether some way round the loop meets none of the blocks that poll."""
    unseen, pending = set(loop.labels) - polling, [] if loop.head in polling else [loop.head]
    for label in pending:
        successors = function.graph.blocks[label].successors()
        if loop.head in successors:
            return True
        pending += unseen.intersection(successors)
        unseen.difference_update(successors)
    return False
