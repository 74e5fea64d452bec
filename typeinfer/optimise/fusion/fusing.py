"""Leave the items of a temporary array to the loop that reads them.

    t = a * b           t = deferred a * b      checks the shapes, and computes nothing
    s = t.sum()         s = t.sum()             one loop, which multiplies and adds

Every check stays where it was, so exceptions keep their order. Only reading `a` and `b` moves,
and so nothing in between may write to memory. To the interpreter a deferred operation means
what it did before.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from cfg import Assign, Const, FunctionGraph, Perform, Var, live_variables
from cfg.ir.intrinsics import get_item, set_item
from cfg.ir.values import IN_PLACE
from hoopl import Fuel, Graph
from typeinfer.ir.fusible import fusible_in
from typeinfer.ir.operation import Apply, Effect
from typeinfer.optimise.fusion.uses import Uses

STAGE = "fuse"
MOST_FUSED = 48
"""Operations in one loop. More would run out of registers."""
_SAME_VIEW = "the value is the very view that it is stored to"


def fuse_arrays(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    """A deferred array cannot leave its block, so no later stage may move code or split blocks."""
    if not any(map(fusible_in, function.graph.nodes())):
        return function
    live, blocks = live_variables(function), []
    for label, block in function.graph.blocks.items():
        nodes: list[Any] = list(block)
        if label in live and any(map(fusible_in, nodes)):
            uses = Uses(nodes, frozenset().union(*(live[to] for to in block.successors())))
            _defer_producers(nodes, uses, fuel)
            dropped = {
                index
                for index in _write_backs(nodes, uses)
                if fuel.draw("drop_write_back", nodes[index], Graph.of(), _SAME_VIEW, stage=STAGE)
            }
            nodes = [node for index, node in enumerate(nodes) if index not in dropped]
        blocks.append(nodes)
    return function.with_graph(Graph.of_blocks(blocks))


def _defer_producers(nodes: list[Any], uses: Uses, fuel: Fuel) -> None:
    loop_of: dict[int, int] = {}  # for each deferred node, the node whose loop evaluates it
    sizes: Counter[int] = Counter()
    original, next_write = list(nodes), len(nodes)
    for index, node in reversed(list(enumerate(original))):
        if _can_wait(index, original, uses):
            loops = {loop_of.get(use.reader, use.reader) for use in uses.of.get(index, ())}
            loop = max(loops, default=index)
            # With two loops, the items would be computed twice.
            if len(loops) <= 1 and loop <= next_write and sizes[loop] < MOST_FUSED:
                replacement = _deferred(node)
                reason = _reason(original[loop]) if loops else "nothing reads it"
                if fuel.draw("fuse", node, replacement, reason, stage=STAGE):
                    nodes[index], loop_of[index] = replacement, loop
                    sizes[loop] += 1
        if _may_write(node):
            next_write = index


def _can_wait(index: int, nodes: Sequence[Any], uses: Uses) -> bool:
    """A reader with more axes would compute each item many times."""
    producer = fusible_in(nodes[index])
    if not producer or not producer.deferred or index in uses.escaping:
        return False
    readers = [(fusible_in(nodes[use.reader]), use.position) for use in uses.of.get(index, ())]
    return all(
        reader and position in reader.streamed and reader.ndim <= producer.ndim
        for reader, position in readers
    )


def _reason(loop: Any) -> str:
    return f"read only by the loop on line {loop.span.lineno}, with no store in between"


def _deferred(node: Any) -> Any:
    operation = node.value.operation
    waiting = evolve(operation, name=f"deferred {operation.name}", expand=operation.expand.deferred)
    return node.with_value(Apply(waiting, node.value.arguments))


def _may_write(node: Any) -> bool:
    if type(node) not in (Assign, Perform):
        return True
    if type(node.value) is Apply:
        return node.value.operation.effect >= Effect.WRITES
    return type(node.value) not in (Var, Const)


def _write_backs(nodes: Sequence[Any], uses: Uses) -> Iterator[int]:
    """`a[i] += b` ends by storing the view `a[i]` over itself."""

    def is_call(origin: Any, *meanings: Any) -> bool:
        value = getattr(nodes[origin], "value", None) if type(origin) is int else None
        return type(value) is Apply and value.operation.meaning in meanings

    origins: Any = uses.origins
    for index, node in enumerate(nodes):
        if type(node) is Perform and fusible_in(node) and is_call(index, set_item):
            array, updated, *indices = origins[index]
            if is_call(updated, *IN_PLACE.values()) and _updates_first_operand(nodes[updated]):
                view = origins[updated][0]
                if is_call(view, get_item) and origins[view] == [array, *indices]:
                    yield index


def _updates_first_operand(node: Any) -> bool:
    """With a scalar on its left, `+=` makes a new array."""
    return fusible_in(node) is not None and node.value.operation.effect is Effect.WRITES
