"""Lists, deques, tuples of any length, buffers, and the modules `heapq` and `bisect`."""

import bisect
import heapq
import operator
from array import array
from collections import deque

from cfg.ir import intrinsics
from hoopl._frozen import evolve
from hoopl._reads import CONTAINERS
from typeinfer.ir.lists import LIST, LIST_LOAD, LIST_STORE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.encoding import item_for
from typeinfer.library.objects.items import (
    as_item,
    changes,
    changes_in_place,
    class_of,
    gives,
    gives_item,
    is_index,
    items_of,
    joined,
    methods,
    owner_of,
    store,
)
from typeinfer.library.objects.text_shortcuts import shortcut_for
from typeinfer.machine.checks import Index
from typeinfer.machine.slices import is_slice
from typeinfer.types import FLOAT, INT, NONE, OBJECT, UINT64, Array, Object, Slice, Type
from typeinfer.types.contents import readable
from typeinfer.types.facts import ANY_OBJECT, NOTHING, Fact, fact_of_container, fact_of_type

table = Table()

_GROWING = list, deque
_BUFFERS = bytes, bytearray, array, memoryview
"""What is stored in one of these is converted to the type that it has already."""
_SEQUENCES = *_GROWING, tuple, *_BUFFERS


def _like(owner: type, slot: Fact) -> Fact:
    return fact_of_container(owner, slot) if owner in CONTAINERS else fact_of_type(Object(owner))


def _at_int(request: Request, index: Type, name: str) -> str:
    """The shortcut for a list and a position that an int can hold."""
    fits = is_index(index) and index is not UINT64
    return name if owner_of(request) is list and fits else ""


def _of_buffer(request: Request, wanted: str = "") -> str:
    """The shortcut for a buffer, if it is the one that is wanted or any will do."""
    name = shortcut_for(request) if owner_of(request) in _BUFFERS else ""
    return name if wanted in ("", name) else ""


def _at_end(request: Request) -> str:
    """The shortcut for the methods that work on one end of a deque."""
    is_at_end = request.name in (".append", ".appendleft", ".pop", ".popleft")
    return "direct" if is_at_end and request.types[0] == Object(deque) else ""


def _indexing(operation: Operation, index: Index) -> Operation:
    """The operation with the checks of its index, if it is a list's and an int can hold it."""
    kind = operation.operands[index.position]
    if operation.operands[0] != LIST or not is_index(kind) or kind is UINT64:
        return operation
    checks = *operation.checks, index.bounds, index.negative
    return evolve(operation, checks=checks, indices=(index,))


@table.resolves(intrinsics.new_list)
def resolve_display(request: Request) -> Operation | None:
    """`[a, b]`."""
    slot = joined(map(as_item, request.facts))
    return gives(request, fact_of_container(list, slot), shortcut="new_list")


@table.resolves(list, tuple, deque, set, frozenset, sorted, intrinsics.spread, keywords=True)
def resolve_collecting(request: Request) -> Operation | None:
    """A new container of the items of something else, if that is given."""
    made = {sorted: list, intrinsics.spread: tuple}.get(request.function, request.function)
    if len(request.facts) > len(request.keywords):
        return gives(request, fact_of_container(made, items_of(request.facts[0])))
    return gives(request, _like(made, ANY_OBJECT if "iterable" in request.keywords else NOTHING))


@table.resolves(*_BUFFERS, keywords=True)
def resolve_buffer(request: Request) -> Operation | None:
    """A new buffer. An `array.array` has the items that its code names."""
    slot = ANY_OBJECT
    if request.function is memoryview and owner_of(request) in (bytes, bytearray, array):
        slot = items_of(request.facts[0])
    elif request.function is array and request.facts and type(code := request.constant(0)) is str:
        slot = fact_of_type(item_for(code))
    elif request.function is memoryview and list(map(type, request.types)) == [Array]:
        [source] = request.types
        is_plain = source.ndim == 1 and not source.swapped
        slot = fact_of_type(item_for(source.item.dtype.char) if is_plain else OBJECT)
    return gives(request, _like(request.function, slot))


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    """`items[i]` and `items[i:j]`."""
    if (owner := owner_of(request)) not in _SEQUENCES or len(request.types) != 2:
        return None
    slot, index = items_of(request.facts[0]), request.types[1]
    if type(index) is Slice:
        is_run = request.types[0] == LIST and is_slice(index) and index.items[2] == NONE
        shortcut = "list_slice" if is_run else _of_buffer(request)
        return gives(request, _like(owner, slot), shortcut=shortcut)
    if not is_index(index):
        return gives_item(request, joined([slot, ANY_OBJECT]))
    is_number = readable(slot).type in (INT, FLOAT)
    shortcut = _at_int(request, index, "list_item") or (_of_buffer(request) if is_number else "")
    load = gives_item(request, slot, shortcut=shortcut or "get_item")
    return _indexing(load, LIST_LOAD)


