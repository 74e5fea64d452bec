"""The two ways in which a shortcut can make its call after all."""

import copy
from collections.abc import Callable
from functools import partial, reduce
from operator import and_
from types import BuiltinFunctionType, MethodDescriptorType
from typing import Any

from lower.boundary import capi
from lower.boundary.boxing import box
from lower.boundary.calling import Caller, callable_for
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Word, convert
from typeinfer.types import ADDRESS, BOOL, OBJECT, Object, Static


def pointer_of(m: Caller, datum: Any) -> Word:
    """The address of the object that an operand is, which lasts as long as the operation."""
    if isinstance(datum.type, Static):
        return m.address_of(datum.type.value)
    held = datum if isinstance(datum.type, Object) else convert(m, datum, OBJECT)
    return m.object_of(held.fields[0])


def in_full(m: Caller, call: PythonCall, *operands: Datum) -> Any:
    """The call as if it had no shortcut. It serves the rare cases, and words their errors."""
    plain = copy.copy(call)
    plain.shortcut = ""
    return m.call_python(plain, operands, call.result)


def directly(m: Caller, call: PythonCall, *operands: Datum) -> Any:
    """A call of a C function that runs no other code, and so needs no pins and no poll."""
    target = callable_for(call, call.result)
    if not isinstance(target, (BuiltinFunctionType, MethodDescriptorType, type)):
        return in_full(m, call, *operands)
    vector, boxes = m.scratch(8 * len(operands) + 8), []
    for position, operand in enumerate(operands):
        if isinstance(operand.type, (Object, Static)):
            pointer = pointer_of(m, operand)
        else:
            boxes.append(pointer := box(m, operand))
        capi.set_field(m, vector, 8 * position, pointer)
    called = partial(
        m.call, capi.PyObject_Vectorcall, m.address_of(target), vector, len(operands), 0
    )
    return m.result_of(call, given_boxes(m, boxes, called, m.constant(ADDRESS, 0)))


def given_boxes(m: Caller, boxes: list[Word], call: Callable[[], Word], failure: Word) -> Word:
    """Make a call if each of some new references could be made, and then drop them."""
    are_made = reduce(and_, (each.differs(0) for each in boxes), m.constant(BOOL, True))
    result = m.choose(are_made, call, lambda: failure)
    for each in boxes:
        m.call(capi.Py_DecRef, each)
    return result
