"""Splitting a function at the places where it suspends, so that a later call can go on from there.

    resume(generator, sent):
        go to the place that the generator waits at, with the words that were live there
        ... at each suspension: put the live words in the frame, note the place, and return

The function's stack memory moves to the frame too. A word that lives across a suspension has no
one definition any more, so it gets a cell on the real stack, which the back end makes SSA again.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lower.boundary.capi import field, set_field
from lower.memory.liveness import Liveness
from lower.runtime.generators import Part
from lower.ssa.blocks import BlockBuilder
from lower.ssa.ir import Block, Edge, Fork, Function, Instruction, Jump, Leave
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import ADDRESS, INT

SUSPEND = NativeFunction("suspend", (ADDRESS,), ADDRESS)
"""Stands for a suspension until the split. It takes what to return, and gives what is sent."""


class Coroutine(NamedTuple):
    """A function that has been split. Its frame starts with a word for each old parameter."""

    resume: Function
    frame_size: int
    offsets: dict[Word, int]
    """Where in the frame each piece of its stack memory is."""


class _Suspension(NamedTuple):
    before: Block
    call: Instruction
    after: Block


def split(m: BlockBuilder, function: Function, generator: Word) -> Coroutine:
    """The function that resumes this one. `generator` is the word by which that knows its own."""
    sent, entry = m.new_word(ADDRESS, "sent"), m.new_block("resume")
    blocks, suspensions = _cut(m, function.blocks, sent)
    m.block = entry
    frame = field(m, ADDRESS, generator, Part.FRAME)
    offsets, size = _hoist(m, blocks, frame, 8 * len(function.parameters))
    m.block, body = blocks[0], blocks[0].instructions
    m.block.instructions = []
    for position, word in enumerate(function.parameters):
        _define(m, word, Primitive.LOAD, m.offset(frame, 8 * position))
    m.block.instructions += body

    made = {word for block in blocks for each in block.instructions for word in each.results}
    made.update(word for block in blocks for word in block.parameters)
    live = Liveness(function._replace(blocks=blocks), made).at_start
    kept = [sorted(live[each.after], key=lambda word: word.name) for each in suspensions]
    m.block = entry
    cells = {word: m.stack(8) for word in dict.fromkeys(w for each in kept for w in each)}
    for block in blocks:
        _demote(m, block, cells)
    places = {word: size + 8 * position for position, word in enumerate(cells)}
    for position, (each, words) in enumerate(zip(suspensions, kept, strict=True), 1):
        m.block = each.before
        for word in words:
            set_field(m, frame, places[word], m.load(word.type, cells[word]))
        set_field(m, generator, Part.POSITION, m.constant(INT, position))
        each.before.terminator = Leave(each.before.edges[0].arguments, each.call.span)
        m.block, rest = each.after, each.after.instructions
        m.block.instructions = []
        for word in words:
            m.store(field(m, word.type, frame, places[word]), cells[word])
        m.block.instructions += rest
    m.block = entry
    choices = _switch(m, generator, [blocks[0], *(each.after for each in suspensions)])
    resume = Function(
        function.symbol, [generator, sent], [ADDRESS], choices + blocks, inlinable=False
    )
    return Coroutine(resume, size + 8 * len(cells), offsets)


def _define(m: BlockBuilder, word: Word, primitive: Primitive, *operands: Word) -> None:
    """Give a word that is already in use another definition."""
    m.block.instructions.append(Instruction(primitive, [word], operands, None, m.span))


def _cut(
    m: BlockBuilder, original: Iterable[Block], sent: Word
) -> tuple[list[Block], list[_Suspension]]:
    """End a block at each suspension. For now it jumps on, and its edge has what to return."""
    blocks, suspensions = [], []
    for block in original:
        instructions, last, block.instructions = block.instructions, block.terminator, []
        blocks.append(block)
        for each in instructions:
            if each.detail is not SUSPEND:
                block.instructions.append(each)
                continue
            m.block = after = m.new_block("resumed")
            block.terminator = Jump(Edge(after, [*each.operands]), each.span)
            _define(m, each.results[0], Primitive.CAST, sent)
            suspensions.append(_Suspension(block, each, after))
            blocks.append(block := after)
        block.terminator = Leave([sent.like(0)], last.span) if isinstance(last, Leave) else last
    return blocks, suspensions


def _hoist(
    m: BlockBuilder, blocks: Iterable[Block], frame: Word, size: int
) -> tuple[dict[Word, int], int]:
    """Move stack memory to the frame, and each fixed address to the entry, so that none is kept."""
    offsets: dict[Word, int] = {}
    fixed: set[Word] = set()
    for block in blocks:
        instructions, block.instructions = block.instructions, []
        for each in instructions:
            is_fixed = all(word in fixed or word.constant is not None for word in each.operands)
            if each.primitive is Primitive.STACK:
                offset = offsets[each.results[0]] = size + -size % 16
                steps = m.constant(INT, offset), m.constant(INT, 1)
                _define(m, each.results[0], Primitive.OFFSET, frame, *steps)
                size = offset + each.detail + -each.detail % 8
            elif is_fixed and each.primitive in (Primitive.OBJECT, Primitive.OFFSET):
                m.block.instructions.append(each)
            else:
                block.instructions.append(each)
                continue
            fixed.update(each.results)
    return offsets, size


def _demote(m: BlockBuilder, block: Block, cells: dict[Word, Word]) -> None:
    """Store each of these words in its cell where it is made, and load it where it is used."""

    def loaded(words: Iterable[Word]) -> list[Word]:
        return [m.load(word.type, cells[word]) if word in cells else word for word in words]

    def keep(words: Iterable[Word]) -> None:
        for word in filter(cells.__contains__, words):
            m.store(word, cells[word])

    instructions, block.instructions, m.block = block.instructions, [], block
    keep(block.parameters)
    for each in instructions:
        m.span = each.span
        block.instructions.append(each._replace(operands=loaded(each.operands)))
        keep(each.results)
    for edge in block.edges:
        edge.arguments[:] = loaded(edge.arguments)
    if isinstance(last := block.terminator, Fork):
        block.terminator = last._replace(condition=loaded([last.condition])[0])


def _switch(m: BlockBuilder, generator: Word, targets: Sequence[Block]) -> list[Block]:
    """End the present block with a choice by the generator's position. Gives the blocks of that."""
    position, blocks = field(m, INT, generator, Part.POSITION), [m.block]
    for number, target in enumerate(targets[:-1]):
        blocks.append(other := m.new_block("resume"))
        m.fork(position.equals(number), target, other)
        m.block = other
    m.block.terminator = Jump(Edge(targets[-1], []), m.span)
    return blocks
