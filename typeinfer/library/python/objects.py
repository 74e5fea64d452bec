"""Objects from outside the function: modules, enums, settings, and global lists and dicts.

What cannot change is read when compiling. What can is read by the interpreter each time, and
only its type is taken from the value that it has now.
"""

import operator
import sys
from contextlib import suppress
from enum import Enum
from types import ModuleType
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from hoopl._classes import is_plain_class
from hoopl._frozen import evolve
from hoopl._reads import CONTAINERS, container_key, guard_key, is_frozen, read, stored_attribute
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.strings import is_text
from typeinfer.types import (
    INT,
    INT64,
    PYTHON_SCALARS,
    Array,
    ArrayClass,
    Object,
    Static,
    Tuple,
    Type,
    leaves,
    type_of,
    with_array_class,
)
from typeinfer.types.of_values import type_of_key

table = Table()

_MISSING = object()
_MOST_COMPARED = 32
"""A small set that cannot change is searched like a tuple."""


def _static(kind: Type) -> Any:
    return kind.value if type(kind) is Static else _MISSING


def guardable(value: object) -> Type:
    """The type to expect of whatever is in this value's place when the code runs."""
    kind = Object(type(value)) if isinstance(value, (str, Enum)) else type_of(value)
    if isinstance(kind, Tuple):
        kind = kind.with_items(map(guardable, kind.take_apart(value)))
    elif type(value) in (*CONTAINERS, bytes, bytearray) or is_plain_class(type(value)):
        kind = type_of_key(container_key(value))
    if isinstance(kind, Array):
        kind = evolve(kind, layout="A", writable=False)
    has_memmap = any(
        getattr(part, "of_class", None) is ArrayClass.MEMMAP for part in leaves([kind])
    )
    return with_array_class(kind, ArrayClass.AS_FLAGGED) if has_memmap else kind


@table.fallback
def resolve_attribute(request: Request) -> Operation | None:
    """Reading an attribute of an object from outside, or calling what is stored in one."""
    member = request.function
    if type(member) is not intrinsics.Member or (owner := _static(request.types[0])) is _MISSING:
        return None
    is_namespace = isinstance(owner, (ModuleType, type)) or _is_ufunc_method(owner, member)
    if not is_namespace and type(owner).__module__.partition(".")[0] == "numpy":
        return None
    is_fixed = is_namespace or read(is_frozen, type(owner), member.name)
    reader = getattr if is_namespace else stored_attribute
    try:
        value = read(reader, owner, member.name, summary=None if is_fixed else guard_key)
    except AttributeError:
        return None
    if not member.is_method:
        return request.known(value) if is_fixed else request.in_python(guardable(value))
    if is_fixed:
        return forwarded(request, value, range(1, len(request.types)))
    message = f"calling the attribute .{member.name} is not supported: it may change"
    raise Unsupported(message, "assign it to a variable, and call that")


def _is_ufunc_method(owner: object, member: intrinsics.Member) -> bool:
    """`np.add.reduce`, taken as a value."""
    return type(owner) is getattr(sys.modules.get("numpy"), "ufunc", None) and not member.is_method


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    """An item of a list or dict from outside, at a constant key. It need not be like the rest."""
    container = _static(request.types[0])
    if type(container) not in (list, tuple, dict) or not all(f.constant for f in request.facts):
        return None
    key, *more = map(request.constant, range(1, len(request.facts)))
    with suppress(LookupError, TypeError):
        if type(key) is not slice:
            item = read(
                operator.getitem, container, (key, *more) if more else key, summary=guard_key
            )
            return request.in_python(guardable(item), shortcut="get_item")
    return None


def guardable_for_all(items: list[Any]) -> Type | None:
    """The type to expect of any of the items, if there are some and one type fits them all."""
    by_class = dict(zip(map(type, items), items, strict=True))
    kinds = set(
        map(guardable, by_class.values() if by_class.keys() <= PYTHON_SCALARS.keys() else items)
    )
    if len(kinds) > 1:  # arrays may differ in their class alone
        kinds = {with_array_class(kind, ArrayClass.AS_FLAGGED) for kind in kinds}
    return kinds.pop() if len(kinds) == 1 else None


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    """`x in container`, for a container from outside."""
    wanted, container = request.types[0], _static(request.types[1])
    if type(container) is frozenset and len(container) <= _MOST_COMPARED:
        classes = set(map(type, container))
        if (classes == {int} and wanted in (INT, INT64)) or (classes == {str} and is_text(wanted)):
            return forwarded(request, request.function, [0, Const(tuple(sorted(container)))])
    return None
