"""Building SSA in one forward walk.

The builder knows which words each variable holds. Where edges meet, a variable gets a block
parameter only if they bring it different words. At a loop's head the back edges are yet to
come, so each variable that may change gets one, and `prune` drops those that did not.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from cfg.ir.spans import NOWHERE, Span
from hoopl._tuples import NamedTuple
from lower.memory import owners
from lower.ssa.ir import Block, Edge, Fork, Function, Instruction, Jump, Leave
from lower.ssa.simplifying import prune, same
from typeinfer.machine import Cell, Datum, Machine, Word
from typeinfer.machine.machine import D
from typeinfer.machine.primitives import INDEPENDENT, Primitive
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.types import OWNER, Scalar, Type

Values = dict[Hashable, Any]
"""The datum of each variable, or cell."""


class Arrival(NamedTuple):
    """An edge into a join, with what each variable holds on it."""

    edge: Edge
    values: Values


class BlockBuilder(Machine):
    """The machine that records primitives in blocks. It appends to `block`."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self.span = NOWHERE
        self.block = Block("entry")
        self.blocks = [self.block]
        self.cells: Values = {}

    def new_word(self, kind: Scalar, hint: object = "") -> Word:
        """A word that nothing defines yet. A hint that is a str, or a cell's, starts its name."""
        stem = hint if isinstance(hint, str) else hint.hint if type(hint) is _Cell else ""
        word = Word(self, kind, f"{stem}.{next(self._numbers)}")
        if kind is OWNER:
            self._note_owner(word)
        return word

    def _note_owner(self, owner: Word) -> None:
        """Called for each new word that is an owner."""

    def new_datum(self, kind: Type, hint: object = "") -> Datum:
        """A datum of new words."""
        return assemble(kind, (self.new_word(each, hint) for each in word_types(kind)))

    def zero(self, kind: Type) -> Datum:
        """A value to pass along where none will be read."""
        return assemble(kind, (self.constant(each, 0) for each in word_types(kind)))

    def new_block(self, hint: str) -> Block:
        """A block that is not yet part of the function."""
        return Block(f"{hint}.{next(self._numbers)}")

    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        operands = self.in_registers(operands)
        words = list(map(self.new_word, results))
        self.block.instructions.append(Instruction(primitive, words, operands, detail, self.span))
        return words

    @contextmanager
    def _standing_for(self, span: Span) -> Iterator[None]:
        own, self.span = self.span, span
        yield
        self.span = own

    def borrow(self, target: object) -> Word:
        return owners.borrow(self, self.address_of(target))

    def object_of(self, owner: Word) -> Word:
        return owners.object_of(self, owner)

    def in_registers(self, words: Sequence[Word]) -> Sequence[Word]:
        """The words, ready to be used or to meet others, when constants must fit their types."""
        return words

    # Blocks and edges

    def start(self, block: Block) -> None:
        """Add a block to the function, and append to it from now on."""
        self.block = block
        self.blocks.append(block)

    def jump(self, target: Block, values: Values) -> Arrival:
        """End the block with a jump, whose arguments `start_join` fills in."""
        edge = Edge(target, [])
        self.block.terminator = Jump(edge, self.span)
        return Arrival(edge, values)

    def fork(
        self,
        condition: Word,
        if_true: Block,
        if_false: Block,
        rarely: bool = False,
        unpredictable: bool = False,
    ) -> None:
        """End the block with a choice between two that have no parameters."""
        edges = Edge(if_true, []), Edge(if_false, [])
        self.block.terminator = Fork(condition, *edges, self.span, rarely, unpredictable)

    def leave(self, *results: Word) -> None:
        """End the block by returning."""
        self.block.terminator = Leave(results, self.span)
        self.start(self.new_block("unreachable"))

    def start_join(self, block: Block, arrivals: Sequence[Arrival]) -> Values:
        """Start a block that no back edge reaches. Gives the variables that all edges bring."""
        self.start(block)
        joined = dict(arrivals[0].values)
        differing = {
            key
            for arrival in arrivals[1:]
            for key, first in joined.items()
            if arrival.values.get(key) is not first
        }
        for key in [key for key in joined if key in differing]:
            data = [arrival.values.get(key) for arrival in arrivals]
            if any(datum is None for datum in data):
                del joined[key]
            else:
                columns = zip(*map(words_of, data), strict=True)  # type: ignore[arg-type]
                words = [self._meet(key, column, arrivals) for column in columns]
                joined[key] = assemble(joined[key].type, iter(words))
        return joined

    def _meet(self, key: Hashable, words: Sequence[Word], arrivals: Sequence[Arrival]) -> Word:
        if all(same(word, words[0]) for word in words):
            return words[0]
        for arrival, word in zip(arrivals, words, strict=True):
            arrival.edge.arguments.append(word)
        self.block.parameters.append(parameter := self.new_word(words[0].type, key))
        return parameter

    def start_loop(self, head: Block, values: Values, carried: Collection[Hashable]) -> Values:
        """Jump to a loop's head. `carried` are the variables that an iteration may change."""
        self.jump_carrying(head, values, carried)
        self.start(head)
        inside = {key: self.new_datum(values[key].type, key) for key in carried}
        head.parameters = [word for datum in inside.values() for word in words_of(datum)]
        return values | inside

    def jump_carrying(
        self, head: Block, values: Mapping[Hashable, Datum], carried: Collection[Hashable]
    ) -> None:
        """End the block with a jump to a loop's head."""
        edge = self.jump(head, {}).edge
        edge.arguments.extend(word for key in carried for word in words_of(values[key]))

    def finish(
        self, symbol: str, parameters: Sequence[Word], results: Sequence[Scalar], **options: bool
    ) -> Function:
        """The function that was built, pruned."""
        return prune(Function(symbol, parameters, results, self.blocks, **options))

    # Structured control for expansions

    def cell(self, initial: D, hint: str = "") -> Cell[D]:
        cell: Cell[D] = _Cell(self, hint)
        cell.set(initial)
        return cell

    @contextmanager
    def when(self, condition: Word, *, rarely: bool = False) -> Iterator[None]:
        then, after = self.new_block("rare" if rarely else "then"), self.new_block("next")
        skip = Arrival(Edge(after, []), dict(self.cells))
        self.block.terminator = Fork(condition, Edge(then, []), skip.edge, self.span, rarely)
        self.start(then)
        yield
        self.cells = self.start_join(after, [skip, self.jump(after, self.cells)])

    def choose(
        self,
        condition: Word,
        if_true: Callable[[], D],
        if_false: Callable[[], D],
        *,
        rarely: bool = False,
    ) -> D:
        if condition.constant is not None:
            return if_true() if condition.constant else if_false()
        sides = self.new_block("rare" if rarely else "then"), self.new_block("else")
        after, before, arrivals = self.new_block("next"), self.cells, []
        self.fork(condition, *sides, rarely)
        for side, expand in zip(sides, (if_true, if_false), strict=True):
            self.start(side)
            self.cells = dict(before)
            result = expand()
            self.in_registers(words_of(result))
            arrivals.append(self.jump(after, {**self.cells, after: result}))
        self.cells = self.start_join(after, arrivals)
        chosen: D = self.cells.pop(after)
        return chosen

    @contextmanager
    def while_(
        self, condition: Callable[[], Word], *, small: bool = False, independent: bool = False
    ) -> Iterator[None]:
        head, body, after = map(self.new_block, ("while", "do", "done"))
        carried = list(self.cells)
        self.cells = self.start_loop(head, self.cells, carried)
        self.fork(condition(), body, after)
        at_exit = dict(self.cells)
        self.start(body)
        outside = self._access
        self._access = INDEPENDENT if independent else outside
        yield
        self._access = outside
        self.jump_carrying(head, self.cells, carried)
        self.block.terminator = Jump(self.block.edges[0], self.span, small, independent)
        self.start(after)
        self.cells = at_exit


class _Cell(Cell[Any]):
    def __init__(self, builder: BlockBuilder, hint: str) -> None:
        self._builder, self.hint = builder, hint

    def get(self) -> Any:
        return self._builder.cells[self]

    def set(self, datum: Any) -> None:
        self._builder.in_registers(words_of(datum))
        self._builder.cells[self] = datum
