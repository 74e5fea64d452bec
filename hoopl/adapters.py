"""Graphs of programs that have no node classes: a list of instructions, or a networkx graph.

Each node holds the client's own `instruction`, or None if the adapter had to add the node.
So that nodes can be members of facts, the instruction is not hashed, and the `origin` tells like
instructions apart.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from hoopl.errors import LabelError
from hoopl.graphs.builder import Builder
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import C, First, Label, Last, Middle, Node

if TYPE_CHECKING:
    from networkx import DiGraph

__all__ = [
    "NEXT",
    "Adapted",
    "End",
    "Start",
    "Step",
    "build",
    "from_instructions",
    "from_networkx",
]

T = TypeVar("T")
V = TypeVar("V", bound=Hashable)

NEXT: Final = Label("NEXT")
"""Among the targets of a jump, the instruction that follows it."""


@dataclass(frozen=True, slots=True)
class Start(First):
    """The start of a block. Its instruction is the marker that names the block, if any."""

    label: Label
    instruction: Any = field(default=None, hash=False)
    origin: Hashable = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.label}:"


@dataclass(frozen=True, slots=True)
class Step(Middle):
    """An instruction after which control goes on to the next."""

    instruction: Any = field(hash=False)
    origin: Hashable = field(default=None, repr=False)

    def __str__(self) -> str:
        return str(self.instruction)


@dataclass(frozen=True, slots=True)
class End(Last):
    """The end of a block. Without an instruction, control just goes on to one of the targets."""

    targets: tuple[Label, ...]
    instruction: Any = field(default=None, hash=False)
    origin: Hashable = field(default=None, repr=False)

    def successors(self) -> Sequence[Label]:
        return self.targets

    def __str__(self) -> str:
        if self.instruction is not None:
            return str(self.instruction)
        return f"goto {' or '.join(map(repr, self.targets))}" if self.targets else "end"


build: Final = Builder(Start, lambda label: End((label,)))
"""Makes and edits graphs of these nodes."""


class Adapted(NamedTuple):
    """A graph, where it starts, and the label for each of the client's own names of blocks."""

    graph: Graph[C, C]
    entry: Label
    labels: Mapping[Hashable, Label]


def from_instructions(
    instructions: Iterable[T],
    *,
    jumps: Callable[[T], Iterable[Hashable] | None],
    marks: Callable[[T], Hashable | None] = lambda _: None,
    address: Callable[[T], Hashable] | None = None,
) -> Adapted:
    """The graph of a list of instructions, whose nodes have their indices as origins.

    `jumps(instruction)` gives the names of its targets, with `NEXT` if it may fall through, and
    none for a return; or None if it is no jump. A name is what `marks` gives for an instruction
    that only marks a place, or else an instruction's `address`, by default its index.
    """
    code = list(instructions)
    marked = [marks(instruction) for instruction in code]
    places: dict[Hashable, int] = {}
    for index, (instruction, mark) in enumerate(zip(code, marked, strict=True)):
        name = address(instruction) if address and mark is None else mark
        if name is not None and places.setdefault(name, index) != index:
            raise LabelError(f"{name!r} names both instruction {places[name]} and {index}")
    if not places:
        places = {index: index for index in range(len(code) + 1)}

    names = {index: name for name, index in places.items()}
    starts: dict[int, Label] = {}

    def start_at(index: int) -> Label:
        return starts.setdefault(index, Label(str(names.get(index, ""))))

    ends: dict[int, tuple[Label, ...]] = {}
    for index, instruction in enumerate(code):
        if marked[index] is not None:
            start_at(index)
        elif (targets := jumps(instruction)) is not None:
            if isinstance(targets, str):
                raise TypeError(f"a list of targets is due: write [{targets!r}]")
            try:
                ends[index] = tuple(
                    start_at(index + 1 if name is NEXT else places[name]) for name in targets
                )
            except KeyError as error:
                jump = f"instruction {index}, {instruction!r}, jumps to {error}"
                raise LabelError(f"{jump}, which names no instruction") from None

    nodes: list[Node] = []
    for index, instruction in enumerate(code):
        if not nodes or isinstance(nodes[-1], End) or index in starts:
            if nodes and not isinstance(nodes[-1], End):
                nodes.append(End((start_at(index),)))
            marker = None if marked[index] is None else instruction
            nodes.append(Start(start_at(index), marker, index))
        if index in ends:
            nodes.append(End(ends[index], instruction, index))
        elif marked[index] is None:
            nodes.append(Step(instruction, index))
    if not code or len(code) in starts:
        if nodes and not isinstance(nodes[-1], End):
            nodes.append(End((starts[len(code)],)))
        nodes.append(Start(start_at(len(code))))
    if not isinstance(nodes[-1], End):
        nodes.append(End(()))
    labels = {names[index]: label for index, label in sorted(starts.items()) if index in names}
    return Adapted(Graph.of_nodes(nodes), starts[0], labels)


def from_networkx(
    digraph: DiGraph[V],
    entry: V,
    instructions: Callable[[V], Iterable[object]] = lambda vertex: [vertex],
) -> Adapted:
    """The graph with a block for each vertex, of `instructions(vertex)` or else the vertex itself.

    The targets of a block's `End` are in the order of the vertex's edges.
    """
    if not digraph.is_directed():
        raise TypeError("control flow needs a directed graph, such as a networkx.DiGraph")
    labels: dict[Hashable, Label] = {vertex: Label(str(vertex)) for vertex in digraph}
    if entry not in labels:
        raise LabelError(f"the entry {entry!r} is not a vertex of the graph")
    origins = count()
    blocks = (
        (
            Start(labels[vertex]),
            *map(Step, instructions(vertex), origins),
            End(tuple(labels[target] for _, target in digraph.out_edges(vertex))),
        )
        for vertex in digraph
    )
    return Adapted(Graph.of_blocks(blocks), labels[entry], labels)
