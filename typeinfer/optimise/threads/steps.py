"""Small operations that threading adds, each with a meaning for the interpreter."""

from collections.abc import Callable, Sequence
from typing import Any

from cfg.ir.values import Operand
from typeinfer.ir.operation import Apply, Expansion, Operation
from typeinfer.machine import Check, Datum, Machine, Record, Word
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
    return step("either", inputs, kind, lambda holds, a, b: a if holds else b, _select)


def _select(m: Machine, condition: Word, if_true: Datum, if_false: Datum) -> Datum:
    return selected(condition, if_true, if_false)


def selected(condition: Word, if_true: Datum, if_false: Datum) -> Datum:
    """One of two data of one type."""
    if isinstance(if_true, Word) and isinstance(if_false, Word):
        return condition.select(if_true, if_false)
    assert isinstance(if_true, Record) and isinstance(if_false, Record)
    pairs = zip(if_true.fields, if_false.fields, strict=True)
    return type(if_true)(if_true.type, [selected(condition, *pair) for pair in pairs])


def placeholder(kind: Type) -> Apply:
    """Some value of a type that refers to no memory, for a variable that will not be read."""
    return formula("placeholder", [], kind, lambda m: blank(m, kind))
