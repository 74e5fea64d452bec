"""Immutable blocks and graphs, typed by the shapes of their two ends, and their text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from types import MappingProxyType
from typing import Any, Generic, TypeAlias, TypeVar, overload

from hoopl.errors import LabelError, ShapeError
from hoopl.graphs.nodes import (
    C,
    ClientNode,
    E,
    Ends,
    First,
    Label,
    Last,
    Middle,
    Node,
    O,
    X,
    describe_ends,
    printed_names,
)

T = TypeVar("T")
Y = TypeVar("Y", O, C)
AnyGraph: TypeAlias = "Graph[Any, Any]"
AnyBlock: TypeAlias = "Block[Any, Any]"


class Block(Generic[E, X]):
    """A straight line of nodes. Blocks come from graphs, which have checked their shapes."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: tuple[ClientNode, ...]) -> None:
        self.nodes = nodes

    @property
    def first(self: Block[C, X]) -> ClientNode:
        """The First node."""
        if not (self.nodes and isinstance(self.nodes[0], First)):
            raise AttributeError("a block that is open on entry has no First node")
        return self.nodes[0]

    @property
    def last(self: Block[E, C]) -> ClientNode:
        """The Last node."""
        if not (self.nodes and isinstance(self.nodes[-1], Last)):
            raise AttributeError("a block that is open on exit has no Last node")
        return self.nodes[-1]

    @property
    def middles(self) -> tuple[ClientNode, ...]:
        """The Middle nodes."""
        nodes = self.nodes
        if not nodes:
            return nodes
        return nodes[isinstance(nodes[0], First) : len(nodes) - isinstance(nodes[-1], Last)]

    @property
    def label(self: Block[C, X]) -> Label:
        """The label of the First node."""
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


def label_of(block: AnyBlock) -> Label | None:
    """The block's label, or None if it is open on entry."""
    nodes = block.nodes
    return nodes[0].label if nodes and isinstance(nodes[0], First) else None


def split_into_blocks(nodes: Iterable[ClientNode]) -> list[AnyBlock]:
    """Cut a well-shaped sequence after each Last node."""
    blocks: list[AnyBlock] = []
    line = []
    for node in nodes:
        line.append(node)
        if isinstance(node, Last):
            blocks.append(Block(tuple(line)))
            line = []
    if line:
        blocks.append(Block(tuple(line)))
    return blocks


