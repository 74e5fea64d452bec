"""What native code does, while it holds the GIL, in place of the commonest calls of Python.

Each shortcut means exactly what its call does. `PythonCall.shortcut` names it.
"""

import operator
from collections.abc import Callable
from typing import Any

from cfg.ir import intrinsics
from lower.boundary import capi, fields, handling
from lower.boundary.boxing import box, box_all
from lower.boundary.calling import Caller
from lower.boundary.capi import field, set_field
from lower.boundary.text import buffers, building, strings
from lower.boundary.text.calling import given_boxes, in_full, pointer_of
from typeinfer.ir.lists import LIST_LOAD, LIST_STORE
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Machine, NativeFunction, Record, Word, convert, routine
from typeinfer.machine.slices import cut
from typeinfer.types import ADDRESS, BOOL, FLOAT, FLOAT64, INT, INT32, Cursor, Object, Tuple

_P = ADDRESS

_get_item = NativeFunction("PyObject_GetItem", (_P, _P), _P)
_dict_item = NativeFunction("PyDict_GetItemWithError", (_P, _P), _P)
_get_slice = NativeFunction("PyList_GetSlice", (_P, INT, INT), _P)
_set_item = NativeFunction("PyObject_SetItem", (_P, _P, _P), INT32)
_contains = NativeFunction("PySequence_Contains", (_P, _P), INT32)
_append = NativeFunction("PyList_Append", (_P, _P), INT32)
_as_tuple = NativeFunction("PySequence_Tuple", (_P,), _P)


def _boxed(m: Caller, datum: Datum) -> Word:
    """A new reference, which the caller must give away before anything can fail."""
    pointer: Word = box(m, datum)
    if not isinstance(datum.type, Object):
        m.propagate_if(pointer.equals(0))
    return pointer


def _call_with(m: Caller, function: NativeFunction, container: Datum, *others: Datum) -> Word:
    """Call C with some values as objects. It fails if one of them could not be made."""
    m.before_other_code()
    whole, boxes = pointer_of(m, container), [box(m, each) for each in others]
    assert function.result
    failure = m.constant(function.result, 0 if function.result is _P else -1)
    return given_boxes(m, boxes, lambda: m.call(function, whole, *boxes), failure)


def _key(indices: tuple[Datum, ...]) -> Datum:
    return (
        indices[0] if len(indices) == 1 else Record(Tuple(tuple(i.type for i in indices)), indices)
    )


def _size(m: Machine, pointer: Word, owner: type = list) -> Word:
    return field(m, INT, pointer, capi.LENGTHS[owner])


def _slot(m: Machine, pointer: Word, position: Word) -> Word:
    return m.offset(field(m, ADDRESS, pointer, capi.LIST_ITEMS), position, 8)


def _slot_at(m: Caller, items: Datum, index: Word, message: str) -> Word:
    pointer, index = pointer_of(m, items), index.cast(INT)
    size = _size(m, pointer)
    may_be_negative = m.needs(LIST_LOAD.negative) and m.needs(LIST_STORE.negative)
    position = (index < 0).select(index + size, index) if may_be_negative else index
    m.fail_if(position.unsigned() >= size.unsigned(), IndexError, message)
    return _slot(m, pointer, position)


@routine(ADDRESS, ADDRESS, hot=True)
def _replace(m: Machine, slot: Word, pointer: Word) -> None:
    """Move a reference into a list's slot. The old one goes last, since that can run code."""
    old = m.load(ADDRESS, slot)
    m.store(pointer, slot)
    with m.when(old.differs(0)):
        capi.decrement(m, old)


def _same(m: Caller, call: PythonCall, value: Datum) -> Datum:
    """The object as another type."""
    return convert(m, value, call.result)  # type: ignore[no-any-return]


def _is(m: Caller, call: PythonCall, left: Datum, right: Datum) -> Word:
    return pointer_of(m, left).equals(pointer_of(m, right)) ^ (call.function is operator.is_not)


def _length(m: Caller, call: PythonCall, container: Any) -> Word:
    """The length, or the truth."""
    size = _size(m, pointer_of(m, container), container.type.family.python_class)
    return size if call.function is len else size.differs(0) ^ (call.function is operator.not_)


def _new_list(m: Caller, call: PythonCall, *items: Datum) -> Datum:
    return m.adopted(box_all(m, [box(m, item) for item in items], "[]"), call.result)


def _list_item(m: Caller, call: PythonCall, items: Datum, index: Word, *_end: Datum) -> Datum:
    pointer = m.load(ADDRESS, _slot_at(m, items, index, "list index out of range"))
    return m.result_of(call, pointer, is_borrowed=True)


def _list_store(m: Caller, call: PythonCall, items: Datum, item: Datum, index: Word) -> None:
    # Making the item can run the collector, and so the slot is found afterwards.
    if isinstance(item, Word):
        slot = _slot_at(m, items, index, _STORE_OUT_OF_RANGE)
        is_done = m.constant(BOOL, False)
        if item.type in (FLOAT, FLOAT64):
            is_done = fields.overwrite(m, m.load(ADDRESS, slot), item)
        with m.when(~is_done):
            m.call(_replace, slot, _boxed(m, item))
    else:
        pointer = pointer_of(m, item)
        slot = _slot_at(m, items, index, _STORE_OUT_OF_RANGE)
        m.call(_replace, slot, capi.new_reference(m, pointer))


def _read_cell(m: Caller, call: PythonCall, cell: Datum, error: Any, message: Any) -> Datum:
    pointer = field(m, ADDRESS, pointer_of(m, cell), capi.CELL_CONTENTS)
    m.fail_if(pointer.equals(0), error.type.value, message.type.value)
    return m.result_of(call, pointer, is_borrowed=True)


