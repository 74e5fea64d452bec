"""The nodes. An operand is an int or the name of a variable."""

import operator
from collections.abc import Callable
from typing import ClassVar, Self

from attrs import evolve, frozen

from hoopl import Builder, First, Label, Last, Middle, Node

Operand = int | str

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "==": operator.eq,
}


class Instruction(Node):
    """Each class names its fields that hold operands. The one it writes is called `target`."""

    __slots__ = ()
    operands: ClassVar[tuple[str, ...]] = ()

    def reads(self) -> frozenset[str]:
        values = (getattr(self, field) for field in self.operands)
        return frozenset(value for value in values if isinstance(value, str))

    def writes(self) -> str | None:
        return getattr(self, "target", None)

    def map_operands(self, function: Callable[[Operand], Operand]) -> Self:
        return evolve(self, **{field: function(getattr(self, field)) for field in self.operands})


@frozen
class Start(Instruction, First):
    label: Label

    def map_labels(self, rename):
        return Start(rename(self.label))

    def __str__(self):
        return f"{self.label}:"


@frozen
class Move(Instruction, Middle):
    operands = ("source",)
    target: str
    source: Operand

    def __str__(self):
        return f"{self.target} = {self.source}"


@frozen
class Compute(Instruction, Middle):
    operands = ("left", "right")
    target: str
    left: Operand
    op: str
    right: Operand

    def __str__(self):
        return f"{self.target} = {self.left} {self.op} {self.right}"


@frozen
class Load(Instruction, Middle):
    operands = ("address",)
    target: str
    address: Operand

    def __str__(self):
        return f"{self.target} = memory[{self.address}]"


@frozen
class Store(Instruction, Middle):
    operands = ("address", "value")
    address: Operand
    value: Operand

    def __str__(self):
        return f"memory[{self.address}] = {self.value}"


@frozen
class BlockCopy(Instruction, Middle):
    """Copy `count` cells of memory, lowest first."""

    operands = ("to", "source", "count")
    to: Operand
    source: Operand
    count: Operand

    def __str__(self):
        return f"copy {self.count} cells from {self.source} to {self.to}"


@frozen
class Call(Instruction, Middle):
    """The callee finds the argument in its variable `argument`."""

    operands = ("argument",)
    target: str
    callee: str
    argument: Operand

    def __str__(self):
        return f"{self.target} = {self.callee}({self.argument})"


@frozen
class Print(Instruction, Middle):
    operands = ("value",)
    value: Operand

    def __str__(self):
        return f"print {self.value}"


@frozen
class Jump(Instruction, Last):
    to: Label

    def successors(self):
        return (self.to,)

    def map_labels(self, rename):
        return Jump(rename(self.to))

    def __str__(self):
        return f"goto {self.to}"


@frozen
class Branch(Instruction, Last):
    operands = ("test",)
    test: Operand
    if_true: Label
    if_false: Label

    def successors(self):
        return (self.if_true, self.if_false)

    def map_labels(self, rename):
        return Branch(self.test, rename(self.if_true), rename(self.if_false))

    def __str__(self):
        return f"if {self.test} goto {self.if_true} else {self.if_false}"


@frozen
class Switch(Instruction, Last):
    """`cases` pairs distinct values, in rising order, with their labels."""

    operands = ("value",)
    value: Operand
    cases: tuple[tuple[int, Label], ...]
    default: Label

    def successors(self):
        return (*(label for _, label in self.cases), self.default)

    def map_labels(self, rename):
        cases = tuple((key, rename(label)) for key, label in self.cases)
        return Switch(self.value, cases, rename(self.default))

    def __str__(self):
        return f"switch {self.value} {dict(self.cases)} else {self.default}"


@frozen
class Return(Instruction, Last):
    operands = ("value",)
    value: Operand = 0

    def successors(self):
        return ()

    def __str__(self):
        return f"return {self.value}"


ENTRY = Label("entry")
"""Where every procedure starts."""

build = Builder(Start, Jump)
