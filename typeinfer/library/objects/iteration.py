"""Loops over objects, iterators, and the built-ins that take anything iterable."""

import operator
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from cfg.ir import intrinsics
from hoopl._reads import CONTAINERS, class_member, read
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.objects.items import (
    as_item,
    class_of,
    gives,
    gives_item,
    is_empty,
    items_of,
    joined,
    shared_with,
    tuple_of,
)
from typeinfer.library.python.forwarding import forwarded
from typeinfer.types import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    Array,
    Cursor,
    Object,
    Scalar,
    Static,
    Tuple,
    is_number,
)
from typeinfer.types.contents import exposing, readable
from typeinfer.types.facts import ANY_OBJECT, EMPTY_SUM, Atom, fact_of_container, fact_of_type

table = Table()

_OF_LIST, _OF_ITERATOR = Cursor(list), Cursor(object)
_BY_POSITION = {_OF_LIST, Cursor(bytearray), Cursor(array)}
"""The cursors that are their containers, whose lengths may change."""


@table.resolves(intrinsics.iteration_length, intrinsics.reversed_length)
def resolve_end(request: Request) -> Operation | None:
    """Where a loop ends: at a length that cannot change, or wherever its cursor says."""
    [kind], is_forward = request.types, request.function is intrinsics.iteration_length
    if (owner := class_of(kind)) in (str, bytes, tuple, memoryview):
        return request.part(len, *request.facts)
    if not owner and not (isinstance(kind, Static) and _is_iterable(type(kind.value))):
        return None
    if is_forward and (cursor := Cursor(owner or object)) in _BY_POSITION:
        return gives(_as(request, intrinsics.Stream), cursor, shortcut="same")
    if not is_forward:
        return gives(_as(request, intrinsics.reversed_stream), _OF_ITERATOR)
    return gives(_as(request, intrinsics.Stream), _OF_ITERATOR, shortcut="cursor")


def _is_iterable(kind: type) -> bool:
    return read(class_member, kind, "__iter__") is not None


def _as(request: Request, function: object) -> Request:
    return Request(request.context, function, request.facts)


@table.resolves(operator.lt, operator.gt)
def resolve_test(request: Request) -> Operation | None:
    """Whether a loop has another item. A list's length is read each time, as CPython does."""
    if not _BY_POSITION.isdisjoint(request.types):
        return gives(request, BOOL, shortcut="is_in_list")
    return gives(request, BOOL, shortcut="fetch") if _OF_ITERATOR in request.types else None


@table.resolves(operator.sub, intrinsics.advance)
def resolve_step(request: Request) -> Operation | None:
    """A reversed loop counts down from its end, and an iterator has no need to."""
    if request.types[0] != _OF_ITERATOR:
        return None
    return request.operation(_OF_ITERATOR, lambda m, cursor, _: cursor)


@table.resolves(intrinsics.loop_item)
def resolve_item(request: Request) -> Operation | None:
    """The item that a cursor has come to."""
    shortcut = "list_item" if request.types[2] == _OF_LIST else "fetched"
    if request.types[2] in _BY_POSITION - {_OF_LIST}:
        shortcut = "buffer_loop_item"
    return gives_item(request, items_of(request.facts[0]), shortcut=shortcut)


@table.resolves(intrinsics.unpack, intrinsics.unpack_starred)
def resolve_unpacking(request: Request) -> Operation | None:
    """`a, b = items` and `a, *b = items`."""
    whole, count = request.facts[0], request.constant(1)
    slots = [items_of(whole)] * count
    stores: tuple[Atom, ...] = ()
    if request.function is intrinsics.unpack_starred:
        star = request.constant(2)
        if isinstance(whole.type, Tuple) and len(whole.items) >= count - 1:
            slots = list(map(as_item, whole.items))
        rest = slice(star, len(slots) - (count - 1 - star))
        if not readable(others := joined(slots[rest])).type:
            stores, others = exposing([others]), ANY_OBJECT
        slots[rest] = [fact_of_container(list, others)]
    # A row of several types is usual here, and is no fault.
    stores += exposing(slot for slot in slots if not readable(slot).type)
    items = tuple_of(*(slot if readable(slot).type else ANY_OBJECT for slot in slots))
    is_plain = request.function is intrinsics.unpack and whole.type in (Object(list), Object(tuple))
    return gives_item(request, items, *stores, shortcut="unpack" if is_plain else "")


