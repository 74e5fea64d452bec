"""Remove what computes a value that nothing reads."""

from typing import Any

from cfg import Assign, FunctionGraph, Instruction, Perform
from cfg.analyses.liveness import LIVE, transfer
from hoopl import Backward, Fuel, Graph


def remove_dead_code(node: Instruction, live: frozenset[str]) -> Any:
    """An operation that may raise is never dead."""
    if type(node) is Perform or (type(node) is Assign and node.target not in live):
        return Graph.of() if node.value.removable else None
    return None


DEAD_CODE = Backward(LIVE, transfer, remove_dead_code, name="clean up")


def without_dead_code(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    return function.with_graph(DEAD_CODE.run(function.graph, [function.entry], fuel=fuel).graph)
