"""Where LLVM's time would be wasted: it takes longer than all our own stages together."""

from collections.abc import Sequence
from enum import Enum
from itertools import groupby

from cfg import Span
from lower.ssa.ir import Fork, Function, Instruction, Jump
from lower.ssa.loops import Loop
from typeinfer.machine.primitives import REASSOCIATE, NativeFunction, Primitive, Region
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
    SIMPLIFY = "; its loops need no vectoriser"
    """The first half of LLVM's O1, which hoists what is invariant and shares what is common."""
    VECTORISE = "; its loops only compute and allocate"
    """LLVM's O1, and its loop vectoriser."""
    UNROLL = "; it has loops of a fixed length"
    """LLVM's O3, which unrolls a 3 by 3 window, so that the loop around it can vectorise."""
    FULL = ""
    """LLVM's O2, and both vectorisers."""

    @classmethod
    def marked_in(cls, llvm_ir: str) -> "Effort":
        """The effort that a module's text asks for."""
        return next(each for each in cls if each.value in llvm_ir)


def effort_for(bodies: Sequence[Sequence[Loop]]) -> Effort:
    """The effort for a module, given the loops of each function that it does not export."""
    if any(map(_has_window, bodies)):
        return Effort.UNROLL
    if len(bodies) != 1 or not bodies[0]:
        return Effort.FULL
    loops = [loop for loop in bodies[0] if loop.is_hot]
    details = [each.detail for loop in loops for each in loop.instructions]
    callees = [each.symbol for each in details if type(each) is NativeFunction and not each.pure]
    # Containers, objects and the library, which calls BLAS through pointers, load much twice.
    if Region in map(type, details) or any(name[:2] in ("", "Py") for name in callees):
        return Effort.FULL
    if callees:
        return Effort.VECTORISE
    in_lanes = [loop for loop in loops if any(type(w.type) is Vector for w in loop.head.parameters)]
    # Copies of a loop share its place in the source. The scalar ones only finish what lanes leave.
    served = {_place(loop) for loop in loops if any(loop.holds(e) or loop is e for e in in_lanes)}
    if not (scalar := [loop for loop in loops if _place(loop) not in served]):
        return Effort.TIDY
    with_vectors = {_place(loop) for loop in loops if _has_vectors(loop)}
    innermost = (loop for loop in scalar if not any(map(loop.holds, loops)))
    left = (loop for loop in innermost if _place(loop) not in with_vectors)
    if any(not (_is_polynomial(e) or _is_serial(e) or _sets_up(e, loops)) for e in left):
        return Effort.VECTORISE
    return Effort.SIMPLIFY


def _place(loop: Loop) -> Span:
    return loop.head.terminator.span


def _has_vectors(loop: Loop) -> bool:
    return any(type(word.type) is Vector for each in loop.instructions for word in each.results)


def _is_polynomial(loop: Loop) -> bool:
    """Whether it only adds and multiplies integers, so that its sums have closed forms."""
    steps = Primitive.ADD, Primitive.SUBTRACT, Primitive.MULTIPLY, Primitive.LESS
    return len(loop.blocks) <= 2 and all(
        each.primitive in steps and each.operands[0].type.is_integer for each in loop.instructions
    )


def _is_serial(loop: Loop) -> bool:
    """Whether LLVM's vectoriser is sure to decline an innermost loop.

    It does if there is a call, if floats must be combined in order, if a running total is stored,
    or if data decides when the loop ends or where it stores.
    """
    steps = [each for block in loop.blocks for each in block.instructions]
    if any(each.primitive is Primitive.CALL for each in steps):
        return True
    data = loop.dependents(w for e in steps if e.primitive is Primitive.LOAD for w in e.results)
    stores = [each.operands for each in steps if each.primitive is Primitive.STORE]
    is_ordered = all(each.detail is not REASSOCIATE for each in steps)
    for at, carried in enumerate(loop.head.parameters):
        following = {edge.arguments[at] for edge in loop.back_edges()}
        if not following.isdisjoint(dependents := loop.dependents([carried])):
            is_scan = following & data and any(stored in dependents for stored, *_ in stores)
            if is_scan or (carried.type.kind == "f" and is_ordered):
                return True
    places = (word for _, *place in stores for word in place)
    return not data.isdisjoint([*loop.exit_conditions(), *places])


def _sets_up(loop: Loop, loops: Sequence[Loop]) -> bool:
    """Whether it only fills a row, in no other loop of the source, and a whole nest follows."""

    def nests(inner: Loop) -> bool:
        return any(each.holds(inner) and _place(each) != _place(inner) for each in loops)

    primitives = {each.primitive for each in loop.instructions}
    fills = Primitive.STORE in primitives and Primitive.LOAD not in primitives
    return fills and not nests(loop) and any(map(nests, loops[loops.index(loop) :]))


def _has_window(loops: Sequence[Loop]) -> bool:
    """Whether a loop in a loop has a small fixed length, and is not one over lanes."""
    for window in filter(_counts_to_few, loops):
        if (around := next((each for each in loops if each.holds(window)), None)) is not None:
            results = (w for block in around.blocks for i in block.instructions for w in i.results)
            if not any(type(word.type) is Vector for word in results):
                return True
    return False


def _counts_to_few(loop: Loop) -> bool:
    match loop.head.instructions[-1:], loop.head.terminator:
        case [Instruction(Primitive.LESS, _, [counter, bound])], Fork(rarely=False):
            is_few = bound.constant is not None and 0 < bound.constant <= MOST_UNROLLED
            return is_few and any(counter is word for word in loop.head.parameters)
    return False


def is_worth_interleaving(loop: Loop) -> bool:
    """Not if it stores, and its accesses fill the processor without unrolling."""
    primitives = [each.primitive for each in loop.instructions]
    stores = primitives.count(Primitive.STORE)
    return not stores or stores + primitives.count(Primitive.LOAD) < 3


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