class Graph(Generic[E, X]):
    """Blocks, of which the first may be open on entry and the last open on exit.

    Laid out in a row, a graph is a sequence of nodes in which every exit meets an entry of
    the same shape, so `+` and `|` are both concatenation. They only remember their operands;
    the first traversal lays the nodes out and checks the labels.
    """

    def __init__(self, ends: Ends, nodes: tuple[ClientNode, ...], straight: bool) -> None:
        """Internal: build graphs with `of`, `of_nodes` and `of_blocks`."""
        self._ends = ends
        self._nodes = nodes
        self._straight = straight  # known to be at most one block
        self._operands: tuple[AnyGraph, AnyGraph] | None = None
        self._pieces: Sequence[AnyBlock] | None = None
        self._blocks: Mapping[Label, Block[C, C]] | None = None
        self._region: object = None  # see `region_of`

    @overload
    @staticmethod
    def of(*nodes: Middle) -> Graph[O, O]: ...
    @overload
    @staticmethod
    def of(first: First, /, *nodes: Middle) -> Graph[C, O]: ...
    @overload
    @staticmethod
    def of(*nodes: *tuple[*tuple[Middle, ...], Last]) -> Graph[O, C]: ...
    @overload
    @staticmethod
    def of(*nodes: *tuple[First, *tuple[Middle, ...], Last]) -> Graph[C, C]: ...
    @staticmethod
    def of(*nodes: Any) -> AnyGraph:
        """The graph of these nodes. With none it is the empty open/open graph."""
        return Graph.of_nodes(nodes)

    @staticmethod
    def of_nodes(nodes: Iterable[Node]) -> AnyGraph:
        """As `of`, for nodes whose shapes are known only at run time, of any number of blocks."""
        row = tuple(nodes)
        straight = True
        previous = None
        for node in row:
            if not isinstance(node, (Middle, First, Last)):
                raise ShapeError(f"{node!r} is not a First, Middle or Last node")
            if previous is not None:
                if previous._ends[1] is not node._ends[0]:
                    raise ShapeError(
                        f"{node!r} ({describe_ends(node._ends)}) cannot follow "
                        f"{previous!r} ({describe_ends(previous._ends)})"
                    )
                if node._ends[0] is C:
                    straight = False
            previous = node
        return Graph((row[0]._ends[0], row[-1]._ends[1]) if row else (O, O), row, straight)

    @staticmethod
    def of_blocks(blocks: Iterable[Iterable[Node]]) -> Graph[C, C]:
        """The closed graph of these blocks, each a `Block` or its nodes from First to Last."""
        row: list[Node] = []
        for nodes in map(tuple, blocks):
            is_closed = nodes and isinstance(nodes[0], First) and isinstance(nodes[-1], Last)
            if not (is_closed and all(map(isinstance, nodes[1:-1], repeat(Middle)))):
                Graph.of_nodes(nodes)  # which may find a plainer fault
                raise ShapeError(f"{list(nodes)} is not one block from a First to a Last")
            row += nodes
        return Graph((C, C), tuple(row), straight=False)

    def __add__(self: Graph[E, O], other: Graph[O, Y]) -> Graph[E, Y]:
        """Splice: control falls out of this graph into the other."""
        if not isinstance(other, Graph):
            return NotImplemented
        return _concatenate(self, other, O)

    def __or__(self: Graph[E, C], other: Graph[C, Y]) -> Graph[E, Y]:
        """Put side by side: control passes between the two only by jumps."""
        if not isinstance(other, Graph):
            return NotImplemented
        return _concatenate(self, other, C)

    @property
    def shape(self) -> Ends:
        """The shapes of entry and exit, such as `(O, C)`."""
        return self._ends

    def nodes(self) -> tuple[ClientNode, ...]:
        """Every node, block after block, in the order in which the graph was built."""
        if self._operands is not None:
            row: list[Node] = []
            pending: list[AnyGraph] = [self]
            while pending:
                part = pending.pop()
                if (operands := part._operands) is None:
                    row += part._nodes
                else:
                    pending += reversed(operands)
            _check_labels(row)
            self._nodes, self._operands = tuple(row), None
        return self._nodes

    def all_blocks(self) -> Sequence[AnyBlock]:
        """Every block in order, those at an open end included."""
        if self._pieces is None:
            pieces = split_into_blocks(self.nodes())
            if not pieces and self._ends == (O, O):
                pieces = [Block(())]
            _check_labels(piece.nodes[0] for piece in pieces if piece.nodes)
            self._pieces = tuple(pieces)
        return self._pieces

    @property
    def blocks(self) -> Mapping[Label, Block[C, C]]:
        """The blocks that are closed at both ends, by label."""
        if self._blocks is None:
            pieces = self.all_blocks()
            closed = pieces[self._ends[0] is O : len(pieces) - (self._ends[1] is O)]
            self._blocks = MappingProxyType({block.nodes[0].label: block for block in closed})
        return self._blocks

    @property
    def entry(self: Graph[O, X]) -> Block[O, Any]:
        """The block into which control falls."""
        if self._ends[0] is C:
            raise AttributeError("a graph that is closed on entry has no entry block")
        return self.all_blocks()[0]

    @property
    def exit(self: Graph[E, O]) -> Block[Any, O]:
        """The block out of which control falls."""
        if self._ends[1] is C:
            raise AttributeError("a graph that is closed on exit has no exit block")
        return self.all_blocks()[-1]

    def map_nodes(self, function: Callable[[ClientNode], Node]) -> Graph[E, X]:
        """The graph with `function(node)`, a node of the same shape, in place of each node."""
        row = []
        for node in self.nodes():
            image = function(node)
            if not isinstance(image, Node) or image._ends != node._ends:
                raise ShapeError(
                    f"map_nodes needs a {describe_ends(node._ends)} node "
                    f"in place of {node!r}, and got {image!r}"
                )
            row.append(image)
        return Graph(self._ends, tuple(row), self._straight)

    def fold_nodes(self, function: Callable[[T, ClientNode], T], initial: T) -> T:
        """Accumulate `function(so_far, node)` over `nodes()`."""
        for node in self.nodes():
            initial = function(initial, node)
        return initial

    def clone(self) -> tuple[Graph[E, X], dict[Label, Label]]:
        """A copy in which the labels defined here are fresh, and each old label's new one."""
        defined = filter(None, map(label_of, self.all_blocks()))
        fresh = {label: Label(label.name) for label in defined}

        def rename(label: Label) -> Label:
            return fresh.get(label, label)

        return self.map_nodes(lambda node: node.map_labels(rename)), fresh

    def __reduce__(self) -> tuple[object, ...]:
        return Graph, (self._ends, self.nodes(), self._straight)

    def __str__(self) -> str:
        return format_graph(self)

    def __repr__(self) -> str:
        return f"<{describe_ends(self._ends)} Graph of {len(self.nodes())} nodes>"


