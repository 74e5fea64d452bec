"""The record of one rewrite, and a name for it that means the same in another run or process."""

from collections.abc import Hashable, Sequence
from typing import Any, final

from hoopl._tuples import NamedTuple
from hoopl.graphs.graph import AnyGraph, Graph
from hoopl.graphs.nodes import ClientNode, Node


class Position(NamedTuple):
    """A node of a pass's input: where it came from, and how many before it came from there."""

    origin: Hashable
    occurrence: int


class Identity(NamedTuple):
    """A rewrite's name. It holds no label and no node, so it can be hashed and pickled."""

    scope: tuple[Hashable, ...]
    stage: str
    run: int
    """How many times this stage had already run in this scope."""
    rule: str
    position: Position
    path: tuple[tuple[str, int], ...]
    """From that position to the node: each rule applied, and an index into its replacement."""

    @property
    def parent(self) -> "Identity | None":
        """The rewrite whose replacement this one rewrites further, if any."""
        return self._replace(rule=self.path[-1][0], path=self.path[:-1]) if self.path else None

    def __str__(self) -> str:
        scope = "".join(f"{name}: " for name in self.scope)
        run = f" (run {self.run + 1})" if self.run else ""
        origin, occurrence = self.position
        repeat = f" (occurrence {occurrence + 1})" if occurrence else ""
        parent = f", in the replacement by {self.path[-1][0]}" if self.path else ""
        return f"{scope}{self.rule} in {self.stage}{run} at {origin}{repeat}{parent}"


class Place(NamedTuple):
    """The origin of a node that gives none: its place in the first graph that held it."""

    block: int
    node: int

    def __str__(self) -> str:
        return f"block {self.block}, node {self.node}"


class Run:
    """One run of a stage. It works out its nodes' positions only if an identity is wanted.

    A node without an `origin` inherits one from the run before, even through a replacement.
    Numbering each graph afresh would let one deletion rename all of the next pass's rewrites.
    """

    __slots__ = ("_positions", "graph", "number", "previous", "scope", "stage", "survivors")

    def __init__(
        self,
        scope: tuple[Hashable, ...],
        stage: str,
        number: int,
        graph: AnyGraph,
        previous: "Run | None",
    ) -> None:
        self.scope, self.stage, self.number = scope, stage, number
        self.graph, self.previous = graph, previous
        self.survivors: Sequence[Rewrite] = ()
        self._positions: list[Position] | None = None

    def positions(self) -> list[Position]:
        """The position of each of `graph.nodes()`."""
        if self._positions is None:
            unresolved = []
            run = self.previous
            while run is not None and run._positions is None:
                unresolved.append(run)
                run = run.previous
            for run in reversed(unresolved):
                run._positions = run._locate()
            self._positions = self._locate()
        return self._positions

    def _locate(self) -> list[Position]:
        inherited = {} if self.previous is None else self.previous._bequeath()
        seen: dict[Hashable, int] = {}
        positions = []
        for block_number, block in enumerate(self.graph.all_blocks()):
            for node_number, node in enumerate(block):
                origin = getattr(node, "origin", None)
                if origin is None:
                    origin = inherited.get(id(node)) or Place(block_number, node_number)
                seen[origin] = occurrence = seen.get(origin, -1) + 1
                positions.append(Position(origin, occurrence))
        return positions

    def _bequeath(self) -> dict[int, Hashable]:
        """The origin of every node that the output may hold, by the node's `id`."""
        positions = self.positions()
        origins = {
            id(node): at.origin for node, at in zip(self.graph.nodes(), positions, strict=True)
        }
        for rewrite in self.survivors:
            for node in rewrite.replacement.nodes():
                origins.setdefault(id(node), rewrite.identity.position.origin)
        return origins


@final
class Rewrite:
    """The `rule` that replaced `node`, and the `fact` that it was given.

    Most are speculative and soon dropped, so the costly attributes are made on demand.
    """

    __slots__ = (
        "_depth",
        "_granted",
        "_identity",
        "_index",
        "_key",
        "_parent",
        "_replacement",
        "_run",
        "fact",
        "node",
        "rule",
    )

    def __init__(
        self,
        rule: str,
        key: str,
        node: ClientNode,
        replacement: "Node | AnyGraph",
        fact: Any,
        run: Run | None,
        parent: "Rewrite | None",
        index: int,
    ) -> None:
        self.rule = rule
        self.node = node
        self.fact = fact
        self._key = key  # the name, made distinct from other rules of that name
        self._replacement = replacement
        self._run = run
        self._parent = parent
        self._index = index  # of the node, in the parent's replacement or else in the input
        self._depth: int = 1 if parent is None else parent._depth + 1
        self._granted = True
        self._identity: Identity | None = None

    @property
    def stage(self) -> str:
        """The name of the pass."""
        return self.identity.stage if self._run is None else self._run.stage

    @property
    def granted(self) -> bool:
        """False if the fuel refused it."""
        return self._granted

    @property
    def replacement(self) -> AnyGraph:
        """What the rule returned, as a graph, before any further rewriting."""
        if isinstance(self._replacement, Node):
            self._replacement = Graph.of_nodes([self._replacement])
        return self._replacement

    @property
    def identity(self) -> Identity:
        """This rewrite's name in any run, as `Fuel(only=...)` takes it."""
        if self._identity is None:
            path = []
            root = self
            while root._parent is not None:
                path.append((root._parent._key, root._index))
                root = root._parent
            run = self._run
            assert run is not None, "a rewrite outside any run is given its identity"
            position = run.positions()[root._index]
            self._identity = Identity(
                run.scope, run.stage, run.number, self._key, position, tuple(reversed(path))
            )
        return self._identity

    def change(self) -> str:
        """The node and its replacement, on one line."""
        replacement: object = self.replacement  # a faulty rule may have returned anything
        if isinstance(replacement, Graph):
            replacement = "; ".join(map(str, replacement.nodes())) or "nothing"
        return f"{self.node} -> {replacement}"

    def __repr__(self) -> str:
        return f"<Rewrite by {self.rule} in {self.stage}: {self.change()}>"


def rule_name(rule: object) -> str:
    """A rule's `__name__`, looking through `functools.partial`; else the name of its class."""
    while not hasattr(rule, "__name__") and hasattr(rule, "func"):
        rule = rule.func
    return str(getattr(rule, "__name__", type(rule).__name__))
