"""The typed body of a library function, which takes the place of a call of the real one."""

from collections.abc import Hashable, Iterator, Mapping

from cfg import Const, FunctionGraph, Raise
from hoopl._tuples import NamedTuple
from typeinfer.ir.effects import Effects
from typeinfer.ir.operation import applied
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import Type


class Body(NamedTuple):
    """A function and its helpers, each after the stages, for one tuple of argument types."""

    root: Hashable
    functions: Mapping[Hashable, tuple[FunctionGraph, Type]]
    """The graph and the result type for each signature. None of them is recursive."""
    effects: Effects
    is_built_in: bool
    """If so its loops all end, and tracebacks leave it out."""

    @property
    def graph(self) -> FunctionGraph:
        """The graph of the function itself."""
        return self.functions[self.root][0]

    @property
    def result(self) -> Type:
        """The type that it returns."""
        return self.functions[self.root][1]

    @property
    def may_decline(self) -> bool:
        """Whether some path leaves the call to the real function."""
        return any(map(declines, self._nodes()))

    @property
    def calls_python(self) -> bool:
        """Whether it may run the interpreter: to decline, or for a step of its own."""
        steps = (value.operation for value in map(applied, self._nodes()) if value)
        return self.may_decline or any(ANY_ERROR in step.checks for step in steps)

    def _nodes(self) -> Iterator[object]:
        return (node for function, _ in self.functions.values() for node in function.graph.nodes())


def declines(node: object) -> bool:
    """Whether a node of a body is `raise NotImplementedError`."""
    raised = node.exception if isinstance(node, Raise) else None
    return type(raised) is Const and raised.value is NotImplementedError
