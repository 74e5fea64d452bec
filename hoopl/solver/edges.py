"""The facts that a forward transfer gives for the edges of a Last node.

Two edges may lead to one label. A list of `(label, fact)` pairs can say so, but in
`{node.yes: a, node.no: b}` the dict has dropped `a` before the engine sees it. The transfer is
then asked once more, about a copy of the node in which each edge has a label of its own.
"""

from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from typing import Any

from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.lattice import F, Lattice

Transfer = Callable[[ClientNode, Any], Any]
"""A client's transfer. At a Last node one side of it holds a fact for each edge."""


class JoinedEdges(dict[Label, F]):
    """Facts by successor, in which those of edges to one label are already joined."""

    __slots__ = ()


def by_successor(
    edges: object,
    node: Last,
    successors: Sequence[Label],
    before: F,
    transfer: Transfer,
    lattice: Lattice[F],
) -> Mapping[Label, F] | None:
    """`edges`, which `transfer` gave, with one fact for each label. None if it is ill-formed."""
    if edges is before:
        return None
    if type(edges) is JoinedEdges:
        return edges
    if type(edges) is dict or isinstance(edges, Mapping):
        if len(edges) == len(successors) or len(set(successors)) == len(successors):
            return edges
        pairs = [*edges.items(), *_dropped_edges(node, before, transfer)]
    elif isinstance(edges, list | tuple | Iterator | ItemsView):
        pairs = list(edges)
        if not pairs and type(edges) is type(before) and successors:
            return None if lattice.admits(edges) else {}  # it may be meant as an empty fact
    else:
        return None
    joined: JoinedEdges[F] = JoinedEdges()
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Label)):
            return None
        label, fact = pair
        if not lattice.admits(fact):
            return {label: fact}  # for the caller to complain of
        joined[label] = lattice.extend(joined[label], fact, label)[0] if label in joined else fact
    return joined


def _dropped_edges(node: Last, before: F, transfer: Transfer) -> list[tuple[Label, F]]:
    originals: dict[Label, Label] = {}

    def separate(label: Label) -> Label:
        alias = Label(label.name) if label in originals else label
        originals[alias] = label
        return alias

    try:
        edges = dict(transfer(node.map_labels(separate), before))
    except Exception as error:
        from warnings import warn

        warn(
            f"{node!r} has two edges to one label, of which a dict holds one, and the transfer "
            f"failed on a copy with two labels ({error!r}): return (label, fact) pairs",
            RuntimeWarning,
            stacklevel=1,
        )
        return []
    return [(originals[alias], fact) for alias, fact in edges.items() if alias in originals]
