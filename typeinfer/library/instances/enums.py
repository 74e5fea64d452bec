"""Members of enums. One is a type of its own, and two of an enum join to a Python object."""

import operator
import sys
from collections.abc import Iterable
from enum import EJECT, Enum, EnumType, Flag, IntEnum
from functools import partial
from typing import Any

from cfg import Const
from cfg.ir.intrinsics import attribute, get_item, set_item
from cfg.ir.values import BINARY, IN_PLACE
from hoopl._reads import class_member, distinct_guard_keys, read, values_of_members
from typeinfer.ir.calls import Source
from typeinfer.ir.effects import ANYTHING, Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.instances.members import own_class
from typeinfer.library.instances.written import call_written, constants, passed_on
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.objects.items import class_of
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.comparisons import RELATIONS
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.objects import guardable_for_all
from typeinfer.machine import Machine, Record, Word, convert
from typeinfer.machine.unions import first_of
from typeinfer.types import (
    BOOL,
    FLOAT,
    INT,
    OBJECT,
    PYTHON_SCALARS,
    STR,
    Array,
    Object,
    Scalar,
    Static,
    Type,
    is_dynamic,
    leaves,
    optional,
)

table = Table()

_TAKE_MEMBERS = "array", "asarray", "full", "full_like", "where"
_MOST_COMPARED = 32
"""The value of a member of no more than these is found by comparing its address with each."""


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
        classes = [
            type(t.value) if type(t) is Static else _enum_of(t) or own_class(t)
            for t in request.types
        ]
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
    if issubclass(enum, Flag):  # a combination is no listed member, and may have no name
        return request.in_python(optional(STR) if name == "name" else INT)
    values = read(values_of_members, enum, name, summary=distinct_guard_keys)
    if not (result := guardable_for_all(values)):
        return None
    is_listed = len(values) <= _MOST_COMPARED and not _has_own_operators(enum, ["_missing_"])
    if not is_listed or result not in (INT, FLOAT, STR):
        return request.in_python(result)
    pairs = [(each, read(getattr, each, name)) for each in read(tuple, enum)]
    if result is INT and not all(INT.min <= value <= INT.max for _, value in pairs):
        return request.in_python(result)

    def expand(m: Machine, member: Record) -> Any:
        pointer = m.object_of(member.fields[0])

        def literal(value: object) -> Any:
            return convert(m, m.literal(value), result)

        tests = (partial(pointer.equals, m.address_of(each)) for each, _ in pairs)
        return first_of(
            m, [*zip(tests, (partial(literal, value) for _, value in pairs), strict=True)]
        )

    return request.operation(result, expand)


@table.fallback
def resolve_look_up(request: Request) -> Operation | None:
    """`Colour(value)`."""
    enum = request.function
    if type(enum) is not EnumType or len(request.types) != 1 or not read(len, enum):
        return None
    return request.in_python(Object(enum) if _is_closed(enum) else OBJECT, ANYTHING)


@table.resolves(len, get_item)
def resolve_of_class(request: Request) -> Operation | None:
    """`len(Colour)` and `Colour[name]`."""
    if not request.types or type(enum := request.constant(0)) is not EnumType:
        return None
    if request.function is len:
        return request.known(read(len, enum))
    return request.in_python(Object(enum), ANYTHING)


_BITWISE = [
    getattr(operator, name) for name in ["and_", "or_", "xor", "iand", "ior", "ixor", "invert"]
]


@table.resolves(*_BITWISE)
def resolve_combination(request: Request) -> Operation | None:
    """Flags of one class combine to another of it."""
    enum, *others = set(map(_enum_of, request.types))
    if others or not enum or not issubclass(enum, Flag) or not _is_closed(enum):
        return None
    is_usual = not _has_own_operators(enum, _special_methods(request.function))
    return request.in_python(Object(enum)) if is_usual else None


def _is_closed(enum: type) -> bool:
    """Whether a value gives a member or an error, and never a plain int."""
    return read(getattr, enum, "_boundary_", None) is not EJECT


@table.resolves(*{*BINARY.values(), *IN_PLACE.values()} - {operator.is_, operator.is_not})
@table.resolves(int, float, bool, range, operator.index, operator.not_, get_item, set_item)
def resolve_as_int(request: Request) -> Operation | None:
    """An `IntEnum`'s member acts as its number, but that NumPy does not take it for a weak one."""
    function, types = request.function, request.types
    enums = [_enum_of(kind) or Enum for kind in types]
    are_numbers = [issubclass(enum, IntEnum) for enum in enums]
    if function is set_item and not isinstance(types[0], Array):
        are_numbers[1] = False  # a list keeps the member itself
    if not any(are_numbers):
        return None
    if any(_has_own_operators(enum, _special_methods(function)) for enum in enums):
        return None
    others = [kind for kind, is_number in zip(types, are_numbers, strict=True) if not is_number]
    if function in (get_item, set_item):
        acts_as_int = isinstance(types[0], Array) or class_of(types[0]) in (list, str, tuple)
    elif function in RELATIONS:
        acts_as_int = all(isinstance(kind, (Scalar, Array)) for kind in others)
    else:
        acts_as_int = all(kind in PYTHON_SCALARS.values() for kind in others)
    if not acts_as_int:
        return None
    numbers = [at for at, is_number in enumerate(are_numbers) if is_number]
    if all(type(types[at]) is Static for at in numbers):
        sources: list[Source] = [*range(len(types))]
        for at in numbers:
            sources[at] = Const(read(int, request.constant(at)))
        return forwarded(request, function, sources)
    if function in (int, operator.index):
        return forwarded(request, attribute("value"), [0]) if _is_plain(enums[0]) else None
    arguments = (f"int(x{at})" if at in numbers else f"x{at}" for at in range(len(types)))
    parameters = constants(function=function) | passed_on(request)[0]
    return call_written(request, "as_int", parameters, [f"return function({', '.join(arguments)})"])


@table.fallback
def resolve_in_numpy(request: Request) -> Operation | None:
    """`np.full(shape, member)` and the like, where NumPy takes an `IntEnum` for an `int64`."""
    function, numpy = request.function, sys.modules.get("numpy")
    if not numpy or not any(function is getattr(numpy, name) for name in _TAKE_MEMBERS):
        return None
    if not any(map(_enum_of, leaves(request.types))):
        return None
    numbers = [at for at, kind in enumerate(request.types) if _enum_of(kind)]
    if not numbers or not all(
        issubclass(_enum_of(request.types[at]) or Enum, IntEnum) for at in numbers
    ):
        return dynamic(request)
    parameters, arguments = passed_on(request)
    lines = [*(f"x{at} = int64(int(x{at}))" for at in numbers), f"return function({arguments})"]
    given = constants(function=function, int64=numpy.int64) | parameters
    return call_written(request, "as_int64", given, lines)


def _is_plain(enum: type[Enum]) -> bool:
    """Whether the value of each member of an `IntEnum` is its number."""
    has_property = python_function(read(getattr, read(class_member, enum, "value"), "fget", None))
    return not has_property and not python_function(read(class_member, enum, "_new_member_"))


def _special_methods(function: Any) -> list[str]:
    """The names by which a class could take over a call of the function."""
    if function in RELATIONS:
        return [f"__{relation.__name__}__" for relation in RELATIONS]
    name = {operator.not_: "bool"}.get(function, function.__name__).strip("_")
    plain = name.removeprefix("i") if function in IN_PLACE.values() else name
    return [f"__{name}__", f"__{plain}__", f"__r{plain}__"]
