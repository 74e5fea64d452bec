"""The shortcuts that make an instance, and read and write its attributes where they lie.

Each falls back on CPython's own function for an instance that keeps them elsewhere.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from lower.boundary import capi
from lower.boundary.boxing import box
from lower.boundary.calling import Caller
from lower.boundary.capi import field, set_field
from lower.boundary.places import Place, place_of
from lower.boundary.text.calling import pointer_of
from lower.memory import owners
from lower.runtime import fields
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, NativeFunction, Word
from typeinfer.types import ADDRESS, BOOL, FLOAT, FLOAT64, INT, INT32, UINT8

_set = NativeFunction("PyObject_GenericSetAttr", (ADDRESS, ADDRESS, ADDRESS), INT32)
_slot_of_type = NativeFunction("PyType_GetSlot", (ADDRESS, INT32), ADDRESS)
_new = NativeFunction("", (ADDRESS,) * 4, ADDRESS)
_PY_TP_NEW = 65


def _allocate(m: Caller, call: PythonCall, kind: Any) -> Datum:
    new = m.call(_slot_of_type, m.address_of(object), _PY_TP_NEW)
    arguments = m.address_of(kind.type.value), m.address_of(()), new.like(0)
    return m.adopted(m.call(_new, new, *arguments), call.result)


def _read(m: Caller, call: PythonCall, instance: Any) -> Datum:
    pointer, name = pointer_of(m, instance), call.function.name  # type: ignore[attr-defined]
    found = place_of(m, pointer, instance.type.family.python_class, name).content(m)

    def looked_up() -> Word:
        """A dict holds it, the instance's or a class's, unless a descriptor has been added."""
        value: Word = m.call(capi.PyObject_GenericGetAttr, pointer, m.address_of(name))
        m.propagate_if(value.equals(0))
        with m.when(m.load(INT, value).equals(1), rarely=True):
            m.call(capi.Py_DecRef, value)
            message = f".{name} is computed now, but was compiled as stored"
            m.fail_if(m.constant(BOOL, True), TypeError, message)
        m.call(owners.let_go, value)
        return value

    content = m.choose(found.equals(0), looked_up, lambda: found, rarely=True)
    return m.result_of(call, content, is_borrowed=True)


def _write(m: Caller, call: PythonCall, instance: Any, name: Any, item: Datum) -> None:
    pointer, owner = pointer_of(m, instance), instance.type.family.python_class
    place_now = partial(place_of, m, pointer, owner, name.type.value)
    is_done = m.constant(BOOL, False)
    if isinstance(item, Word) and item.type in (FLOAT, FLOAT64):
        is_done = overwrite(m, place_now().content(m), item)
    with m.when(~is_done):
        m.propagate_if((new := box(m, item)).equals(0))
        place = place_now()  # boxing can run the collector, and so any code
        old = place.content(m)
        is_direct = old.differs(0) | (
            place.exists & (place.is_slot or not fields.VALUES_ARE_INLINE)
        )
        with m.when(is_direct):
            set_field(m, place.base, place.offset, new)
            with m.when(old.equals(0) & (not place.is_slot)):
                _note_order(m, place)
            with m.when(old.differs(0)):
                capi.decrement(m, old)
        with m.when(~is_direct, rarely=True):
            status = m.call(_set, pointer, m.address_of(name.type.value), new)
            m.call(capi.Py_DecRef, new)
            m.propagate_if(status < 0)


def overwrite(m: Caller, old: Word, number: Word) -> Word:
    """Whether the old value is a float that nothing else holds. If so, it now has the new value."""

    def is_free() -> Word:
        is_alike = field(m, ADDRESS, old, capi.TYPE).equals(m.address_of(number.type.python_class))
        return is_alike & m.load(INT, old).equals(1)

    with m.when(can_serve := m.both(old.differs(0), is_free)):
        set_field(m, old, capi.NUMBER, number)
    return can_serve


def _note_order(m: Caller, place: Place) -> None:
    """Record that the attribute is the latest, for the order of `__dict__`."""
    counter = m.offset(place.base, fields.COUNT)
    count = m.load(UINT8, counter) + 1
    m.store(count, counter)
    m.store(m.constant(UINT8, place.offset // 8 % 256), m.offset(counter, -count.cast(INT)))


SHORTCUTS: dict[str, Callable[..., Datum | None]] = {
    "allocate": _allocate,
    "read_field": _read,
    "write_field": _write,
}
