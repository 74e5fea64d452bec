"""Which variables may be read before they are next written."""

from collections.abc import Mapping, Sequence
from typing import Any

from cfg.ir.function import FunctionGraph
from hoopl import Backward, Label, Last, Result
from hoopl.graphs.graph import outline_of
from hoopl.lattices import SetUnion

LIVE = SetUnion()


def transfer(node: Any, live: Any) -> frozenset[str]:
    """What is live before the node. After a last node, `live` has a fact for each successor."""
    names: frozenset[str] = live
    written = node.writes()
    if isinstance(node, Last):
        edges = node.successors()
        if written:
            writes_on = node.writes_on  # type: ignore[attr-defined]
            live = {label: live[label].difference(writes_on(label)) for label in edges}
        names = frozenset().union(*[live[label] for label in edges])
    elif written and not names.isdisjoint(written):
        names = names.difference(written)
    if (read := node.reads()) and not names.issuperset(read):
        names = names.union(read)
    return names


def solve(function: FunctionGraph) -> Result[frozenset[str]]:
    """Liveness, at every node."""
    return Backward(LIVE, transfer).run(function.graph, [function.entry])


def live_variables(function: FunctionGraph) -> Mapping[Label, frozenset[str]]:
    """The variables that are live at the start of each reachable block."""
    effects = {label: _effect_of(block.middles) for label, block in function.graph.blocks.items()}

    def by_blocks(node: Any, live: Any) -> frozenset[str]:
        if isinstance(node, Last):
            return transfer(node, live)
        read, written = effects[node.label]
        return transfer(node, live.difference(written).union(read))

    return Backward(LIVE, by_blocks).run(outline_of(function.graph), [function.entry]).facts


def _effect_of(nodes: Sequence[Any]) -> tuple[set[str], set[str]]:
    """What a line of nodes reads before it writes it, and all that it writes."""
    read, written = set[str](), set[str]()
    for node in reversed(nodes):
        read.difference_update(names := node.writes())
        written.update(names)
        read.update(node.reads())
    return read, written
