"""A whole function as a graph."""

from collections.abc import Callable

from cfg.ir.spans import Span
from hoopl import C, Graph, Label
from hoopl._tuples import NamedTuple


class FunctionGraph(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    entry: Label
    """No edge leads back to this block."""
    graph: Graph[C, C]
    span: Span

    def with_graph(self, graph: Graph[C, C]) -> "FunctionGraph":
        return self._replace(graph=graph)

    def _observer(self) -> Callable[..., object] | None:
        """What the interpreter shows each node of a new run to. A debugger's subclass has one."""
        return None

    def __str__(self) -> str:
        from cfg.printer import format_graph

        return format_graph(self)


GENERATOR = "$generator"
"""The variable that the bound graph of a generator function starts by assigning."""


def is_generator(function: FunctionGraph) -> bool:
    """Whether a bound graph, at any stage, is that of a generator function."""
    return any(GENERATOR in node.writes() for node in function.graph.nodes())
