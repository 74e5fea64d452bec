"""Objects from outside the function: modules, enums, settings, and global lists and dicts.

What cannot change is read when compiling. What can is read by the interpreter each time, and
only its type is taken from the value that it has now.
"""

import operator
import sys
from contextlib import suppress
from enum import Enum
from inspect import getattr_static
from types import MemberDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.strings import is_text
from typeinfer.types import (
    BOOL,
    INT,
    INT64,
    PYTHON_SCALARS,
    Array,
    Object,
    Slice,
    Static,
    Tuple,
    Type,
    type_of,
)

table = Table()

_MISSING = object()
_MOST_COMPARED = 32
"""A small set that cannot change is searched like a tuple."""
_CONTAINERS = list, tuple, dict, set, frozenset, bytes, bytearray


def _static(kind: Type) -> Any:
    return kind.value if type(kind) is Static else _MISSING


def guardable(value: Any) -> Type:
    kind = Object(type(value)) if isinstance(value, (str, Enum)) else type_of(value)
    if isinstance(kind, Array):
        return Array(kind.item, kind.ndim, swapped=kind.swapped)
    return kind


@table.fallback
def resolve_attribute(request: Request) -> Operation | None:
    member = request.function
    if type(member) is not intrinsics.Member or (owner := _static(request.types[0])) is _MISSING:
        return None
    if isinstance(owner, (ModuleType, type)) or _is_ufunc_method(owner, member):
        if not hasattr(owner, member.name):
            return None
        value, arguments = getattr(owner, member.name), range(1, len(request.types))
        return forwarded(request, value, arguments) if member.is_method else request.known(value)
    if type(owner).__module__.partition(".")[0] == "numpy":
        return None
    if (value := _stored_attribute(owner, member.name)) is _MISSING:
        return None
    is_frozen = getattr(getattr(type(owner), "__dataclass_params__", None), "frozen", False)
    if not member.is_method:
        return request.known(value) if is_frozen else request.in_python(guardable(value))
    if is_frozen:
        return forwarded(request, value, range(1, len(request.types)))
    message = f"calling the attribute .{member.name} is not supported: it may change"
    raise Unsupported(message, "assign it to a variable, and call that")


def _stored_attribute(owner: Any, name: str) -> Any:
    """Its value, if reading that runs no code of the user's."""
    if type(type(owner).__getattribute__) is not WrapperDescriptorType:
        return _MISSING
    found = getattr_static(owner, name, _MISSING)
    if type(found) is MemberDescriptorType:
        with suppress(AttributeError):  # a slot can be empty
            return found.__get__(owner)
    is_own = getattr(owner, "__dict__", {}).get(name, _MISSING) is found
    return found if is_own or not hasattr(type(found), "__get__") else _MISSING


def _is_ufunc_method(owner: Any, member: intrinsics.Member) -> bool:
    """`np.add.reduce`, taken as a value."""
    return type(owner) is getattr(sys.modules.get("numpy"), "ufunc", None) and not member.is_method


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    container = _static(request.types[0])
    if type(container) not in _CONTAINERS or isinstance(container, (set, frozenset)):
        return None
    if any(isinstance(kind, (Array, Slice)) for kind in request.types):
        return None
    items = list(container.values() if isinstance(container, dict) else container)
    if all(fact.constant for fact in request.facts) and not has_one_type(items):
        with suppress(LookupError, TypeError):
            items = [intrinsics.get_item(*map(request.constant, range(len(request.facts))))]
    name = type(container).__name__
    if not has_one_type(items):
        what = "items of different types" if items else "no items to take a type from"
        what = "lists in it" if any(type(item) is list for item in items) else what
        raise Unsupported(f"this {name} has {what}", "use an array, or a tuple")
    return request.in_python(guardable(items[0]))


def has_one_type(items: list[Any]) -> bool:
    classes = set(map(type, items))
    return len(classes if classes <= PYTHON_SCALARS.keys() else set(map(guardable, items))) == 1


@table.resolves(len, intrinsics.iteration_length, bool, operator.not_)
def resolve_size(request: Request) -> Operation | None:
    if len(request.types) != 1 or type(container := _static(request.types[0])) not in _CONTAINERS:
        return None
    if request.function is intrinsics.iteration_length and isinstance(
        container, (dict, set, frozenset)
    ):
        return None
    return request.in_python(BOOL if request.function in (bool, operator.not_) else INT)


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    wanted, container = request.types[0], _static(request.types[1])
    if type(container) is frozenset and len(container) <= _MOST_COMPARED:
        classes = set(map(type, container))
        if (classes == {int} and wanted in (INT, INT64)) or (classes == {str} and is_text(wanted)):
            return forwarded(request, request.function, [0, Const(tuple(sorted(container)))])
    return request.in_python(BOOL) if type(container) in _CONTAINERS else None


@table.resolves(sum, min, max, intrinsics.unpack)
def resolve_of_numbers(request: Request) -> Operation | None:
    is_unpack = request.function is intrinsics.unpack
    if len(request.types) != 1 + is_unpack:
        return None
    if type(items := _static(request.types[0])) not in (list, tuple) or not items:
        return None
    if is_unpack:
        kinds = [guardable(items[min(i, len(items) - 1)]) for i in range(request.constant(1))]
        return request.in_python(Tuple(tuple(kinds)))
    is_uniform = has_one_type(list(items)) and type(items[0]) in (int, float)
    return request.in_python(type_of(items[0])) if is_uniform else None
