"""Let Ctrl-C in, by counting the work that each loop does.

Counting inside a loop stops it from vectorising. So a counted loop that has no long loop inside is
cut into chunks, and only the start of a chunk counts.
"""

from collections.abc import Iterable
from typing import Any

from cfg import FunctionGraph
from cfg.ir.nodes import Perform
from cfg.ir.values import Var
from hoopl import Loop
from lower.ssa.bodies import FULL_BUDGET
from typeinfer.loops.counted import CountedLoop, counted_loop
from typeinfer.loops.cutting import cut
from typeinfer.loops.editing import Editor
from typeinfer.machine import Machine, Word
from typeinfer.operations.operation import Apply, Effect, Operation
from typeinfer.operations.python.integers import INEXACT_OPERAND
from typeinfer.operations.table import ANY_ERROR
from typeinfer.types import INT, NONE, UINT64

_SHORT_TRIP = 256
"""A loop known to run no more often is left alone, so that LLVM can unroll it."""
_CALL = 100
_MOST_UNCOUNTED = 4 * _CALL
"""Short loops that come to more are counted as their function starts: no caller can see them."""
_REMAINDERS = {
    *("mod", "imod", "fmod", "remainder", "divmod", "floordiv", "ifloordiv", "floor_divide"),
}
"""Of floats, these take a step for each bit between the operands' exponents."""


def weight_of(nodes: Iterable[Any]) -> int:
    """A guess at the time that one pass over the nodes takes."""
    values = (getattr(node, "value", None) for node in nodes)
    return 1 + sum(_weight(value.operation) for value in values if isinstance(value, Apply))


def _weight(operation: Operation) -> int:
    """Memory can be slow, and so can an operation that has a loop of its own."""
    name = getattr(operation.meaning, "__name__", "")
    if name in _REMAINDERS and any(getattr(kind, "kind", "") == "f" for kind in operation.operands):
        return 2 * _CALL
    if ANY_ERROR in operation.checks:
        return _CALL
    if name in ("gcd", "lcm") or INEXACT_OPERAND in operation.checks:
        return 16
    return 8 if operation.effect else 2


def add_polls(function: FunctionGraph) -> FunctionGraph:
    editor = Editor(function)
    if not editor.loops:
        return function
    hot = editor.hot_labels()
    counted_loops = {loop.head: counted_loop(editor, loop) for loop in editor.all_loops()}

    def visit(loop: Loop) -> int:
        """Gives the work of a whole run of the loop that it did not count itself."""
        inner = {label for child in loop.children for label in child.labels}
        weight = weight_of(editor.nodes(label for label in loop.labels if label not in inner))
        inner_weights = list(map(visit, loop.children))
        weight += sum(inner_weights)
        counted = counted_loops[loop.head]
        trips = counted.trips if counted else None
        if trips is not None and trips <= _SHORT_TRIP and weight * trips < FULL_BUDGET // 16:
            return weight * max(trips, 1)
        if counted and counted.step.constant and loop.head in hot and all(inner_weights):
            end = Apply(_chunk_end(counted, weight), (Var(counted.counter), counted.stop))
            cut(editor, loop, counted, "chunk", end)
        else:
            _count_at(editor.blocks[loop.head], weight)
        return 0

    if (uncounted := sum(map(visit, editor.loops))) > _MOST_UNCOUNTED:
        _count_at(editor.blocks[function.entry], uncounted)
    return editor.finish()


def _count_at(block: list[Any], weight: int) -> None:
    block.insert(1, Perform(Apply(_poll(weight), ()), span=block[0].span))


def _poll(weight: int) -> Operation:
    return Operation("poll", (), NONE, lambda: None, lambda m: m.work(weight), effect=Effect.WRITES)


def _chunk_end(loop: CountedLoop, weight: int) -> Operation:
    stride = abs(loop.step.constant or 1)
    longest = min(max(FULL_BUDGET // 2 // weight, 1) * stride, 2**62)

    def expand(m: Machine, counter: Word, stop: Word) -> Word:
        low, high = (counter, stop)[:: loop.direction]
        distance = (high.at_least(low) - low).cast(UINT64)
        m.work((distance.at_most(longest) / stride).cast(INT).times(weight))
        return (distance > longest).select(counter + loop.direction * longest, stop)

    return Operation("chunk", (INT, INT), INT, lambda _, stop: stop, expand, effect=Effect.WRITES)
