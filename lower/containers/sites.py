"""Calls of the interpreter as single instructions, which is how the escape analysis reads them."""

from collections.abc import Sequence
from typing import NamedTuple

from cfg import Instruction as Node
from cfg.ir import intrinsics
from lower.ssa.bodies import BodyBuilder
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Record
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.types import BOOL, Tuple, Type


class Site(NamedTuple):
    """The detail of the instruction that stands for a call of the interpreter."""

    call: PythonCall
    types: tuple[Type, ...]
    node: Node


def leave_abstract(call: PythonCall, m: BodyBuilder, operands: Sequence[Datum]) -> Datum:
    """Lower a call of the interpreter as one instruction, which may fail."""
    operands = with_one_key(call, operands)
    site = Site(call, tuple(each.type for each in operands), m.node)
    words = [word for each in operands for word in words_of(each)]
    failed, *results = m.emit(Primitive.CALL, [BOOL, *word_types(call.result)], words, site)
    m.propagate_if(failed)
    return assemble(call.result, iter(results))


def with_one_key(call: PythonCall, operands: Sequence[Datum]) -> Sequence[Datum]:
    """The operands, with the several indices of `table[i, j]` as one tuple."""
    function = call.function
    first = 1 if function is intrinsics.get_item else 2 if function is intrinsics.set_item else None
    if first is None or len(indices := operands[first:]) == 1:
        return operands
    return [*operands[:first], Record(Tuple(tuple(each.type for each in indices)), indices)]
