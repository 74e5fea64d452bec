"""Small operations that threading adds, each with a meaning for the interpreter."""

from collections.abc import Callable, Sequence
from typing import Any

from cfg.ir.values import Operand
from typeinfer.ir.operation import Apply, Expansion, Operation
from typeinfer.machine import Check, Record
from typeinfer.machine.records import select
from typeinfer.machine.unions import blank
from typeinfer.optimise.loops.formulas import Input, formula
from typeinfer.types import BOOL, Tuple, Type


def step(
    name: str,
    inputs: Sequence[Input],
    result: Type,
    meaning: Callable[..., Any],
    expand: Expansion,
    *checks: Check,
) -> Apply:
    """An operation on some operands."""
    types = tuple(kind for _, kind in inputs)
    operation = Operation(name, types, result, meaning, expand, checks=checks)
    return Apply(operation, tuple(operand for operand, _ in inputs))


def pack(inputs: Sequence[Input]) -> Apply:
    """A tuple of the operands."""
    kind = Tuple(tuple(each for _, each in inputs))
    return step("pack", inputs, kind, lambda *items: items, lambda m, *data: Record(kind, data))


def pick(whole: Operand, kind: Type, position: int) -> Apply:
    """One item of a tuple."""
    return step(
        f"pick {position}",
        [(whole, kind)],
        kind.fields[position],
        lambda items: items[position],
        lambda m, record: record.fields[position],
    )


def either(condition: Operand, if_true: Operand, if_false: Operand, kind: Type) -> Apply:
    """One of two values, with no branch."""
    inputs = (condition, BOOL), (if_true, kind), (if_false, kind)
    return step("either", inputs, kind, lambda c, a, b: a if c else b, lambda m, *xs: select(*xs))


def placeholder(kind: Type) -> Apply:
    """Some value of a type that refers to no memory, for a variable that will not be read."""
    return formula("placeholder", [], kind, lambda m: blank(m, kind))
