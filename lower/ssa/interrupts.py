"""Let Ctrl-C in, by counting the work that each loop does.

Counting inside a loop stops it from vectorising. So an innermost counted loop is cut into
chunks, and only the start of a chunk counts:

    chunk:  limit = the end of a chunk from counter towards stop;  count its work
    head:   if counter < limit: body, goto head
    more:   if counter < stop: goto chunk
"""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from cfg import FunctionGraph
from cfg.ir.nodes import Assign, Enter, Goto, Perform
from cfg.ir.values import Var
from hoopl import Graph, Label, Loop, loop_nest
from lower.ssa.bodies import FULL_BUDGET
from typeinfer.loops.counted import CountedLoop, counted_loop
from typeinfer.machine import Machine, Word
from typeinfer.operations.operation import Apply, Effect, Operation
from typeinfer.operations.table import ANY_ERROR
from typeinfer.types import INT, NONE, UINT64

_SHORT_TRIP = 256
"""A loop known to run no more often is left alone, so that LLVM can unroll it."""


def weight_of(nodes: Iterable[Any]) -> int:
    """A guess at the time that one pass over the nodes takes. Memory can be slow."""
    weight = 1
    for node in nodes:
        if isinstance(value := getattr(node, "value", None), Apply):
            operation = value.operation
            weight += 100 if ANY_ERROR in operation.checks else 8 if operation.effect else 2
    return weight


def add_polls(function: FunctionGraph) -> FunctionGraph:
    loops = loop_nest(function.graph, [function.entry])
    if not loops:
        return function
    blocks: dict[Label, list[Any]] = {k: list(block) for k, block in function.graph.blocks.items()}
    entries: dict[Label, list[Label]] = {}
    for label, block in function.graph.blocks.items():
        for successor in block.successors():
            entries.setdefault(successor, []).append(label)

    def visit(loop: Loop) -> int:
        """Gives the work of a whole run of the loop that it did not count itself."""
        inner = {label for child in loop.children for label in child.labels}
        own = [node for label in loop.labels if label not in inner for node in blocks[label]]
        weight = weight_of(own) + sum(map(visit, loop.children))
        counted = counted_loop(function.graph, loop, entries[loop.head])
        trips = counted.trips if counted else None
        if trips is not None and trips <= _SHORT_TRIP and weight * trips < FULL_BUDGET // 16:
            return weight * trips
        if counted and not loop.children:
            _cut_into_chunks(blocks, counted, weight)
        else:
            first = blocks[loop.head][0]
            blocks[loop.head].insert(1, Perform(Apply(_poll(weight), ()), span=first.span))
        return 0

    for loop in loops:
        visit(loop)
    return function.with_graph(Graph.of_blocks(blocks.values()))


def _poll(weight: int) -> Operation:
    return Operation("poll", (), NONE, lambda: None, lambda m: m.work(weight), effect=Effect.WRITES)


def _cut_into_chunks(blocks: dict[Label, list[Any]], loop: CountedLoop, weight: int) -> None:
    first, test, branch = blocks[loop.head]
    chunk, more, span = Label("chunk"), Label("more"), branch.span
    counter, limit = Var(loop.counter), Var("$limit")
    end = Apply(_chunk_end(loop.step, weight), (counter, loop.stop))
    blocks[chunk] = [
        evolve(first, label=chunk),
        Assign(limit.name, end, span=span),
        Goto(loop.head, span=span),
    ]
    blocks[loop.head] = [first, test.with_operands((counter, limit)), evolve(branch, if_false=more)]
    blocks[more] = [Enter(more, span=span), test, evolve(branch, if_true=chunk)]
    for label in loop.entries:
        blocks[label][-1] = blocks[label][-1].map_labels(
            lambda to: chunk if to is loop.head else to
        )


def _chunk_end(step: int, weight: int) -> Operation:
    longest = min(max(FULL_BUDGET // 2 // weight, 1) * abs(step), 2**62)

    def expand(m: Machine, counter: Word, stop: Word) -> Word:
        low, high = (counter, stop) if step > 0 else (stop, counter)
        distance = (low < high).select((high - low).cast(UINT64).at_most(longest), 0).cast(INT)
        m.work((distance / abs(step)).times(weight))
        return counter.plus(distance) if step > 0 else counter.minus(distance)

    return Operation("chunk", (INT, INT), INT, lambda _, stop: stop, expand, effect=Effect.WRITES)
