"""Drop the blocks that nothing reaches, phi nodes with one value, and unused instructions."""

from collections.abc import Sequence

from lower.ssa.ir import Block, Fork, Function, Jump, Leave
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive

_EFFECTS = (Primitive.STORE, Primitive.CALL, Primitive.KEEP)


def same(one: Word, other: Word) -> bool:
    if one.constant is None:
        return one is other
    return one.type is other.type and repr(one.constant) == repr(other.constant)


def prune(function: Function) -> Function:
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
            for position in reversed(range(len(block.parameters))):
                parameter = block.parameters[position]
                brought = (current(edge.arguments[position]) for _, edge in incoming[block])
                first, *rest = (word for word in brought if word is not parameter)
                if all(same(word, first) for word in rest):
                    replaced[block.parameters.pop(position)] = first
                    for _, edge in incoming[block]:
                        del edge.arguments[position]
    if replaced:
        final = {word: current(word) for word in replaced}
        for block in function.blocks:
            _substitute(block, final)
    _drop_unused(function)
    return function


def _drop_unused(function: Function) -> None:
    """LLVM's first pass will not turn a branch into a `select` if an arm has dead code."""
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
    """On the way, a fork on a constant becomes a jump."""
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


def _substitute(block: Block, final: dict[Word, Word]) -> None:
    def updated(words: Sequence[Word]) -> list[Word]:
        return [final.get(word, word) for word in words]

    for i, instruction in enumerate(block.instructions):
        if not final.keys().isdisjoint(instruction.operands):
            block.instructions[i] = instruction._replace(operands=updated(instruction.operands))
    for edge in block.edges:
        edge.arguments[:] = updated(edge.arguments)
    if isinstance(last := block.terminator, Fork):
        block.terminator = last._replace(condition=final.get(last.condition, last.condition))
    elif isinstance(last, Leave):
        block.terminator = last._replace(results=updated(last.results))
