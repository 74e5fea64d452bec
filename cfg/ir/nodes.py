"""The nodes of a function's graph. Each does one thing, and says what it reads and writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

from cfg.ir.spans import NOWHERE, Span
from cfg.ir.values import BinOp, Const, Operand, Value, Var
from hoopl import First, Label, Last, Middle, Node
from hoopl._frozen import evolve, field, frozen

RETURN = "return"
"""The variable that every `return` assigns, so that returns join like any other variable."""


def is_temporary(name: str) -> bool:
    """`%1` holds part of an expression, and is dead once its statement is over."""
    return name[0] == "%"


def is_hidden(name: str) -> bool:
    """Temporaries, and the longer-lived state of loops (`$1`), have no name in the source."""
    return name[0] in "%$"


@frozen
class Instruction(Node):
    """What all nodes share. Passes know nodes through these members, and never list them."""

    span: Span = field(default=NOWHERE, kw_only=True, eq=False, repr=False)

    @property
    def origin(self) -> Span:
        """The position by which the engine identifies a rewrite of this node."""
        return self.span

    @property
    def operands(self) -> tuple[Operand, ...]:
        return ()

    @property
    def removable(self) -> bool:
        """Whether all that it does is to write variables, so that it may go if they are dead."""
        return False

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return self

    def reads(self) -> list[str]:
        return [operand.name for operand in self.operands if type(operand) is Var]

    def writes(self) -> tuple[str, ...]:
        return ()

    def writes_on(self, successor: Label) -> tuple[str, ...]:
        """What a last node has written when control leaves it for that block."""
        return self.writes()

    @property
    def may_raise(self) -> bool:
        """Whether it can fail. Unless it is `Guarded`, the exception then leaves the function."""
        return False

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """This node with every variable that it reads or writes renamed."""
        return self.with_operands(
            [Var(rename(each.name)) if type(each) is Var else each for each in self.operands]
        )

    def execute(self, *arguments: Any) -> Any:
        """What the interpreter does here, given the value of each operand.

        A middle node gives the value to write, and a last node the label to go to.
        """
        return None


@frozen
class Enter(Instruction, First):
    """The start of a block."""

    label: Label
    between_statements: bool = field(default=False, kw_only=True)
    """Whether no temporary is live here."""
    facts: Any = field(default=None, kw_only=True, eq=False, repr=False)
    """Free for a user's own notes. Types follow from the nodes, so the compiler never reads it."""

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return evolve(self, label=rename(self.label))


class _Computing(Instruction, Middle):
    """A node that computes a value."""

    __slots__ = ()
    value: Value
    with_value: Callable[[Value], Self]

    @property
    def may_raise(self) -> bool:
        return self.value.may_raise

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.value.operands

    @property
    def removable(self) -> bool:
        return self.value.removable

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return self.with_value(self.value.with_operands(operands))

    def execute(self, *arguments: Any) -> Any:
        return self.value.compute(*arguments)


@frozen
class Assign(_Computing):
    target: str
    value: Value
    target_span: Span | None = field(default=None, kw_only=True, eq=False, repr=False)
    """Where the source names the variable. `span` is the operation, if there is one."""

    def with_value(self, value: Value) -> Self:
        return type(self)(self.target, value, span=self.span)

    def writes(self) -> tuple[str, ...]:
        return (self.target,)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(Instruction.renamed(self, rename), target=rename(self.target))

    def __str__(self) -> str:
        match self.value:
            case BinOp(left=Var(self.target), in_place=True):
                return str(self.value)
            case BinOp(op=op, left=left, right=right, in_place=True):
                return f"{self.target} = {left} {op} {right} (in place)"
        return f"{self.target} = {self.value}"


@frozen
class Perform(_Computing):
    """Compute a value for its effect alone."""

    value: Value

    def with_value(self, value: Value) -> Self:
        return type(self)(value, span=self.span)

    def __str__(self) -> str:
        return str(self.value)


@frozen
class RequireBound(Instruction, Middle):
    """Raise `UnboundLocalError` unless the variable has been assigned.

    One stands before each read that is not plainly safe, so no other node ever meets an
    unbound variable. It reads the variable but has no operand: it does not need the value.
    """

    name: str

    may_raise = True

    @property
    def message(self) -> str:
        return f"cannot access local variable '{self.name}' where it is not associated with a value"

    def reads(self) -> list[str]:
        return [self.name]

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(self, name=rename(self.name))

    def __str__(self) -> str:
        return f"require {self.name}"


@frozen
class Unbind(Instruction, Middle):
    """Leave the variable without a value, whether or not it had one. This counts as a write."""

    name: str

    def writes(self) -> tuple[str, ...]:
        return (self.name,)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(self, name=rename(self.name))

    def __str__(self) -> str:
        return f"del {self.name}"


@frozen
class Goto(Instruction, Last):
    target: Label

    def successors(self) -> tuple[Label, ...]:
        return (self.target,)

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return evolve(self, target=rename(self.target))

    def execute(self, *arguments: Any) -> Label:
        return self.target


@frozen
class Branch(Instruction, Last):
    """Go one way or the other on the truth of `condition`."""

    condition: Operand
    if_true: Label
    if_false: Label

    may_raise = True

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.condition,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], self.if_true, self.if_false, span=self.span)

    def successors(self) -> tuple[Label, ...]:
        return self.if_true, self.if_false

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return evolve(self, if_true=rename(self.if_true), if_false=rename(self.if_false))

    def execute(self, *arguments: Any) -> Label:
        return self.if_true if arguments[0] else self.if_false


class BoolBranch(Branch):
    """A branch on what is known to be a `bool`, so that finding its truth runs no code."""

    __slots__ = ()
    may_raise = False


@frozen
class Next(Instruction, Last):
    """Write an iterator's next item and go to `body`, or else go to `exhausted`."""

    target: str
    iterator: Operand
    body: Label
    exhausted: Label

    may_raise = True

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.iterator,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, iterator=operands[0])

    def writes(self) -> tuple[str, ...]:
        return (self.target,)

    def writes_on(self, successor: Label) -> tuple[str, ...]:
        return () if successor is self.exhausted else (self.target,)

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(Instruction.renamed(self, rename), target=rename(self.target))

    def successors(self) -> tuple[Label, ...]:
        return self.body, self.exhausted

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return evolve(self, body=rename(self.body), exhausted=rename(self.exhausted))

    def __str__(self) -> str:
        return f"{self.target} = next {self.iterator}"


class Exit(Instruction, Last):
    """A node that leaves the function."""

    __slots__ = ()

    def successors(self) -> tuple[Label, ...]:
        return ()

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return self


@frozen
class Return(Exit):
    """A function has at most one, and it reads the variable `RETURN` or what replaced it."""

    result: Operand

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.result,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, result=operands[0])

    def __str__(self) -> str:
        return "exit" if self.result == Var(RETURN) else f"return {self.result}"


@frozen
class Raise(Exit):
    """`raise exception(*arguments)`, where `exception` is an exception class."""

    exception: Operand
    arguments: tuple[Operand, ...] = ()

    may_raise = True

    @classmethod
    def of(cls, exception: type[BaseException], message: str, span: Span) -> Self:
        return cls(Const(exception), (Const(message),), span=span)

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.exception, *self.arguments

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return evolve(self, exception=operands[0], arguments=tuple(operands[1:]))

    def execute(self, *arguments: Any) -> Any:
        raise arguments[0](*arguments[1:])

    def __str__(self) -> str:
        return f"raise {self.exception}({', '.join(map(str, self.arguments))})"