@table.resolves(iter, reversed, enumerate, zip, filter, map, keywords=True)
def resolve_iterator(request: Request) -> Operation | None:
    """An iterator that is kept, or is passed on."""
    function, given = request.function, request.facts[: len(request.facts) - len(request.keywords)]
    if not given or (function is iter and len(given) > 1):
        return None
    if function in (iter, reversed) and class_of(request.types[0]) in CONTAINERS - {tuple}:
        return gives(request, shared_with(given[0], Iterator))
    slots = [ANY_OBJECT if is_empty(slot) else slot for slot in map(items_of, given)]
    if function is map:
        made = request.constant(0)
        slot = fact_of_type(_MADE[made]) if made in list(_MADE) else ANY_OBJECT
    elif function is enumerate:
        slot = tuple_of(fact_of_type(INT), slots[0])
    else:
        slot = tuple_of(*slots) if function is zip else slots[-1]
    return gives(request, fact_of_container(Iterator, slot))


_MADE = {int: INT, len: INT, ord: INT, str: STR, chr: STR, float: FLOAT}
"""What some functions that are often mapped always give."""


@table.resolves(next)
def resolve_next(request: Request) -> Operation | None:
    """`next(iterator)`, with a default or without."""
    if len(request.types) not in (1, 2) or request.types[0] != Object(Iterator):
        return None
    default = request.facts[1] if len(request.facts) == 2 else None
    return gives_item(request, items_of(request.facts[0]), default=default)


@table.resolves(min, max)
def resolve_extreme(request: Request) -> Operation | None:
    """The least or greatest item. Binding has made a loop of a call with a key or a default."""
    if len(request.types) == 1 and class_of(request.types[0]):
        return gives_item(request, items_of(request.facts[0]))
    return gives(request, STR) if {kind.family for kind in request.types} == {STR} else None


@table.resolves(sum)
def resolve_sum(request: Request) -> Operation | None:
    """The sum of some numbers, which is 0 if there are none."""
    if len(request.types) != 1 or not class_of(request.types[0]):
        return None
    if is_empty(slot := items_of(request.facts[0])):
        return gives(request, EMPTY_SUM)
    if not is_number((item := readable(slot)).type):
        return None
    total = request.part(operator.add, INT, item).result
    return gives(
        request, request.context.lattice.join(EMPTY_SUM, fact_of_type(total)), is_item=True
    )


@table.resolves(sum, keywords=True)
def resolve_sum_from(request: Request) -> Operation | None:
    """`sum(items, start)`, as the loop that a generator expression would be."""
    if len(request.types) != 2 or request.keywords not in ((), ("start",)):
        return None
    if request.types[0] != Object(list) or not isinstance(request.types[1], (Scalar, Array)):
        return None
    from typeinfer.library.instances.written import call_written

    with suppress(Unsupported):  # as when the start and the items have two types
        lines = ["return sum((item for item in items), start)"]
        return call_written(request, "total", {"items": 0, "start": 1}, lines)
    return None


@table.resolves(intrinsics.extend_by)
def resolve_extension(request: Request) -> Operation | None:
    """One step of `extend` or `update` with a generator expression. The first has no item."""
    name, owner = request.constant(1), class_of(request.types[0])
    if owner is object:
        return None
    is_built_in = owner in CONTAINERS | {bytearray}
    if not is_built_in and request.types[0] != NONE:
        message = f"passing a generator expression to .{name}() of {request.types[0]}"
        raise Unsupported(f"{message} is not supported", "pass a list comprehension")
    if not request.facts[2].items and hasattr(owner, name):
        return request.known(None)
    if name == "extend" and owner in (list, deque):
        return forwarded(request, intrinsics.method("append"), [0, (2, 0)])
    return forwarded(request, intrinsics.method(name), [0, 2])
