"""Remove what computes a value that nothing reads."""

from cfg import FunctionGraph, Instruction
from cfg.analyses.liveness import LIVE, transfer
from hoopl import Backward, Fuel, Graph, Middle, O


def remove_dead_code(node: Instruction, live: frozenset[str]) -> Graph[O, O] | None:
    """Drop a node that only writes dead variables. One that may raise or run for ever stays."""
    is_dead = isinstance(node, Middle) and live.isdisjoint(node.writes())
    return Graph.of() if is_dead and node.removable else None


DEAD_CODE = Backward(LIVE, transfer, remove_dead_code, name="clean up")


def without_dead_code(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    """The function after one backward pass of `remove_dead_code`."""
    return function.with_graph(DEAD_CODE.run(function.graph, [function.entry], fuel=fuel).graph)
