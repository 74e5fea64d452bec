"""Exceptions and suspension: the ways in which control leaves the straight path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from cfg.ir.nodes import Branch, Exit, Instruction
from cfg.ir.values import Operand, Record, Value
from hoopl import Label, Last, Middle
from hoopl._frozen import evolve, frozen


@frozen
class Guarded(Instruction, Last):
    """A node that may raise, with the edge that an exception takes. On that edge it writes nothing.

    A middle node goes on to `normal`. A last node has no `normal`, and keeps its own successors.
    """

    node: Instruction
    normal: Label | None
    handler: Label

    may_raise = True

    @property
    def value(self) -> Value | None:
        """What the node computes, if it is an `Assign` or a `Perform`."""
        return getattr(self.node, "value", None)

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.node.operands

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, node=self.node.with_operands(operands))

    def reads(self) -> list[str]:
        return self.node.reads()

    def writes(self) -> tuple[str, ...]:
        return self.node.writes()

    def writes_on(self, successor: Label) -> tuple[str, ...]:
        return () if successor is self.handler else self.node.writes_on(successor)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(self, node=self.node.renamed(rename))

    def successors(self) -> tuple[Label, ...]:
        if self.normal:
            return self.normal, self.handler
        assert isinstance(self.node, Last)
        return *self.node.successors(), self.handler

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        node, normal = self.node.map_labels(rename), self.normal and rename(self.normal)
        return type(self)(node, normal, rename(self.handler), span=self.span)

    def __str__(self) -> str:
        return str(self.node)


def unguarded(node: Instruction) -> Instruction:
    """The node inside a `Guarded` one, or else the node itself."""
    return node.node if type(node) is Guarded else node


@frozen
class Attempt(Instruction, Last):
    """Go to `body`. An exception before the next `EndAttempt` is caught, and goes to `handler`.

    This is how a bound graph has a `Guarded` node. The body is that one node, or what rewrites
    make of it, and writes nothing that the handler reads unless it succeeds. So the facts on the
    exception's edge are those here, and no rule for a middle node need know that it is guarded.
    """

    body: Label
    handler: Label

    def successors(self) -> tuple[Label, ...]:
        return self.body, self.handler

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return evolve(self, body=rename(self.body), handler=rename(self.handler))


@frozen
class EndAttempt(Instruction, Middle):
    """From here on an exception leaves the function."""

    def __str__(self) -> str:
        return "end attempt"


@frozen
class EndHandler(Instruction, Middle):
    """Go back to handling the `outer` exception, or the caller's if that is None."""

    outer: Operand

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.outer,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, outer=operands[0])

    def __str__(self) -> str:
        return f"handle {self.outer}"


class Suppression(Branch):
    """The test, at the end of a `with`, of whether the manager swallows an exception."""

    __slots__ = ()


@frozen
class Throw(Exit):
    """`raise`, `raise a` or `raise a from b`, by the number of its operands."""

    arguments: tuple[Operand, ...]

    may_raise = True

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.arguments

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, arguments=tuple(operands))

    def execute(self, *arguments: Any) -> Any:
        if not arguments:
            raise
        try:
            if len(arguments) == 1:
                raise arguments[0]
            raise arguments[0] from arguments[1]
        finally:
            del arguments  # or the exception would keep itself alive, through its traceback

    def __str__(self) -> str:
        return f"raise {' from '.join(map(str, self.arguments))}".rstrip()


class Rethrow(Throw):
    """Send a caught exception on its way, with its traceback and context as they are."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"re{super().__str__()}"


class Catch(Record):
    """The exception that came by an edge to a handler. It becomes the one being handled."""

    __slots__ = ()
    may_raise = False

    def __str__(self) -> str:
        return "catch"


class Handle(Record):
    """Make an exception the one being handled, as `sys.exception()` sees. None is the caller's."""

    __match_args__ = ("exception",)

    def __init__(self, exception: Operand) -> None:
        self.exception = exception

    may_raise = False

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.exception,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0])

    def __str__(self) -> str:
        return f"handle {self.exception}"


class Suspend(Record):
    """Give up control. It gives what is sent in or awaited, and raises what is thrown in."""

    __match_args__ = ("kind", "operand")

    def __init__(self, kind: Literal["yield", "yield from", "await"], operand: Operand) -> None:
        self.kind, self.operand = kind, operand

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.operand,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.kind, operands[0])

    def __str__(self) -> str:
        return f"{self.kind} {self.operand}"
