"""Let Ctrl-C in, by counting the work that each loop does.

Counting inside a loop stops it from vectorising. So a counted loop that has no long loop inside is
cut into chunks, and only the start of a chunk counts. A loop whose every turn runs one that counts
leaves its own counting to that one.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from cfg import FunctionGraph
from cfg.ir.nodes import Perform
from cfg.ir.values import Var
from hoopl import Label, Loop
from lower.ssa.bodies import FULL_BUDGET
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Apply, Operation
from typeinfer.ir.table import Invocation
from typeinfer.machine import Machine, Word
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.optimise.loops.counted import CountedLoop, counted_loop
from typeinfer.optimise.loops.cutting import cut
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import INT, NONE, UINT64, Scalar

_SHORT_TRIP = 256
"""A loop known to run no more often is left alone, so that LLVM can unroll it."""
_CALL = 100
_MOST_UNCOUNTED = 4 * _CALL
"""Short loops that come to more are counted as their function starts: no caller can see them."""


def weight_of(nodes: Iterable[Any]) -> int:
    """A guess at the time that one pass over the nodes takes."""
    values = (getattr(node, "value", None) for node in nodes)
    return 1 + sum(_weight(value.operation) for value in values if isinstance(value, Apply))


def _weight(operation: Operation) -> int:
    """Memory can be slow, and so can an operation that has a loop of its own."""
    if ANY_ERROR in operation.checks or type(operation.detail) is Invocation:
        return _CALL
    cost = operation.opcode.cost if operation.opcode else {}
    costs = [cost.get(kind.kind, 0) for kind in operation.operands if type(kind) is Scalar]
    return max([8 if operation.effect else 2, *costs])


def add_polls(function: FunctionGraph) -> FunctionGraph:
    editor = Editor(function)
    if not editor.loops:
        return function
    counted_loops = {loop.head: counted_loop(editor, loop) for loop in editor.all_loops()}
    per_turn: dict[Label, int] = {}
    """The work that each loop must count. Short loops are not listed."""

    def weigh(loop: Loop) -> int:
        """Gives the work of a whole run of the loop that it does not count itself."""
        inner = {label for child in loop.children for label in child.labels}
        weight = weight_of(editor.nodes(label for label in loop.labels if label not in inner))
        weight += sum(map(weigh, loop.children))
        counted = counted_loops[loop.head]
        trips = counted.trips if counted else None
        if trips is not None and trips <= _SHORT_TRIP and weight * trips < FULL_BUDGET // 16:
            return weight * max(trips, 1)
        per_turn[loop.head] = weight
        return 0

    if (uncounted := sum(map(weigh, editor.loops))) > _MOST_UNCOUNTED:
        _count_at(editor.blocks[function.entry], uncounted)
    long_loops = [loop for loop in reversed(editor.all_loops()) if loop.head in per_turn]
    per_run = _hand_down(editor, long_loops, per_turn)
    hot = editor.hot_labels()
    for loop in (loop for loop in long_loops if loop.head in per_run):
        counted, weights = counted_loops[loop.head], (per_turn[loop.head], per_run[loop.head])
        is_tight = per_turn.keys().isdisjoint(loop.labels[1:])
        if counted and counted.step.constant and loop.head in hot and is_tight:
            cut(editor, loop, counted, "chunk", *_chunk_ends(counted, *weights))
        else:
            _count_at(editor.blocks[loop.head], sum(weights))
    return editor.finish()


def _hand_down(editor: Editor, loops: list[Loop], per_turn: dict[Label, int]) -> dict[Label, int]:
    """The loops that count, each with the work that it counts for a turn of its parent.

    Inner loops must come first. One that counts does so even if it makes no turn.
    """
    per_run: dict[Label, int] = {}
    for loop in loops:
        if (child := _child_of_every_turn(editor, loop)) and child in per_run:
            per_run[child] = per_turn[loop.head]
        else:
            per_run[loop.head] = 0
    return per_run


def _child_of_every_turn(editor: Editor, loop: Loop) -> Label | None:
    """The head of an inner loop that the one way on from the loop's own head leads to."""
    heads, inside = {child.head for child in loop.children}, set(loop.labels)
    label = loop.head
    while label not in heads:  # every other cycle goes through the loop's head
        ways = inside.intersection(editor.blocks[label][-1].successors())
        if len(ways) != 1 or (label := ways.pop()) is loop.head:
            return None
    return label


def _count_at(block: list[Any], weight: int) -> None:
    block.insert(1, Perform(Apply(_poll(weight), ()), span=block[0].span))


def _poll(weight: int) -> Operation:
    return Operation("poll", (), NONE, lambda: None, lambda m: m.work(weight), effect=Effect.WRITES)


def _chunk_ends(loop: CountedLoop, per_turn: int, per_run: int) -> list[Apply]:
    """Of the first chunk and of any other. Each counts its work before it starts."""
    stride = abs(loop.step.constant or 1)
    longest = min(max(FULL_BUDGET // 2 // per_turn, 1) * stride, 2**62)

    def expand(m: Machine, counter: Word, stop: Word, *, is_first: bool) -> Word:
        low, high = (counter, stop)[:: loop.direction]
        distance = (high.at_least(low) - low).cast(UINT64)
        if is_first:
            turns = (distance.at_most(longest) / stride).cast(INT)
            m.work(turns.times(per_turn).plus(per_run + per_turn))
        else:
            m.work(FULL_BUDGET // 2)
        return (distance > longest).select(counter + loop.direction * longest, stop)

    expansions = (partial(expand, is_first=is_first) for is_first in (True, False))
    return [
        Apply(
            Operation("chunk", (INT, INT), INT, lambda _, stop: stop, each, effect=Effect.WRITES),
            (Var(loop.counter), loop.stop),
        )
        for each in expansions
    ]
