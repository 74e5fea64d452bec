"""Remove what computes a value that nothing reads."""

from collections import Counter

from cfg import FunctionGraph, Instruction
from cfg.analyses.liveness import KNOWN, live_variables, transfer
from hoopl import Backward, Fuel, Graph, Label, Middle, O
from hoopl.lattices import SetUnion
from typeinfer.legality import legal

_MOST_RISES = 12


def remove_dead_code(node: Instruction, live: frozenset[str]) -> Graph[O, O] | None:
    """Drop a node that only writes dead variables. One that may raise or run for ever stays."""
    is_dead = isinstance(node, Middle) and legal(live.isdisjoint(node.writes()))
    return Graph.of() if is_dead and legal(node.removable) else None


class _Needed(SetUnion):
    """Live variables, not counting the reads of dead nodes.

    In `a = b; b = c; c = x`, each visit finds one more. So a loop that keeps rising is widened
    to all that any node may read.
    """

    def __init__(self, function: FunctionGraph) -> None:
        self._function = function
        self._rises: Counter[Label] = Counter()
        self.is_exact = True

    def extend(
        self, old: frozenset[str], new: frozenset[str], label: Label
    ) -> tuple[frozenset[str], bool]:
        if new <= old:
            return old, False
        self._rises[label] += 1
        if self._rises[label] > _MOST_RISES:
            new, self.is_exact = new | live_variables(self._function)[label], False
        return old | new, True


def without_dead_code(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    """The function after one backward pass of `remove_dead_code`."""
    dead_code = Backward(needed := _Needed(function), transfer, remove_dead_code, name="clean up")
    result = dead_code.run(function.graph, [function.entry], fuel=fuel)
    if needed.is_exact:
        KNOWN[result.graph] = {function.entry: result.facts}
    return function.with_graph(result.graph)
