"""The classic problems, in which a node takes some members out of a set and puts others in."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeAlias

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.sets import BitSet, BitSets, M
from hoopl.passes.dataflow import Backward, Forward
from hoopl.passes.rules import Rule, Rules
from hoopl.solver.edges import JoinedEdges

Keys: TypeAlias = Iterable[Hashable]
_Effect: TypeAlias = tuple[int, tuple[Hashable, ...]]
"""The bits that are generated, and the keys that are killed."""


class GenKill(Generic[M]):
    """A problem on `graph` whose transfer is `gen(node) | (fact - kill(node))`, on bit sets.

    A member holds if it does on some path, or with `must` on every path. With `keys`, `kill`
    gives keys, and every member dies that has one of them in `keys(member)`.

    `on_edges(last)` gives `(label, gen, kill)` for each edge on which a Last node does something
    else, as a call writes no result on the edge to its handler.
    """

    def __init__(
        self,
        graph: AnyGraph,
        gen: Callable[[ClientNode], Iterable[M]],
        kill: Callable[[ClientNode], Keys],
        *,
        must: bool = False,
        keys: Callable[[M], Keys] | None = None,
        on_edges: Callable[[ClientNode], Iterable[tuple[Label, Iterable[M], Keys]]] | None = None,
        name: str = "gen/kill",
    ) -> None:
        self.lattice: BitSets[M] = BitSets(must=must, keys=keys)
        """Its `of(members)` makes the fact for an entry."""
        self._gen, self._kill, self._on_edges, self._name = gen, kill, on_edges, name
        self._nodes = graph.nodes()  # kept alive, so that no other object takes one's id
        self._effects: dict[int, _Effect] = {}
        self._edge_effects: dict[int, list[tuple[Label, _Effect]]] = {}
        effects, effect = self._effects, self._effect
        for node in self._nodes:
            if isinstance(node, Last):
                self._edge_effects[id(node)] = self._effects_by_edge(node)
            else:
                made, killed = gen(node), kill(node)
                effects[id(node)] = effect(made, killed) if made or killed else _NO_EFFECT

    def forward(self, rewrite: Rule | Rules | None = None) -> Forward[BitSet[M]]:
        """The pass in which the set flows along the jumps."""
        return Forward(self.lattice, self._forward, rewrite, name=self._name)

    def backward(self, rewrite: Rule | Rules | None = None) -> Backward[BitSet[M]]:
        """The pass in which it flows against them. After a node with no successor it is empty."""
        return Backward(self.lattice, self._backward, rewrite, name=self._name)

    def _effect(self, gen: Iterable[M], kill: Keys) -> _Effect:
        if type(kill) is str:
            raise TypeError(f"a collection of what is killed is due: write [{kill!r}]")
        if not (gen or kill):
            return _NO_EFFECT
        return self.lattice._bits_of(gen) if gen else 0, tuple(kill) if kill else ()

    def _effects_by_edge(self, node: Last) -> list[tuple[Label, _Effect]]:
        """A node with no successors has one effect, on a way out of the graph."""
        usual = self._effect(self._gen(node), self._kill(node))
        labels = node.successors()
        effects = []
        if self._on_edges is not None:
            labels = list(labels)
            for label, gen, kill in self._on_edges(node) or ():
                if label not in labels:
                    raise LabelError(f"on_edges gave {label!r}, which is no edge of {node!r}")
                labels.remove(label)
                effects.append((label, self._effect(gen, kill)))
        for label in labels:
            effects.append((label, usual))
        return effects or [(_OUT, usual)]

    def _across(self, node: ClientNode, fact: BitSet[M], effect: _Effect | None) -> BitSet[M]:
        generated, killed = effect or self._effect(self._gen(node), self._kill(node))
        bits = fact._bits
        for key in killed:
            bits &= ~self.lattice._dependents.get(key, 0)
        bits |= generated
        return fact if bits == fact._bits else BitSet(self.lattice, bits)

    def _forward(self, node: ClientNode, fact: BitSet[M]) -> BitSet[M] | JoinedEdges[BitSet[M]]:
        effect = self._effects.get(id(node))
        if effect is _NO_EFFECT:
            return fact
        if effect or not isinstance(node, Last):
            return self._across(node, fact, effect)
        edges: JoinedEdges[BitSet[M]] = JoinedEdges()
        for label, effect in self._edge_effects.get(id(node)) or self._effects_by_edge(node):
            if label is not _OUT:
                after = fact if effect is _NO_EFFECT else self._across(node, fact, effect)
                edges[label] = self.lattice.join(edges[label], after) if label in edges else after
        return edges

    def _backward(self, node: ClientNode, fact: Any) -> BitSet[M]:
        effect = self._effects.get(id(node))
        if effect is _NO_EFFECT:
            return fact  # type: ignore[no-any-return]
        if effect or not isinstance(node, Last):
            return self._across(node, fact, effect)
        joined = None
        for label, effect in self._edge_effects.get(id(node)) or self._effects_by_edge(node):
            before = BitSet(self.lattice, 0) if label is _OUT else fact[label]
            if effect is not _NO_EFFECT:
                before = self._across(node, before, effect)
            joined = before if joined is None else self.lattice.join(joined, before)
        assert joined is not None
        return joined


_NO_EFFECT: _Effect = (0, ())
_OUT = Label("out")
