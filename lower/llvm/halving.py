"""Cut a function between its loops, so that two cores can compile it, each with its own effort.

The second half is a *continuation*: a block, and all that can follow it. The first half calls that
in place of the block, and returns what it returns. The call is in no loop, so it is made at most
once. Blocks that both halves reach, such as the error exit, are in both.
"""

from collections.abc import Sequence

from lower.llvm.effort import MOST_PARAMETERS
from lower.ssa.ir import Block, Edge, Function, Instruction, Jump, Leave
from lower.ssa.loops import Loop
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive

_MOST_TRIES = 8


def halved(function: Function, loops: Sequence[Loop]) -> tuple[Function, Function] | None:
    """The caller and its continuation, as alike in size as can be, with no loop in common."""
    for cut in _cuts(function, loops)[:_MOST_TRIES]:
        before, after = _reached(function.blocks[0], avoiding=cut), _reached(cut)
        if not any(loop.head in before and loop.head in after for loop in loops):
            caller, continuation = _cut_at(function, cut, before, after)
            # The continuation cannot call what is internal to the other object file.
            recurs = any(each.symbol == function.symbol for each in continuation.natives())
            if not recurs and _can_pass(caller, continuation.parameters):
                return caller, continuation
    return None


def _cuts(function: Function, loops: Sequence[Loop]) -> list[Block]:
    """The blocks outside loops, or at their heads, that lead to some but not all. Best first."""
    inside: set[Block] = set()
    nests: dict[Block, Loop] = {}
    for loop in loops:
        if loop.head not in inside:
            nests[loop.head] = loop
            inside.update(loop.blocks[1:])
    ahead: dict[Block, set[Block]] = {}
    for block in reversed(function.blocks):
        if block not in inside:
            members = nests[block].blocks if block in nests else [block]
            found = (ahead.get(edge.target, ()) for each in members for edge in each.edges)
            ahead[block] = (nests.keys() & {block}).union(*found)
    sizes = {head: _size(loop) for head, loop in nests.items()}
    half = sum(sizes.values()) / 2
    cuts = (block for block, heads in ahead.items() if 0 < len(heads) < len(nests))
    return sorted(cuts, key=lambda cut: abs(sum(map(sizes.__getitem__, ahead[cut])) - half))


def _size(loop: Loop) -> int:
    """What is hot counts twice, since LLVM unrolls and vectorises it."""
    return sum(len(block.instructions) + 2 for block in loop.blocks) + len(loop.instructions)


def _reached(start: Block, avoiding: Block | None = None) -> set[Block]:
    reached, pending = set(), [start]
    for block in pending:
        if block not in reached and block is not avoiding:
            reached.add(block)
            pending += (edge.target for edge in block.edges)
    return reached


def _cut_at(
    function: Function, cut: Block, before: set[Block], after: set[Block]
) -> tuple[Function, Function]:
    """No block is copied. The one that calls has the cut's name, by which LLVM's edges find it."""
    call, entry, span = Block(cut.name), Block("entry"), cut.terminator.span
    first = [*filter(before.__contains__, function.blocks), call]
    second = [entry, *filter(after.__contains__, function.blocks)]
    one, *others = (edge for block in first[:-1] for edge in block.edges if edge.target is cut)
    if others:  # otherwise the loop can see which constants it starts from
        call.parameters = [Word(w.machine, w.type, f"{w.name}.given") for w in cut.parameters]
    entry.terminator = Jump(Edge(cut, call.parameters or one.arguments), span)
    continuation = Function(f"{function.symbol}.rest", (), function.results, second, exported=True)
    inputs = continuation.free_words()

    callee = NativeFunction(continuation.symbol, tuple(w.type for w in inputs), None)
    machine = function.parameters[0].machine
    results = [Word(machine, kind, f".rest{at}") for at, kind in enumerate(function.results)]
    call.instructions = [Instruction(Primitive.CALL, results, inputs, callee, span)]
    call.terminator = Leave(results, span)
    return function._replace(blocks=first), continuation._replace(parameters=inputs)


def _can_pass(caller: Function, words: Sequence[Word]) -> bool:
    """Only a few scalars. An address in the frame would keep a small array out of registers."""
    in_frame: set[Word] = set()
    for block in caller.blocks:
        for primitive, results, operands, *_ in block.instructions:
            is_moved = primitive is Primitive.OFFSET and operands[0] in in_frame
            if is_moved or primitive is Primitive.STACK:
                in_frame.update(results)
    are_scalars = all(word.type.lanes == 1 for word in words)
    return are_scalars and len(words) <= MOST_PARAMETERS and in_frame.isdisjoint(words)
