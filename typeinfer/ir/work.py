"""Estimates of the work that code does. Native code counts it, to know when to poll for signals."""

from collections.abc import Iterable, Mapping, Sequence

from cfg import Instruction
from hoopl import Label, Loop
from typeinfer.ir.calls import Invocation
from typeinfer.ir.hints import Bounded
from typeinfer.ir.operation import Operation, applied
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import Scalar

FULL_BUDGET = 2**24
"""The work between two polls: from a millisecond to some tenths of a second."""
CALL = 100

Blocks = Mapping[Label, Sequence[Instruction]]


def work_of(nodes: Iterable[Instruction]) -> int:
    """The work of one pass over the nodes."""
    return 1 + sum(_weight(value.operation) for value in map(applied, nodes) if value)


def _weight(operation: Operation) -> int:
    """Memory can be slow, and so can an operation that has a loop of its own."""
    if ANY_ERROR in operation.checks or type(operation.detail) is Invocation:
        return CALL
    cost = operation.opcode.cost if operation.opcode else {}
    costs = [cost.get(kind.kind, 0) for kind in operation.operands if type(kind) is Scalar]
    return max([8 if operation.effect else 2, *costs])


def work_per_iteration(blocks: Blocks, loop: Loop) -> int:
    """The work of one iteration, but for what the loops inside it count themselves."""
    inner = {label for child in loop.children for label in child.labels}
    own = (node for label in loop.labels if label not in inner for node in blocks[label])
    return work_of(own) + uncounted_work(blocks, loop.children)


def uncounted_work(blocks: Blocks, loops: Iterable[Loop]) -> int:
    """The work that these loops leave to the code around them."""
    heads = ((loop, blocks[loop.head][0]) for loop in loops)
    return sum(
        head.iterations * work_per_iteration(blocks, loop)
        for loop, head in heads
        if type(head) is Bounded and head.iterations
    )
