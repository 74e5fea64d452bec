"""The record of one rewrite."""

from __future__ import annotations

from typing import Any, final

from hoopl.fuel.identity import Identity, Run
from hoopl.graphs.graph import AnyGraph, Graph
from hoopl.graphs.nodes import ClientNode, Node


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
        replacement: Node | AnyGraph,
        fact: Any,
        run: Run | None,
        parent: Rewrite | None,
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