@table.resolves(intrinsics.set_item)
def resolve_store(request: Request) -> Operation | None:
    """`items[i] = x` and `items[i:j] = others`."""
    if (owner := owner_of(request)) in _BUFFERS:
        return gives(request, NONE, shortcut=_of_buffer(request, "buffer_store") or "set_item")
    if owner not in _GROWING or len(request.types) != 3:
        return None
    if type(index := request.types[2]) is Slice:
        return changes(request, items_of(request.facts[1]))
    shortcut = _at_int(request, index, "list_store") or "set_item"
    return _indexing(changes(request, as_item(request.facts[1]), shortcut=shortcut), LIST_STORE)


@table.resolves(*methods("append appendleft insert extend extendleft"))
def resolve_growing(request: Request) -> Operation | None:
    """The methods that add an item, or several."""
    if (owner := owner_of(request)) in _BUFFERS:
        return gives(request, NONE, shortcut=_of_buffer(request))
    if owner not in _GROWING or len(request.types) < 2:
        return None
    name, given = request.function.name, request.facts[-1]
    if name.startswith("extend"):
        return changes(request, items_of(given))
    is_usual = (owner, name, len(request.types)) == (list, "append", 2)
    return changes(request, as_item(given), shortcut="append" if is_usual else _at_end(request))


@table.resolves(*methods("pop popleft"), heapq.heappop)
def resolve_taking(request: Request) -> Operation | None:
    """Removing an item, to give it."""
    if (owner := owner_of(request)) not in (*_SEQUENCES, set):
        return None
    is_usual = (owner, request.name, len(request.types)) == (list, ".pop", 1)
    return gives_item(
        request, items_of(request.facts[0]), shortcut="pop" if is_usual else _at_end(request)
    )


@table.resolves(heapq.heappush, heapq.heappushpop, heapq.heapreplace)
@table.resolves(bisect.insort_left, bisect.insort_right, keywords=True)
def resolve_ordered_store(request: Request) -> Operation | None:
    """Adding to a heap or to a sorted list."""
    if owner_of(request) not in _GROWING or len(request.types) - len(request.keywords) < 2:
        return None
    new = as_item(request.facts[1])
    if request.function not in (heapq.heappushpop, heapq.heapreplace):
        return changes(request, new)
    return gives_item(request, joined([items_of(request.facts[0]), new]), store(request, new))


@table.resolves(heapq.nlargest, heapq.nsmallest, keywords=True)
def resolve_some_sorted(request: Request) -> Operation | None:
    """The first few items in order."""
    if len(request.types) - len(request.keywords) < 2:
        return None
    return gives(request, fact_of_container(list, items_of(request.facts[1])))


@table.resolves(bisect.bisect_left, bisect.bisect_right, keywords=True)
def resolve_bisection(request: Request) -> Operation | None:
    """Where an item belongs."""
    return gives(request, INT)


@table.resolves(*methods("index count"))
def resolve_search(request: Request) -> Operation | None:
    """Where an item is, or how often."""
    return gives(request, INT) if owner_of(request) in _SEQUENCES else None


@table.resolves(*methods("clear discard move_to_end remove reverse rotate sort"), keywords=True)
@table.resolves(heapq.heapify, operator.delitem)
def resolve_rearranging(request: Request) -> Operation | None:
    """What changes any container without adding to it."""
    return gives(request, NONE) if owner_of(request) in CONTAINERS | {bytearray} else None


@table.resolves(*methods("copy tolist"))
def resolve_copy(request: Request) -> Operation | None:
    """A shallow copy."""
    if (owner := owner_of(request)) not in (*_SEQUENCES, set, frozenset):
        return None
    made = list if request.function.name == "tolist" else owner
    return gives(request, _like(made, items_of(request.facts[0])))


@table.resolves(operator.add, operator.iadd)
def resolve_concatenation(request: Request) -> Operation | None:
    """`a + b` and `a += b`."""
    if (owner := owner_of(request)) not in _SEQUENCES:
        return None
    slots = list(map(items_of, request.facts))
    if request.function is operator.iadd and owner in _GROWING and not _is_numpy(request.types[1]):
        return changes_in_place(request, slots[1])
    return (
        gives(request, _like(owner, joined(slots))) if class_of(request.types[1]) is owner else None
    )


def _is_numpy(kind: Type) -> bool:
    """Whether it may be an array, whose reflected operator a list gives way to."""
    return kind == OBJECT or hasattr(kind, "dtype")


@table.resolves(operator.mul, operator.imul)
def resolve_repetition(request: Request) -> Operation | None:
    """`items * n`. NumPy's integers repeat a sequence too."""
    for whole, count in ((0, 1), (1, 0)):
        owner = class_of(request.types[whole])
        if owner in _SEQUENCES and is_index(request.types[count]):
            slot = items_of(request.facts[whole])
            if request.function is operator.imul and whole == 0 and owner in _GROWING:
                return changes_in_place(request, slot)
            return gives(request, _like(owner, slot))
    return None
