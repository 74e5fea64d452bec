"""The items of `bytes`, `bytearray`, `array.array` and `memoryview`, read and stored in place.

Other code can resize or release a buffer, so each access finds its memory anew. Whatever is
unusual or wrong is left to the call itself.
"""

from array import array
from collections.abc import Callable
from ctypes import c_int, c_int64, c_void_p, string_at
from functools import cache, partial
from struct import calcsize
from typing import Any, NamedTuple

from cfg.ir.intrinsics import get_item
from lower.boundary import capi
from lower.boundary.calling import Caller
from lower.boundary.capi import field, set_field
from lower.boundary.text.calling import in_full, pointer_of
from lower.boundary.text.strings import position_in
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Machine, Word
from typeinfer.machine.unions import first_of
from typeinfer.types import ADDRESS, FLOAT, FLOAT32, INT, INT32, UINT8, numpy_scalar

# Offsets of fields, in bytes. `_is_laid_out` checks each.
_LENGTH = 16
_CAPACITY, _BLOCK, _START, _EXPORTS = 24, 32, 40, 48
_ITEMS, _DESCRIPTOR = 24, 40
_FLAGS, _BUFFER, _READ_ONLY, _NDIM, _FORMAT, _SHAPE, _STRIDES = 40, 56, 88, 92, 96, 104, 112
_RELEASED, _INDIRECT = 0x1, 0x10

_SIGNED, _REAL, _SIZE = 0x10, 0x20, 0xF
_FORMS = bytes(
    calcsize(code) | (_REAL if code in "fd" else _SIGNED if code.islower() else 0)
    if code in "bBhHiIlLqQfd"
    else 0
    for code in map(chr, range(256))
)
"""For each type code, the size of its items and what they are. Zero for the other codes."""


class _Items(NamedTuple):
    data: Word
    length: Word
    """Zero if the buffer cannot be used in place."""
    stride: Word
    form: Word


@cache
def _is_laid_out(owner: type) -> bool:
    """Whether samples have their fields where they are taken to be. If not, calls are made."""

    def word(address: int, kind: Any = c_int64) -> int:
        return int(kind.from_address(address).value or 0)

    octets, numbers = bytearray(b"abc"), array("h", [1, 2, 3, 4])
    if owner is bytearray:
        with memoryview(octets):
            start, is_exported = word(id(octets) + _START), word(id(octets) + _EXPORTS) == 1
        is_found = is_exported and start == word(id(octets) + _BLOCK)
        return is_found and word(id(octets) + _CAPACITY) == 4 and string_at(start, 3) == b"abc"
    if owner is array:
        is_found = word(id(numbers) + _ITEMS, c_void_p) == numbers.buffer_info()[0]
        return is_found and string_at(word(id(numbers) + _DESCRIPTOR), 2) == b"h\0"
    at = id(view := memoryview(numbers)[::2].toreadonly())
    if word(at + _BUFFER) != numbers.buffer_info()[0] or word(at + _FLAGS, c_int) & _RELEASED:
        return False
    if (word(at + _READ_ONLY, c_int), word(at + _NDIM, c_int)) != (1, 1):
        return False
    axis = word(word(at + _SHAPE)), word(word(at + _STRIDES))
    is_found = axis == (2, 4) and string_at(word(at + _FORMAT)) == b"h"
    view.release()
    return is_found and bool(word(at + _FLAGS, c_int) & _RELEASED)


def _class_of(buffer: Datum) -> type:
    owner: type = buffer.type.family.python_class  # type: ignore[attr-defined]
    return owner


def _in_place(shortcut: Callable[..., Any]) -> Callable[..., Any]:
    """The shortcut, if this build of Python lays out its first operand as it expects."""

    def guarded(m: Caller, call: PythonCall, buffer: Datum, *others: Datum) -> Any:
        is_known = (owner := _class_of(buffer)) is bytes or _is_laid_out(owner)
        return (shortcut if is_known else in_full)(m, call, buffer, *others)

    return guarded


def _form_of(m: Machine, code: Word) -> Word:
    forms = m.offset(m.address_of(_FORMS), capi.BYTES)
    return m.load(UINT8, m.offset(forms, code.cast(INT))).cast(INT)


def _items(m: Caller, buffer: Datum, *, to_store: bool = False) -> _Items:
    owner, pointer, one = _class_of(buffer), pointer_of(m, buffer), m.constant(INT, 1)
    read = partial(field, m, ADDRESS, pointer)
    if owner is memoryview:
        return _items_of_view(m, pointer, to_store)
    length = field(m, INT, pointer, _LENGTH)
    if owner is array:
        form = _form_of(m, m.load(UINT8, read(_DESCRIPTOR)))
        return _Items(read(_ITEMS), length, form & _SIZE, form)
    data = m.offset(pointer, capi.BYTES) if owner is bytes else read(_START)
    return _Items(data, length, one, one)


