"""Which variables may be read before they are next written."""

from collections.abc import Mapping
from typing import Any

from cfg.ir.function import FunctionGraph
from hoopl import Backward, Label, Last, Result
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
    return solve(function).facts
