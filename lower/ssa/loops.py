"""The loops of a function in SSA form, and which of its blocks are expected to run."""

from collections.abc import Iterable, Iterator

from hoopl._tuples import NamedTuple
from lower.ssa.ir import Block, Edge, Fork, Function, Instruction
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive


class Loop(NamedTuple):
    """A head, and the blocks that can reach one of its back edges."""

    head: Block
    blocks: list[Block]
    """In the function's order, so the head is first."""
    is_hot: bool
    instructions: list[Instruction]
    """Those of its hot blocks."""

    def holds(self, other: "Loop") -> bool:
        """Whether the other loop is nested in this one."""
        return other is not self and other.head in self.blocks

    def back_edges(self) -> Iterator[Edge]:
        """The edges that start the next iteration."""
        return (e for block in self.blocks for e in block.edges if e.target is self.head)

    def exit_conditions(self) -> Iterator[Word]:
        """The words that decide whether it is left."""
        inside = set(self.blocks)
        for block in self.blocks:
            if type(last := block.terminator) is Fork and any(
                edge.target not in inside for edge in block.edges
            ):
                yield last.condition

    def dependents(self, words: Iterable[Word]) -> set[Word]:
        """The words, and all that one iteration computes from them, or may load back."""
        found, stored_in = set(words), set[Word]()
        for block in self.blocks:
            for primitive, results, operands, *_ in block.instructions:
                is_reload = primitive is Primitive.LOAD and operands[0] in stored_in
                if is_reload or not found.isdisjoint(operands):
                    found.update(results)
                if primitive is Primitive.STORE and operands[0] in found:
                    stored_in.add(operands[1])
            for target, arguments in block.edges:
                if target is not self.head:
                    pairs = zip(target.parameters, arguments, strict=True)
                    found.update(parameter for parameter, word in pairs if word in found)
        return found


def hot_blocks(function: Function) -> set[Block]:
    """The blocks that can be reached without taking a rare edge."""
    hot = {function.blocks[0]}
    for block in function.blocks:
        if block in hot:
            is_rare = isinstance(block.terminator, Fork) and block.terminator.rarely
            hot.update(edge.target for edge in (block.edges[1:] if is_rare else block.edges))
    return hot


def loops_of(function: Function) -> list[Loop]:
    """A function's loops. Each comes before those that it holds."""
    position = {block: at for at, block in enumerate(function.blocks)}
    incoming, hot, loops = function.incoming(), hot_blocks(function), []
    for head, edges in incoming.items():
        if pending := [source for source, _ in edges if position[source] >= position[head]]:
            found = {head}
            for block in pending:
                if block not in found:
                    found.add(block)
                    pending += (source for source, _ in incoming[block])
            blocks = sorted(found, key=position.__getitem__)
            run = [each for block in blocks if block in hot for each in block.instructions]
            loops.append(Loop(head, blocks, head in hot, run))
    return loops
