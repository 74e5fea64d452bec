"""Two clean-ups of SSA as it was built: `prune` what is unused, and `straighten` what is left."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat

from lower.ssa.ir import Block, Edge, Fork, Function, Jump, Leave
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive

_EFFECTS = {
    Primitive.STORE,
    Primitive.COMPARE_EXCHANGE,
    Primitive.CALL,
    Primitive.KEEP,
    Primitive.PREFETCH,
}


def same(one: Word, other: Word) -> bool:
    """Whether two words are one, or are equal constants."""
    if one.constant is None:
        return one is other
    return one.type is other.type and repr(one.constant) == repr(other.constant)


def prune(function: Function) -> Function:
    """Drop the blocks that nothing reaches, phi nodes with one value, and unused instructions."""
    reached = _reachable(function.blocks[0])
    function = function._replace(blocks=[block for block in function.blocks if block in reached])
    incoming = function.incoming()
    replaced: dict[Word, Word] = {}

    def current(word: Word) -> Word:
        while word in replaced:
            word = replaced[word]
        return word

    # Dropping an inner loop's parameter can leave the outer loop's with one value too.
    joins, count = [block for block in function.blocks if block.parameters], -1
    while count < len(replaced):
        count = len(replaced)
        for block in reversed(joins):
            edges = [edge.arguments for _, edge in incoming[block]]
            for position in reversed(range(len(block.parameters))):
                parameter = block.parameters[position]
                brought = [current(arguments[position]) for arguments in edges]
                first, *rest = [word for word in brought if word is not parameter]
                if all(map(same, rest, repeat(first))):
                    replaced[block.parameters.pop(position)] = first
                    for arguments in edges:
                        del arguments[position]
    if replaced:
        final = {word: current(word) for word in replaced}
        for block in function.blocks:
            substitute(block, final)
    _drop_unused(function)
    return function


def _drop_unused(function: Function) -> None:
    """Drop unused instructions, since LLVM makes no `select` of a branch with dead code in it."""
    used: set[Word] = set()
    for block in reversed(function.blocks):
        if isinstance(last := block.terminator, Leave):
            used.update(last.results)
        elif isinstance(last, Fork):
            used.add(last.condition)
        for edge in block.edges:
            used.update(edge.arguments)
        kept = []
        for each in reversed(block.instructions):
            if each.primitive in _EFFECTS or not used.isdisjoint(each.results):
                kept.append(each)
                used.update(each.operands)
        block.instructions = kept[::-1]


def _reachable(entry: Block) -> set[Block]:
    """The blocks that control can reach. On the way, a fork on a constant becomes a jump."""
    reached, pending = {entry}, [entry]
    while pending:
        block = pending.pop()
        if isinstance(last := block.terminator, Fork) and last.condition.constant is not None:
            taken = last.if_true if last.condition.constant else last.if_false
            block.terminator = Jump(taken, last.span)
        for edge in block.edges:
            if edge.target not in reached:
                reached.add(edge.target)
                pending.append(edge.target)
    return reached


def substitute(block: Block, final: dict[Word, Word]) -> None:
    """Have a block use other words in place of some."""

    def updated(words: Sequence[Word]) -> list[Word]:
        return [final.get(word, word) for word in words]

    for i, instruction in enumerate(block.instructions):
        if not final.keys().isdisjoint(instruction.operands):
            block.instructions[i] = instruction._replace(operands=updated(instruction.operands))
    for edge in block.edges:
        if edge.arguments:
            edge.arguments[:] = updated(edge.arguments)
    if isinstance(last := block.terminator, Fork) and last.condition in final:
        block.terminator = last._replace(condition=final[last.condition])
    elif isinstance(last, Leave):
        block.terminator = last._replace(results=updated(last.results))


def straighten(function: Function) -> Function:
    """Remove the blocks that only pass control on.

    Building SSA makes a block wherever one might be needed: on an edge into a join, before a loop,
    and after each check. Most stay empty, and each would cost a reader and LLVM some time.
    """
    return _without_detours(_with_chains_joined(function))


def _with_chains_joined(function: Function) -> Function:
    """A block that only one jump leads to becomes the rest of the block that jumps."""
    edge_counts = Counter(edge.target for block in function.blocks for edge in block.edges)
    absorbed: set[Block] = set()
    for block in function.blocks:
        while block not in absorbed and isinstance(last := block.terminator, Jump):
            following = last.edge.target
            if edge_counts[following] > 1 or following.parameters:
                break
            block.instructions += following.instructions
            block.terminator = following.terminator
            absorbed.add(following)
    return function._replace(blocks=[each for each in function.blocks if each not in absorbed])


def _without_detours(function: Function) -> Function:
    """An edge into an empty block goes straight to where that block leads."""
    for block in reversed(function.blocks):
        if isinstance(last := block.terminator, Fork):
            # A phi node tells edges apart by their blocks, so the two must not meet at once.
            if_true = _shortened(last.if_true, last.if_false.target)
            if_false = _shortened(last.if_false, if_true.target)
            block.terminator = Fork(last.condition, if_true, if_false, *last[3:])
        elif isinstance(last, Jump) and not last.has_hint:
            block.terminator = Jump(_shortened(last.edge, None), last.span)
    reached = {function.blocks[0], *(e.target for block in function.blocks for e in block.edges)}
    return function._replace(blocks=[each for each in function.blocks if each in reached])


def _shortened(edge: Edge, avoided: Block | None) -> Edge:
    block, last = edge.target, edge.target.terminator
    if block.instructions or block.parameters or not isinstance(last, Jump):
        return edge
    if last.has_hint or last.edge.target is avoided:
        return edge
    return Edge(last.edge.target, list(last.edge.arguments))
