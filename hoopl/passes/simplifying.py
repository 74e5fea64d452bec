"""Rewriting that needs no facts."""

from collections.abc import Iterable
from typing import Any

from hoopl.fuel.fuel import Fuel
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import ClientNode, E, Label, Last, O, X, list_of_entries
from hoopl.lattices.lattice import Lattice
from hoopl.passes.dataflow import Forward
from hoopl.passes.rules import Rule, Rules, deep
from hoopl.solver.head import NOTHING


class _NoFacts(Lattice[None]):
    bottom = None

    def join(self, old: None, new: None) -> None:
        return None


def _reach_everything(node: ClientNode, _fact: None) -> Any:
    return dict.fromkeys(node.successors()) if isinstance(node, Last) else None


def simplify(
    graph: Graph[E, X],
    rewrite: Rule | Rules,
    entries: Iterable[Label] | None = None,
    fuel: Fuel | None = None,
    *,
    name: str = "simplify",
) -> Graph[E, X]:
    """Apply the rules, with None for a fact, until none applies to any node.

    What `entries` do not reach is dropped. By default every block is an entry.
    """
    if entries is None:
        entries = [block.label for block in graph.all_blocks()[graph.shape[0] is O :]]
    simplifier = Forward(_NoFacts(), _reach_everything, deep(rewrite), name=name)
    start = dict.fromkeys(list_of_entries(entries))
    at_entry = None if graph.shape[0] is O else NOTHING
    return simplifier.run(graph, start, fuel, at_entry=at_entry).graph
