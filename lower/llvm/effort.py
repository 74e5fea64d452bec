"""Where LLVM's time would be wasted: it takes longer than all our own stages together."""

from collections.abc import Sequence

from lower.ssa.ir import Block, Fork, Function, Jump

MOST_BLOCKS = 1500
"""About 300 `if` statements. Beyond this, several of LLVM's passes take quadratic time."""


def hot_blocks(function: Function) -> set[Block]:
    """The blocks that can be reached without taking a rare edge."""
    hot = {function.blocks[0]}
    for block in function.blocks:
        if block in hot:
            is_rare = isinstance(block.terminator, Fork) and block.terminator.rarely
            hot.update(edge.target for edge in (block.edges[1:] if is_rare else block.edges))
    return hot


def not_worth_optimising(functions: Sequence[Function]) -> set[str]:
    """The symbols of huge functions with no tight loop, and of the wrappers of loops.

    Optimising such a wrapper takes milliseconds, and saves nanoseconds a call.
    """
    with_loops = {function.symbol for function in functions if not function.inlinable}
    return {
        function.symbol
        for function in functions
        if _is_sprawling(function)
        or (function.exported and any(each.symbol in with_loops for each in function.natives()))
    }


def _is_sprawling(function: Function) -> bool:
    if len(function.blocks) <= MOST_BLOCKS:
        return False
    position = {block: index for index, block in enumerate(function.blocks)}
    return not any(
        0 <= position[block] - position[edge.target] < MOST_BLOCKS // 2
        for block in function.blocks
        if not (isinstance(block.terminator, Jump) and block.terminator.closes_small_loop)
        for edge in block.edges
    )
