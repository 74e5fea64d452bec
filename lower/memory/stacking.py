"""The rewrite that moves a small array of a known size to the stack, if it never escapes.

The back end can then keep its items in registers.
"""

from lower.boundary import capi
from lower.memory import owners
from lower.ssa.bodies import BodyBuilder
from lower.ssa.ir import Function, Instruction, Leave
from typeinfer.legality import legal
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive

LARGEST = 512
MOST_IN_A_FRAME = 8192

_HARMLESS = Primitive.KEEP, Primitive.EQUAL, Primitive.OFFSET
"""Keeping an owner alive, testing it for null, and finding its data."""


def place_on_stack(m: BodyBuilder, function: Function) -> None:
    """Replace the allocations that may be replaced, as long as the frame has room."""
    blocks = [block for block in function.blocks if any(map(_is_small, block.instructions))]
    if not blocks:
        return
    uses, room = _Uses(function), MOST_IN_A_FRAME
    for block in blocks:
        original, block.instructions, m.block = block.instructions, [], block
        for each in original:
            if _is_small(each) and room >= LARGEST and uses.are_local(owner := each.results[0]):
                size, m.span = each.operands[0], each.span
                reason = f"its {size.constant} bytes are dead before it is made again"
                if m.accounts[owner].draw("place_on_stack", reason):
                    total = owners.HEADER_SIZE + size.constant
                    block.instructions.append(
                        Instruction(Primitive.STACK, [owner], (), total, m.span)
                    )
                    # Even for `np.empty`: LLVM may give an unset item one value in a bounds check
                    # and another in the load that follows.
                    m.call(capi.memset, owners.data_of(m, owner), 0, size)
                    room -= total
                    continue
            block.instructions.append(each)


def _is_small(instruction: Instruction) -> bool:
    size = instruction.operands[0].constant if instruction.detail is owners.allocate else None
    return size is not None and 0 <= size <= LARGEST


class _Uses:
    """The words of a function that may outlive the code that made them, by the way they leave."""

    def __init__(self, function: Function) -> None:
        blocks = function.blocks
        calls = (i for block in blocks for i in block.instructions if i.primitive not in _HARMLESS)
        leaves = (last for block in blocks if isinstance(last := block.terminator, Leave))
        self._passed = {word for call in calls for word in call.operands}
        self._merged = {word for block in blocks for edge in block.edges for word in edge.arguments}
        self._returned = {word for leave in leaves for word in leave.results}

    def are_local(self, owner: Word) -> bool:
        """An owner that no phi node merges is dead by the time that its allocation runs again."""
        return (
            legal(owner not in self._passed)
            and legal(owner not in self._merged)
            and legal(owner not in self._returned)
        )
