"""Basic blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic

from hoopl.errors import LabelError
from hoopl.graphs.nodes import C, ClientNode, E, First, Label, Last, X


class Block(Generic[E, X]):
    """A straight line of nodes. Blocks come from graphs, which have checked their shapes."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: tuple[ClientNode, ...]) -> None:
        self.nodes = nodes

    @property
    def first(self: Block[C, X]) -> ClientNode:
        if not (self.nodes and isinstance(self.nodes[0], First)):
            raise AttributeError("a block that is open on entry has no First node")
        return self.nodes[0]

    @property
    def last(self: Block[E, C]) -> ClientNode:
        if not (self.nodes and isinstance(self.nodes[-1], Last)):
            raise AttributeError("a block that is open on exit has no Last node")
        return self.nodes[-1]

    @property
    def middles(self) -> tuple[ClientNode, ...]:
        nodes = self.nodes
        if not nodes:
            return nodes
        return nodes[isinstance(nodes[0], First) : len(nodes) - isinstance(nodes[-1], Last)]

    @property
    def label(self: Block[C, X]) -> Label:
        label: Label = self.first.label
        return label

    def successors(self) -> Sequence[Label]:
        """Where the Last node may jump; nowhere, if the block is open on exit."""
        nodes = self.nodes
        return nodes[-1].successors() if nodes and isinstance(nodes[-1], Last) else ()

    def __iter__(self) -> Iterator[ClientNode]:
        return iter(self.nodes)

    def __reversed__(self) -> Iterator[ClientNode]:
        return reversed(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"Block({', '.join(map(repr, self.nodes))})"


def label_of(block: Block[Any, Any]) -> Label | None:
    """The block's label, or None if it is open on entry."""
    nodes = block.nodes
    return nodes[0].label if nodes and isinstance(nodes[0], First) else None


def checked_successors(block: Block[Any, Any]) -> Sequence[Label]:
    """An iterator would be used up, and a set would order the blocks by their addresses."""
    labels = block.successors()
    if type(labels) is not tuple and not isinstance(labels, Sequence):
        raise LabelError(
            f"successors() of {block.nodes[-1]!r} in block {label_of(block)!r} gave {labels!r}, "
            "where a tuple or list of labels was due"
        )
    return labels


def split_into_blocks(nodes: Iterable[ClientNode]) -> list[Block[Any, Any]]:
    """Cut a well-shaped sequence after each Last node."""
    blocks: list[Block[Any, Any]] = []
    line = []
    for node in nodes:
        line.append(node)
        if isinstance(node, Last):
            blocks.append(Block(tuple(line)))
            line = []
    if line:
        blocks.append(Block(tuple(line)))
    return blocks
