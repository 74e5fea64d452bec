"""Members of enums. One is a type of its own, and two of an enum join to a Python object."""

import operator
from enum import Enum, IntEnum
from typing import Any

from cfg import Const
from cfg.ir.intrinsics import attribute, get_item, set_item
from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.comparisons import RELATIONS
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.objects import guardable, has_one_type
from typeinfer.machine import Machine, Record, Word
from typeinfer.types import BOOL, INT, PYTHON_SCALARS, Array, Object, Static, Type

table = Table()


def _enum_of(kind: Type) -> Any:
    family = kind.family
    is_enum = isinstance(family, Object) and issubclass(family.python_class, Enum)
    return family.python_class if is_enum else None  # type: ignore[attr-defined]


@table.resolves(operator.eq, operator.ne, operator.is_, operator.is_not)
def resolve_same_member(request: Request) -> Operation | None:
    enums = list(map(_enum_of, request.types))
    if len(enums) != 2 or not any(enums) or any(isinstance(t, Array) for t in request.types):
        return None
    if all(type(kind) is Static for kind in request.types):
        return request.evaluated(*(kind.value for kind in request.types))
    negated = request.function in (operator.ne, operator.is_not)
    by_identity = all(enum.__eq__ is object.__eq__ for enum in enums if enum)
    if request.function in RELATIONS and not by_identity:
        return request.in_python(BOOL) if all(enums) else None
    if enums[0] is not enums[1]:
        return request.known(negated)

    def expand(m: Machine, *members: Record) -> Word:
        left, right = (m.object_of(member.fields[0]) for member in members)
        return left.equals(right) ^ negated

    return request.operation(BOOL, expand, operands=[Object(enums[0])] * 2)


@table.resolves(attribute("name"), attribute("value"))
def resolve_name_or_value(request: Request) -> Operation | None:
    if not (enum := _enum_of(kind := request.types[0])):
        return None
    if type(kind) is Static:
        return request.evaluated(kind.value)
    values = [request.function(member) for member in enum]
    return request.in_python(guardable(values[0])) if has_one_type(values) else None


@table.resolves(*{*BINARY.values(), *IN_PLACE.values()} - {operator.is_, operator.is_not})
@table.resolves(int, float, bool, range, operator.index, operator.not_, get_item, set_item)
def resolve_as_int(request: Request) -> Operation | None:
    """An `IntEnum`'s member acts as its number, but that NumPy does not take it for a weak one."""
    are_numbers = [issubclass(_enum_of(kind) or Enum, IntEnum) for kind in request.types]
    if not any(are_numbers):
        return None
    others = [
        kind for kind, is_number in zip(request.types, are_numbers, strict=True) if not is_number
    ]
    is_python = all(kind in PYTHON_SCALARS.values() for kind in others)
    if any(type(kind) is Object for kind in request.types):
        if request.function in (int, operator.index):
            return request.in_python(INT)
        return request.in_python(BOOL) if is_python and request.function in RELATIONS else None
    if not is_python and request.function not in (*RELATIONS, get_item, set_item):
        return None
    sources = [Const(int(request.constant(i))) if n else i for i, n in enumerate(are_numbers)]
    return forwarded(request, request.function, sources)
