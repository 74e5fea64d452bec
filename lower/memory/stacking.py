"""Move small arrays of a known size that never escape to the stack.

The back end can then keep their items in registers. An owner that is never merged in a phi node
is dead by the time that its allocation runs again, so one place in the frame is enough.
"""

from lower.boundary import capi
from lower.memory import owners
from lower.ssa.blocks import BlockBuilder
from lower.ssa.ir import Function, Instruction, Leave
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import OWNER

LARGEST = 512
MOST_IN_A_FRAME = 8192

_HARMLESS = Primitive.KEEP, Primitive.EQUAL, Primitive.OFFSET
"""Keeping an owner alive, testing it for null, and finding its data."""


def move_to_stack(m: BlockBuilder, function: Function) -> None:
    blocks = [block for block in function.blocks if any(map(_is_small, block.instructions))]
    escaping = _escaping(function) if blocks else set()
    room = MOST_IN_A_FRAME
    for block in blocks:
        original, block.instructions, m.block = block.instructions, [], block
        for each in original:
            if not _is_small(each) or each.results[0] in escaping or room < LARGEST:
                block.instructions.append(each)
                continue
            [owner], size, m.span = each.results, each.operands[1], each.span
            total = owners.HEADER_SIZE + size.constant
            block.instructions.append(Instruction(Primitive.STACK, [owner], (), total, each.span))
            # Even for `np.empty`: LLVM may give an unset item one value in a bounds check and
            # another in the load that follows.
            m.call(capi.memset, owners.data_of(m, owner), 0, size)
            room -= total


def _is_small(instruction: Instruction) -> bool:
    if instruction.detail is not owners.allocate:
        return False
    size = instruction.operands[1].constant
    return size is not None and 0 <= size <= LARGEST


def _escaping(function: Function) -> set[Word]:
    words: list[Word] = []
    for block in function.blocks:
        words += (w for i in block.instructions if i.primitive not in _HARMLESS for w in i.operands)
        words += (word for edge in block.edges for word in edge.arguments)
        words += block.terminator.results if isinstance(block.terminator, Leave) else ()
    return {word for word in words if word.type is OWNER}
