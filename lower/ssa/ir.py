"""SSA form. A block's parameters are its phi nodes, and each edge into it gives their values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from cfg import Const, Span
from hoopl._tuples import NamedTuple
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import Scalar


class Instruction(NamedTuple):
    """One primitive, applied to words."""

    primitive: Primitive
    results: Sequence[Word]
    operands: Sequence[Word]
    detail: Any
    span: Span


class Edge(NamedTuple):
    """A way into a block, with a word for each of its parameters."""

    target: Block
    arguments: list[Word]


class Jump(NamedTuple):
    """The end of a block that has one successor."""

    edge: Edge
    span: Span
    closes_small_loop: bool = False
    closes_independent_loop: bool = False
    """Whether no iteration touches what another stores, so that the loop needs no alias test."""

    @property
    def has_hint(self) -> bool:
        """Whether it tells the back end something of its loop, and so must stay."""
        return self.closes_small_loop or self.closes_independent_loop


class Fork(NamedTuple):
    """The end of a block that goes one of two ways."""

    condition: Word
    if_true: Edge
    if_false: Edge
    span: Span
    rarely: bool = False
    """Whether the condition is expected to be false."""
    unpredictable: bool = False


class Leave(NamedTuple):
    """The end of a block that returns."""

    results: Sequence[Word]
    span: Span


Terminator: TypeAlias = Jump | Fork | Leave


class Block:
    """Parameters, instructions in order, and a terminator."""

    __slots__ = ("instructions", "name", "parameters", "terminator")
    terminator: Terminator

    def __init__(self, name: str) -> None:
        self.name = name
        self.parameters: list[Word] = []
        self.instructions: list[Instruction] = []

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The ways out."""
        last = self.terminator
        if isinstance(last, Fork):
            return last.if_true, last.if_false
        return (last.edge,) if isinstance(last, Jump) else ()

    def made(self) -> Iterator[Word]:
        """Its parameters, and the results of its instructions."""
        yield from self.parameters
        for each in self.instructions:
            yield from each.results

    def used(self) -> Iterator[Word]:
        """The words that it reads or passes on, each as often as it does."""
        for each in self.instructions:
            yield from each.operands
        if not isinstance(last := self.terminator, Jump):
            yield from last.results if isinstance(last, Leave) else [last.condition]
        for edge in self.edges:
            yield from edge.arguments


class Function(NamedTuple):
    """A native function: its signature in words, and its blocks."""

    symbol: str
    parameters: Sequence[Word]
    results: Sequence[Scalar]
    blocks: list[Block]
    """The entry is first, and every block comes after those that dominate it."""
    exported: bool = False
    inlinable: bool = True

    def incoming(self) -> dict[Block, list[tuple[Block, Edge]]]:
        """For each block, the edges into it and where they come from."""
        incoming: dict[Block, list[tuple[Block, Edge]]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for edge in block.edges:
                incoming[edge.target].append((block, edge))
        return incoming

    def free_words(self) -> list[Word]:
        """The words that it uses and does not define."""
        defined = set(self.parameters).union(*(block.made() for block in self.blocks))
        used = dict.fromkeys(word for block in self.blocks for word in block.used())
        return [word for word in used if word.constant is None and word not in defined]

    def natives(self) -> Iterator[NativeFunction]:
        """The functions that it calls or takes the address of."""
        for block in self.blocks:
            yield from (i.detail for i in block.instructions if type(i.detail) is NativeFunction)

    def lines(self) -> Iterator[tuple[str, Span | None]]:
        """Each line of its text, with the source that it came from."""
        yield f"function {self.symbol}({_declared(self.parameters)}):", None
        for block in self.blocks:
            yield f"  {block.name}({_declared(block.parameters)}):".replace("()", ""), None
            for each in block.instructions:
                assigned = f"{_declared(each.results)} = " if each.results else ""
                action = f"{each.primitive.name.lower()}{_detail(each)} {_used(each.operands)}"
                yield f"    {assigned}{action}".rstrip(), each.span
            yield f"    {_ending(block.terminator)}", block.terminator.span

    def __str__(self) -> str:
        return "\n".join(text for text, _span in self.lines())


def _declared(words: Sequence[Word]) -> str:
    return ", ".join(f"{word.name}: {word.type}" for word in words)


def _used(words: Sequence[Word]) -> str:
    return ", ".join(word.name if word.constant is None else str(word.constant) for word in words)


def _detail(instruction: Instruction) -> str:
    if isinstance(instruction.detail, NativeFunction):
        return f" {instruction.detail.symbol}"
    if instruction.primitive is Primitive.OBJECT:
        return f" {Const(instruction.detail)}"
    return "" if instruction.detail is None else f".{instruction.detail}"


def _ending(last: Terminator) -> str:
    def target(edge: Edge) -> str:
        return f"{edge.target.name}({_used(edge.arguments)})".replace("()", "")

    if isinstance(last, Fork):
        return f"if {_used([last.condition])} {target(last.if_true)} else {target(last.if_false)}"
    return f"jump {target(last.edge)}" if isinstance(last, Jump) else f"leave {_used(last.results)}"