def _write_cell(m: Caller, call: PythonCall, cell: Datum, item: Datum) -> None:
    boxed = (
        _boxed(m, item) if isinstance(item, Word) else capi.new_reference(m, pointer_of(m, item))
    )
    m.call(_replace, m.offset(pointer_of(m, cell), capi.CELL_CONTENTS), boxed)


_STORE_OUT_OF_RANGE = "list assignment index out of range"


def _pop(m: Caller, call: PythonCall, items: Datum) -> Datum:
    """The list keeps its room, as it does when it shrinks by less than half."""
    pointer = pointer_of(m, items)
    last = _size(m, pointer) - 1
    m.fail_if(last < 0, IndexError, "pop from empty list")
    set_field(m, pointer, capi.LENGTHS[list], last)
    return m.result_of(call, m.load(ADDRESS, _slot(m, pointer, last)))


def _unpack(m: Caller, call: PythonCall, items: Datum, count: Word) -> Any:
    """`a, b = items`, of a list or a tuple."""
    pointer = pointer_of(m, items)
    return m.choose(
        _size(m, pointer).differs(count),
        lambda: in_full(m, call, items, count),
        lambda: m.result_of(call, m.call(_as_tuple, pointer)),
        rarely=True,
    )


def _list_slice(m: Caller, call: PythonCall, items: Datum, bounds: Record) -> Datum:
    pointer = pointer_of(m, items)
    first, count, _step = cut(m, _size(m, pointer), *bounds.fields)
    return m.adopted(m.call(_get_slice, pointer, first, first + count), call.result)


def _adding(function: NativeFunction) -> Callable[..., None]:
    def add(m: Caller, call: PythonCall, container: Datum, item: Datum) -> None:
        m.propagate_if(_call_with(m, function, container, item) < 0)

    return add


def _item(m: Caller, call: PythonCall, container: Datum, *indices: Datum) -> Datum:
    return m.result_of(call, _call_with(m, _get_item, container, _key(indices)))


def _get(m: Caller, call: PythonCall, table: Datum, key: Datum, *default: Datum) -> Datum:
    """`table.get(key)`. The value is held at once, since the key's last reference goes next."""
    m.before_other_code()
    whole, sought = pointer_of(m, table), _boxed(m, key)
    found = capi.new_reference(m, m.call(_dict_item, whole, sought))
    m.call(capi.Py_DecRef, sought)

    def missing() -> Word:
        m.propagate_if(m.call(capi.PyErr_Occurred).differs(0))
        return _boxed(m, default[0] if default else m.literal(None))

    return m.result_of(call, m.choose(found.equals(0), missing, lambda: found))


def _store(m: Caller, call: PythonCall, container: Datum, item: Datum, *indices: Datum) -> None:
    m.propagate_if(_call_with(m, _set_item, container, _key(indices), item) < 0)


def _has(m: Caller, call: PythonCall, item: Datum, container: Datum) -> Word:
    found = _call_with(m, _contains, container, item)
    m.propagate_if(found < 0)
    return found.differs(0) ^ (call.function is intrinsics.is_not_in)


def _pass_on_limit(m: Caller, call: PythonCall) -> None:
    with m.when(m.call(handling.may_be_limit), rarely=True):
        in_full(m, call)


# A cursor over a list is that list. One over an iterator is the list `[iterator, item]`.


def _cursor(m: Caller, call: PythonCall, items: Datum) -> Datum:
    m.before_other_code()
    m.propagate_if((iterator := m.call(capi.PyObject_GetIter, pointer_of(m, items))).equals(0))
    return m.adopted(box_all(m, [iterator, box(m, m.literal(None))], "[]"), call.result)


def _is_in_list(m: Caller, call: PythonCall, position: Word, cursor: Datum) -> Word:
    return position < _size(m, pointer_of(m, cursor))


def _fetch(m: Caller, call: PythonCall, *operands: Datum) -> Word:
    m.before_other_code()
    cursor = pointer_of(m, next(each for each in operands if isinstance(each.type, Cursor)))
    first = field(m, ADDRESS, cursor, capi.LIST_ITEMS)
    item: Word = m.call(capi.PyIter_Next, m.load(ADDRESS, first))
    with m.when(item.equals(0), rarely=True):
        m.propagate_if(m.call(capi.PyErr_Occurred).differs(0))
    with m.when(item.differs(0)):
        m.call(_replace, m.offset(first, 8), item)
    return item.differs(0)


def _fetched(m: Caller, call: PythonCall, _items: Datum, _at: Datum, cursor: Datum) -> Datum:
    item = m.load(ADDRESS, _slot(m, pointer_of(m, cursor), m.constant(INT, 1)))
    return m.result_of(call, item, is_borrowed=True)


SHORTCUTS: dict[str, Callable[..., Datum | None]] = {
    "add": _adding(capi.PySet_Add),
    "append": _adding(_append),
    "contains": _has,
    "cursor": _cursor,
    "fetch": _fetch,
    "fetched": _fetched,
    "get": _get,
    "get_item": _item,
    "is": _is,
    "is_in_list": _is_in_list,
    "length": _length,
    "list_item": _list_item,
    "list_slice": _list_slice,
    "list_store": _list_store,
    "new_list": _new_list,
    "pass_on_limit": _pass_on_limit,
    "pop": _pop,
    "read_cell": _read_cell,
    "same": _same,
    "set_item": _store,
    "unpack": _unpack,
    "write_cell": _write_cell,
}
SHORTCUTS |= fields.SHORTCUTS | buffers.SHORTCUTS | building.SHORTCUTS | strings.SHORTCUTS