def _items_of_view(m: Machine, pointer: Word, to_store: bool) -> _Items:
    """The format of a released view may have been freed."""
    read = partial(field, m, ADDRESS, pointer)
    is_usable = (field(m, INT32, pointer, _FLAGS) & (_RELEASED | _INDIRECT)).equals(0)
    is_usable &= field(m, INT32, pointer, _NDIM).equals(1)
    if to_store:
        is_usable &= field(m, INT32, pointer, _READ_ONLY).equals(0)
    length, stride, form = (m.cell(m.constant(INT, 0)) for _ in range(3))
    with m.when(is_usable):
        length.set(m.load(INT, read(_SHAPE)))
        stride.set(m.load(INT, read(_STRIDES)))
        is_single = field(m, UINT8, read(_FORMAT), 1).equals(0)
        form.set(is_single.select(_form_of(m, m.load(UINT8, read(_FORMAT))), 0))
    return _Items(read(_BUFFER), length.get(), stride.get(), form.get())


def _has_kind(form: Word, is_real: bool) -> Word:
    return (form & _REAL).differs(0) if is_real else form.differs(0) & (form & _REAL).equals(0)


def _by_size(m: Machine, form: Word, expand: Callable[[int], Word]) -> Word:
    sizes = (1,) if form.constant == 1 else (8, 4, 2, 1)
    return first_of(m, [(partial((form & _SIZE).equals, n), partial(expand, n)) for n in sizes])


def _extended(value: Word, form: Word) -> Word:
    """The low bits of a number that an item has room for, as the number that they stand for."""
    spare = 64 - 8 * (form & _SIZE)
    high = value << spare
    unsigned = (high.unsigned() >> spare.unsigned()).cast(INT)
    return (form & _SIGNED).differs(0).select(high >> spare, unsigned)


def _load(m: Caller, call: PythonCall, buffer: Datum, index: Word) -> Any:
    items, is_real = _items(m, buffer), call.result is FLOAT
    position, is_inside = position_in(m, items.length, index)
    address, form = m.offset(items.data, position, items.stride), items.form

    def number(size: int) -> Word:
        if is_real:
            return m.load(FLOAT if size == 8 else FLOAT32, address).cast(FLOAT)
        return m.load(numpy_scalar("u", 8 * size), address).cast(INT)

    def read() -> Word:
        if is_real:
            return m.choose((form & _SIZE).equals(8), partial(number, 8), partial(number, 4))
        return _extended(_by_size(m, form, number), form)

    # An unsigned item of 8 bytes may be too large for an int.
    is_usual = is_inside & _has_kind(form, is_real) & form.differs(8)
    return m.choose(~is_usual, lambda: in_full(m, call, buffer, index), read, rarely=True)


def _store(m: Caller, call: PythonCall, buffer: Datum, item: Word, index: Word) -> None:
    items, is_real = _items(m, buffer, to_store=True), item.type.kind == "f"
    position, is_inside = position_in(m, items.length, index)
    address, form = m.offset(items.data, position, items.stride), items.form
    value = item.cast(FLOAT if is_real else INT)
    is_usual = is_inside & _has_kind(form, is_real)
    if is_real:
        is_usual &= (form & _SIZE).equals(8) | (abs(value) < 2.0**127)
    else:
        is_usual &= _extended(value, form).equals(value) & (form.differs(8) | (value >= 0))

    def write(size: int) -> Word:
        kind = (FLOAT if size == 8 else FLOAT32) if is_real else numpy_scalar("u", 8 * size)
        m.store(value.cast(kind), address)
        return is_usual

    with m.when(is_usual):
        if is_real:
            m.choose((form & _SIZE).equals(8), partial(write, 8), partial(write, 4))
        else:
            _by_size(m, form, write)
    with m.when(~is_usual, rarely=True):
        in_full(m, call, buffer, item, index)


def _append(m: Caller, call: PythonCall, buffer: Datum, item: Word) -> None:
    """To a `bytearray` that has room for the byte and for the zero that ends it."""
    pointer, value = pointer_of(m, buffer), item.cast(INT)
    length, start = field(m, INT, pointer, _LENGTH), field(m, ADDRESS, pointer, _START)
    used = start.cast(INT) - field(m, INT, pointer, _BLOCK) + length
    is_usual = (used + 2 <= field(m, INT, pointer, _CAPACITY)) & (value.unsigned() < 256)
    is_usual &= field(m, INT, pointer, _EXPORTS).equals(0)
    with m.when(is_usual):
        m.store(value.cast(UINT8), m.offset(start, length))
        m.store(m.constant(UINT8, 0), m.offset(start, length + 1))
        set_field(m, pointer, _LENGTH, length + 1)
    with m.when(~is_usual, rarely=True):
        in_full(m, call, buffer, item)


def _length(m: Caller, call: PythonCall, buffer: Datum) -> Word:
    length = _items(m, buffer).length
    return m.choose(length.equals(0), lambda: in_full(m, call, buffer), lambda: length, rarely=True)


def _loop_item(m: Caller, call: PythonCall, buffer: Datum, position: Word, _end: Datum) -> Any:
    """With shortcuts, a loop over a buffer has no iterator, and indexes it instead."""
    types = buffer.type, INT
    index = PythonCall("an item", get_item, types, (), call.result, is_numpy=False, is_item=True)
    load = _in_place(_load) if call.result in (INT, FLOAT) else in_full
    return load(m, index, buffer, position)


SHORTCUTS: dict[str, Callable[..., Datum | None]] = {
    "append_byte": _in_place(_append),
    "buffer_item": _in_place(_load),
    "buffer_length": _in_place(_length),
    "buffer_loop_item": _loop_item,
    "buffer_store": _in_place(_store),
}