def graph_of_checked_blocks(ends: Ends, blocks: Sequence[AnyBlock]) -> AnyGraph:
    """A graph of blocks whose shapes and labels the caller vouches for."""
    nodes = tuple([node for block in blocks for node in block.nodes])
    graph: AnyGraph = Graph(ends, nodes, len(blocks) <= 1)
    graph._pieces = tuple(blocks)
    return graph


def _concatenate(left: AnyGraph, right: AnyGraph, joint: type[O] | type[C]) -> AnyGraph:
    if left._ends[1] is not joint or right._ends[0] is not joint:
        operator, shape = ("+", "open") if joint is O else ("|", "closed")
        raise ShapeError(
            f"`{operator}` joins two {shape} ends, but its left graph is "
            f"{describe_ends(left._ends)} and its right graph is {describe_ends(right._ends)}"
        )
    straight = joint is O and left._straight and right._straight
    graph: AnyGraph = Graph((left._ends[0], right._ends[1]), (), straight)
    graph._operands = (left, right)
    return graph


def _check_labels(nodes: Iterable[Node]) -> None:
    numbers: dict[Label, int] = {}
    for number, first in enumerate(node for node in nodes if isinstance(node, First)):
        if not isinstance(label := getattr(first, "label", None), Label):
            raise LabelError(f"the First node {first!r} needs a Label as `label`, not {label!r}")
        if (earlier := numbers.setdefault(label, number)) != number:
            raise LabelError(
                f"{label!r} starts two blocks of one graph, numbers {earlier} and {number} "
                f"(the second with {first!r}; clone() a graph to use it twice)"
            )


def label_names(*graphs: AnyGraph) -> dict[Label, str]:
    """A distinct name for each label: `L0`, `L1`, ..., with its own name after, as `L2_loop`."""
    nodes = [node for graph in graphs for node in graph.nodes()]
    labels = [node.label for node in nodes if isinstance(node, First)]
    labels += [label for node in nodes if isinstance(node, Last) for label in node.successors()]
    return {
        label: f"L{number}_{label.name}" if label.name else f"L{number}"
        for number, label in enumerate(dict.fromkeys(labels))
        if isinstance(label, Label)  # an error about one that is not must still be printable
    }


@contextmanager
def naming_labels(*graphs: AnyGraph) -> Iterator[Mapping[Label, str]]:
    """Within this context, the `repr` of a label of these graphs is its printed name."""
    names = label_names(*graphs)
    token = printed_names.set(names)
    try:
        yield names
    finally:
        printed_names.reset(token)


def format_graph(
    graph: AnyGraph,
    facts: Mapping[Label, object] | None = None,
    show: Callable[[ClientNode], str] = str,
) -> str:
    """One node a line, with each block's fact, if it has one, beside its First node."""
    lines = []
    with naming_labels(graph):
        for node in graph.nodes():
            if not isinstance(node, First):
                lines.append(f"    {show(node)}")
            elif facts is not None and node.label in facts:
                lines.append(f"{show(node)}  # {facts[node.label]}")
            else:
                lines.append(show(node))
    return "\n".join(lines)
