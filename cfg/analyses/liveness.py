"""Which variables may be read before they are next written."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from cfg.ir.function import FunctionGraph
from hoopl import Backward, Label, Last, Result
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.region import WholeBlock, outline_of
from hoopl.lattices import SetUnion

LIVE = SetUnion()
Live: TypeAlias = Mapping[Label, frozenset[str]]
KNOWN: WeakKeyDictionary[AnyGraph, dict[Label, Live]] = WeakKeyDictionary()
"""What `live_variables` gives, by graph and entry. A pass that finds it on its way may add it."""


def transfer(node: Any, live: Any) -> frozenset[str]:
    """What is live before the node. After a last node, `live` has a fact for each successor."""
    names: frozenset[str] = live
    if isinstance(node, Last):
        names = _on_leaving(node, live)
    elif not names.isdisjoint(written := node.writes()):
        names = names.difference(written)
    if (read := node.reads()) and not names.issuperset(read):
        names = names.union(read)
    return names


def solve(function: FunctionGraph) -> Result[frozenset[str]]:
    """Liveness, at every node."""
    return Backward(LIVE, transfer).run(function.graph, [function.entry])


def live_variables(function: FunctionGraph) -> Live:
    """The variables that are live at the start of each reachable block."""
    if function.entry not in (known := KNOWN.setdefault(function.graph, {})):
        known[function.entry] = _by_blocks(function)
    return dict(known[function.entry])


def _by_blocks(function: FunctionGraph) -> Live:
    outline = outline_of(function.graph, function.entry)
    effects = {block: _effect_of(block.nodes) for block in outline.nodes()}

    def across(block: WholeBlock, after: Live) -> frozenset[str]:
        read, written = effects[block]
        return _on_leaving(block.nodes[-1], after).difference(written).union(read)

    return Backward(LIVE, across).run(outline, [function.entry]).facts


def _on_leaving(last: Any, after: Live) -> frozenset[str]:
    """What the successors need, less what a last node writes on the way to each."""
    if last.writes():
        after = {label: live.difference(last.writes_on(label)) for label, live in after.items()}
    return reduce(or_, after.values()) if after else frozenset()


def _effect_of(nodes: Sequence[Any]) -> tuple[set[str], set[str]]:
    """What a block reads before it writes it, and all that it writes before its last node."""
    read, written = set(nodes[-1].reads()), set[str]()
    for node in nodes[-2::-1]:
        read.difference_update(names := node.writes())
        written.update(names)
        read.update(node.reads())
    return read, written
