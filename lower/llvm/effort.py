"""Where LLVM's time would be wasted: it takes longer than all our own stages together."""

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import groupby

from lower.ssa.ir import Block, Fork, Function, Instruction, Jump
from typeinfer.machine.primitives import NativeFunction, Primitive, Region
from typeinfer.machine.vectors import Vector

MOST_BLOCKS = 1500
"""About 300 `if` statements. Beyond this, several of LLVM's passes take quadratic time."""
MOST_PHI_NODES = 32
"""In one block. The search for straight-line vectors takes cubic time in their number."""
MOST_PARAMETERS = 80
"""Words, as of a long tuple. That search is as slow on these."""
MOST_TRACKED_RESULTS = 32
"""Words. Constant propagation takes cubic time in the fields of a struct, unless it is nested."""
MOST_UNROLLED = 16
"""Iterations of an inner loop that O3 may unroll whole, where O2 would not."""
MOST_INLINED = 500
"""Instructions. Inlining a chain of calls from its far end takes quadratic time in its length."""


class Effort(Enum):
    """How many of LLVM's passes a module repays. Its text ends with the value, a comment."""

    TIDY = "; its loops are in lanes already"
    """Only local simplification, in less than half of the time."""
    VECTORISE = "; its loops only compute"
    """LLVM's O1, and its loop vectoriser."""
    UNROLL = "; it has loops of a fixed length"
    """LLVM's O3, which unrolls a 3 by 3 window, so that the loop around it can vectorise."""
    FULL = ""
    """LLVM's O2, and both vectorisers."""

    @classmethod
    def marked_in(cls, llvm_ir: str) -> "Effort":
        """The effort that a module's text asks for."""
        return next(each for each in cls if each.value in llvm_ir)


def effort_for(functions: Sequence[Function]) -> Effort:
    """Loops with calls bring temporaries and containers, whose loads need all of the passes."""
    bodies = [function for function in functions if not function.exported]
    if any(map(_has_window, bodies)):
        return Effort.UNROLL
    if len(bodies) != 1 or bodies[0].inlinable:
        return Effort.FULL
    hot = hot_blocks(bodies[0])
    loops = {head: loop for head, loop in _loops(bodies[0]) if head in hot}
    repeated = hot & set().union(*loops.values())
    details = (each.detail for block in repeated for each in block.instructions)
    if any(type(d) is Region or (type(d) is NativeFunction and not d.pure) for d in details):
        return Effort.FULL
    in_lanes = {head for head in loops if any(type(w.type) is Vector for w in head.parameters)}
    # Copies of a loop share its place in the source. The scalar ones only finish what lanes leave.
    served = {head.terminator.span for head, loop in loops.items() if loop & in_lanes}
    is_done = in_lanes and all(head.terminator.span in served for head in loops)
    return Effort.TIDY if is_done else Effort.VECTORISE


def _has_window(function: Function) -> bool:
    """Whether a loop in a loop has a small fixed length, and is not one over lanes."""
    loops = dict(() if function.inlinable else _loops(function))
    for head in filter(_counts_to_few, loops):
        around = (loop for other, loop in loops.items() if other is not head and head in loop)
        words = (w for block in next(around, ()) for i in block.instructions for w in i.results)
        if (types := {type(word.type) for word in words}) and Vector not in types:
            return True
    return False


def _counts_to_few(head: Block) -> bool:
    match head.instructions[-1:], head.terminator:
        case [Instruction(Primitive.LESS, _, [counter, bound])], Fork(rarely=False):
            is_few = bound.constant is not None and 0 < bound.constant <= MOST_UNROLLED
            return is_few and any(counter is word for word in head.parameters)
    return False


def _loops(function: Function) -> Iterator[tuple[Block, set[Block]]]:
    """Each loop's head and blocks."""
    position, incoming = {b: at for at, b in enumerate(function.blocks)}, function.incoming()
    for head, edges in incoming.items():
        if pending := [source for source, _ in edges if position[source] >= position[head]]:
            loop = {head}
            for block in pending:
                if block not in loop:
                    loop.add(block)
                    pending += (source for source, _ in incoming[block])
            yield head, loop


def not_worth_interleaving(function: Function) -> set[Block]:
    """The heads of loops that store, and whose accesses fill the processor without unrolling."""
    heads = set()
    for head, loop in () if function.inlinable else _loops(function):
        primitives = [each.primitive for block in loop for each in block.instructions]
        stores = primitives.count(Primitive.STORE)
        if stores and stores + primitives.count(Primitive.LOAD) >= 3:
            heads.add(head)
    return heads


def not_worth_inlining(functions: Sequence[Function]) -> set[str]:
    """The symbols of functions with loops, and of those that their own callees have made large."""
    sizes: dict[str, int] = {}
    for function in reversed(functions):  # most callees come after their callers
        inlined = sum(sizes.get(callee.symbol, 0) for callee in function.natives())
        if function.inlinable and (inlined <= MOST_INLINED or function.exported):
            sizes[function.symbol] = inlined + sum(len(b.instructions) + 1 for b in function.blocks)
    return {function.symbol for function in functions} - sizes.keys()


def is_crowded(llvm_ir: str) -> bool:
    """Whether some function has too many parameters, or some block too many phi nodes."""
    lines = llvm_ir.splitlines()
    if any(line.startswith("define ") and line.count("%") > MOST_PARAMETERS for line in lines):
        return True
    runs = groupby(" = phi " in line for line in lines)
    return any(are_phis and len(list(run)) > MOST_PHI_NODES for are_phis, run in runs)


def hot_blocks(function: Function) -> set[Block]:
    """The blocks that can be reached without taking a rare edge."""
    hot = {function.blocks[0]}
    for block in function.blocks:
        if block in hot:
            is_rare = isinstance(block.terminator, Fork) and block.terminator.rarely
            hot.update(edge.target for edge in (block.edges[1:] if is_rare else block.edges))
    return hot


def not_worth_optimising(functions: Sequence[Function]) -> set[str]:
    """The symbols of huge or wide functions with no tight loop, and of the wrappers of loops.

    Optimising such a wrapper takes milliseconds, and saves nanoseconds a call.
    """
    wide = {function.symbol for function in functions if _is_wide(function)}
    slow = wide | {function.symbol for function in functions if not function.inlinable}
    return wide | {
        function.symbol
        for function in functions
        if _is_sprawling(function)
        or (function.exported and any(each.symbol in slow for each in function.natives()))
    }


def _is_wide(function: Function) -> bool:
    """Whether it has no loop, and spends its time moving long tuples to and from the stack."""
    words = len(function.parameters) + len(function.results)
    return function.inlinable and words > 2 * MOST_PARAMETERS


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
