"""Members of enums. One is a type of its own, and two of an enum join to a Python object."""

import operator
from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import Any

from cfg import Const
from cfg.ir.intrinsics import attribute, get_item, set_item
from cfg.ir.values import BINARY, IN_PLACE
from hoopl._reads import class_member, distinct_guard_keys, read, values_of_members
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.comparisons import RELATIONS
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.objects import guardable_for_all
from typeinfer.machine import Machine, Record, Word
from typeinfer.types import BOOL, INT, PYTHON_SCALARS, Array, Object, Static, Type, is_dynamic

table = Table()


def _enum_of(kind: Type) -> type[Enum] | None:
    if isinstance(family := kind.family, Object) and issubclass(family.python_class, Enum):
        return family.python_class
    return None


def _has_own_operators(owner: type, names: Iterable[str]) -> bool:
    """Whether the user has defined any of them. Their code may give another answer each time."""
    return any(python_function(read(class_member, owner, name)) for name in names)


@table.resolves(operator.eq, operator.ne, operator.is_, operator.is_not)
def resolve_same_member(request: Request) -> Operation | None:
    """Comparing a member with anything but an array."""
    enums = list(map(_enum_of, request.types))
    if (
        len(enums) != 2
        or not any(enums)
        or any(isinstance(t, Array) or is_dynamic(t) for t in request.types)
    ):
        return None
    if request.function in RELATIONS:
        classes = [type(t.value) if type(t) is Static else _enum_of(t) for t in request.types]
        if any(_has_own_operators(each, ("__eq__", "__ne__")) for each in classes if each):
            return request.in_python(BOOL, Effect.WRITES)
    if all(type(kind) is Static for kind in request.types):
        return request.known(read(request.function, *(kind.value for kind in request.types)))
    negated = request.function in (operator.ne, operator.is_not)
    by_identity = all(enum.__eq__ is object.__eq__ for enum in enums if enum)
    if request.function in RELATIONS and not by_identity:
        return request.in_python(BOOL) if all(enums) else None
    if enums[0] is None or enums[0] is not enums[1]:
        return request.known(negated)

    def expand(m: Machine, *members: Record) -> Word:
        left, right = (m.object_of(member.fields[0]) for member in members)
        return left.equals(right) ^ negated

    return request.operation(BOOL, expand, operands=[Object(enums[0])] * 2)


@table.resolves(attribute("name"), attribute("value"))
def resolve_name_or_value(request: Request) -> Operation | None:
    """A member's name or value, unless the user has made it a property, which is compiled."""
    if not (enum := _enum_of(kind := request.types[0])):
        return None
    name = request.function.name
    if python_function(read(getattr, read(class_member, enum, name), "fget", None)):
        return None
    if type(kind) is Static:
        return request.known(read(getattr, kind.value, name))
    values = read(values_of_members, enum, name, summary=distinct_guard_keys)
    return request.in_python(result) if (result := guardable_for_all(values)) else None


@table.resolves(*{*BINARY.values(), *IN_PLACE.values()} - {operator.is_, operator.is_not})
@table.resolves(int, float, bool, range, operator.index, operator.not_, get_item, set_item)
def resolve_as_int(request: Request) -> Operation | None:
    """An `IntEnum`'s member acts as its number, but that NumPy does not take it for a weak one."""
    enums = [_enum_of(kind) or Enum for kind in request.types]
    are_numbers = [issubclass(enum, IntEnum) for enum in enums]
    if not any(are_numbers):
        return None
    if any(_has_own_operators(enum, _special_methods(request.function)) for enum in enums):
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
    sources = [Const(read(int, request.constant(i))) if n else i for i, n in enumerate(are_numbers)]
    return forwarded(request, request.function, sources)


def _special_methods(function: Any) -> list[str]:
    """The names by which a class could take over a call of the function."""
    if function in RELATIONS:
        return [f"__{relation.__name__}__" for relation in RELATIONS]
    name = {operator.not_: "bool"}.get(function, function.__name__).strip("_")
    plain = name.removeprefix("i") if function in IN_PLACE.values() else name
    return [f"__{name}__", f"__{plain}__", f"__r{plain}__"]
