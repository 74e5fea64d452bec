"""Loops that step a counter towards a fixed end: `for` over a range, and `while i < n`."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from cfg import Assign, Branch, Const, Var
from cfg.ir.values import Operand
from hoopl import C, Graph, Label, Loop
from typeinfer.operations.operation import Apply
from typeinfer.types import INT


class CountedLoop(NamedTuple):
    """The head does nothing but go on while `counter` is short of `stop`."""

    head: Label
    counter: str
    stop: Operand
    step: int
    entries: tuple[Label, ...]
    """The blocks outside the loop that lead to its head."""
    trips: int | None
    """How often it runs at most, if that is known."""


def counted_loop(graph: Graph[C, C], loop: Loop, sources: Sequence[Label]) -> CountedLoop | None:
    """`sources` are all the blocks that lead to the head."""
    inside = set(loop.labels)
    match list(graph.blocks[loop.head])[1:]:
        case [Assign(tested, Apply(test, (Var(counter), stop))), Branch(Var(read), _, exit_)]:
            if tested != read or exit_ in inside or test.operands != (INT, INT):
                return None
        case _:
            return None

    writers: dict[str, list[tuple[Label, Any]]] = {}
    for label in loop.labels:
        for node in graph.blocks[label]:
            for name in node.writes():
                writers.setdefault(name, []).append((label, node))
    if isinstance(stop, Var) and stop.name in writers:
        return None
    # Every way round must pass the one place that steps the counter.
    latches = [label for label in sources if label in inside]
    if [label for label, _ in writers.get(counter, [])] != latches or len(latches) != 1:
        return None
    step = _step_of(writers[counter][0][1], counter)
    if not step or test.meaning is not (operator.lt if step > 0 else operator.gt):
        return None

    entries = tuple(dict.fromkeys(label for label in sources if label not in inside))
    start = _last_constant(graph, entries[0], counter) if len(entries) == 1 else None
    trips = None
    if start is not None and isinstance(stop, Const):
        trips = max(0, -((start - int(stop.value)) // step))
    return CountedLoop(loop.head, counter, stop, step, entries, trips)


def _step_of(node: Any, counter: str) -> int | None:
    match node:
        case Assign(_, Apply(operation, (Var(name), Const(int(amount))))) if name == counter:
            if operation.name in ("advance", "add.int", "iadd.int"):
                return amount if abs(amount) < 2**62 else None
            if operation.name in ("sub.int", "isub.int"):
                return -amount if abs(amount) < 2**62 else None
    return None


def _last_constant(graph: Graph[C, C], label: Label, name: str) -> int | None:
    match [node for node in graph.blocks[label] if name in node.writes()]:
        case [*_, Assign(_, Const(int(value)))]:
            return value
    return None
