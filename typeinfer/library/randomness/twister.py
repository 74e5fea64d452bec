"""The inside of a `random.Random`: its Mersenne Twister, and the spare value of `gauss`.

CPython guards both with the GIL alone, and so does native code.
"""

import ctypes
import struct
import sys
from functools import cache
from random import Random
from typing import Any

from typeinfer.library.randomness.steps import step
from typeinfer.machine import Machine, NativeFunction, Record, Word, routine
from typeinfer.machine.words import Number
from typeinfer.types import ADDRESS, BOOL, FLOAT, INT, NONE, Scalar, Tuple, numpy_scalar

_UINT32 = numpy_scalar("u", 32)
LENGTH, _LAG, _TWIST = 624, 397, 0x9908B0DF
_POSITION = object.__basicsize__
_WORDS = _POSITION + 4
_SPARE = sys.intern("gauss_next")

_dict_of = NativeFunction("PyObject_GenericGetDict", (ADDRESS, ADDRESS), ADDRESS)
_new_float = NativeFunction("PyFloat_FromDouble", (FLOAT,), ADDRESS)
_retain = NativeFunction("Py_IncRef", (ADDRESS,), None)
_release = NativeFunction("Py_DecRef", (ADDRESS,), None)
_clear_error = NativeFunction("PyErr_Clear", (), None)


@cache
def _is_layout_known() -> bool:
    sample = Random(0)
    sample.random()
    *words, position = sample.getstate()[1]
    expected = struct.pack(f"i{len(words)}I", position, *words)
    fits = len(words) == LENGTH and _POSITION + len(expected) <= Random.__basicsize__
    return fits and ctypes.string_at(id(sample) + _POSITION, len(expected)) == expected


@step(BOOL, lambda m, _source: m.constant(BOOL, m.holds_gil and _is_layout_known()))
def is_free(_source: Random) -> bool:
    """Whether the state may be used directly."""
    return True


@routine(ADDRESS, hot=True)
def _refill(m: Machine, words: Word) -> None:
    """Replace all the words. In each of three stretches, no index wraps."""
    for start, stop in (0, LENGTH - _LAG), (LENGTH - _LAG, LENGTH - 1), (LENGTH - 1, LENGTH):
        with m.count(m.constant(INT, stop), start) as i:
            steps = ((start + ahead) % LENGTH - start for ahead in (0, 1, _LAG))
            own, following, lagged = (m.load(_UINT32, m.offset(words, i + s, 4)) for s in steps)
            joined = (own & 0x80000000) | (following & 0x7FFFFFFF)
            m.store(lagged ^ (joined >> 1) ^ (-(joined & 1) & _TWIST), m.offset(words, i, 4))


def twisted(m: Machine, words: Word, place_of_position: Word) -> Word:
    """The next 32 bits of a Mersenne Twister, given the addresses of the parts of its state."""
    position = m.cell(m.load(_UINT32, place_of_position))
    with m.when(position.get() >= LENGTH, rarely=True):
        m.call(_refill, words)
        position.set(m.constant(_UINT32, 0))
    word = m.load(_UINT32, m.offset(words, position.get().cast(INT), 4))
    m.store(position.get() + 1, place_of_position)
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return (word ^ (word >> 18)).cast(INT)


def _expand_next_word(m: Machine, source: Record) -> Word:
    state = m.object_of(source.fields[0])
    return twisted(m, m.offset(state, _WORDS), m.offset(state, _POSITION))


@step(INT, _expand_next_word)
def next_word(source: Random) -> int:
    """The next 32 bits."""
    return source.getrandbits(32)


_USED, _KEYS, _VALUES = (object.__basicsize__ + offset for offset in (0, 16, 24))
_LOG_OF_INDEX_BYTES, _INDICES = 9, 32
"""Offsets in a dict, and in its keys. The entries follow the indices, and start with their key."""
_FOUND = Tuple((BOOL, BOOL, FLOAT, INT))


@cache
def _first_value() -> int | None:
    """Its offset among the values of an instance's dict, or None if the layout is unknown."""

    def word_at(address: int) -> int:
        return ctypes.c_size_t.from_address(address).value

    attributes = vars(Random(0))
    attributes[_SPARE] = marker = object()
    keys, values = (word_at(id(attributes) + offset) for offset in (_KEYS, _VALUES))
    index_bytes = 1 << ctypes.c_uint8.from_address(keys + _LOG_OF_INDEX_BYTES).value
    if not values or index_bytes > 64 or word_at(keys + _INDICES + index_bytes) != id(_SPARE):
        return None
    return next((offset for offset in (0, 8) if word_at(values + offset) == id(marker)), None)


def _place_of_spare(m: Machine, source: Record) -> Word:
    """Where the spare is held, or null unless it is the first attribute, as it is at the start.

    Looking it up and storing it through the dict would take as long as the rest of a draw.
    """

    def field(kind: Scalar, address: Word, offset: Number) -> Word:
        return m.load(kind, m.offset(address, offset))

    place, first_value = m.cell(m.constant(ADDRESS, 0)), _first_value()
    attributes = m.call(_dict_of, m.object_of(source.fields[0]), 0)
    m.call(_release, attributes)  # the source keeps it alive
    with m.when(attributes.equals(0), rarely=True):
        m.call(_clear_error)
    is_known = attributes.differs(0) & (first_value is not None)
    with m.when(m.both(is_known, lambda: field(INT, attributes, _USED) > 0)):
        keys, values = (field(ADDRESS, attributes, offset) for offset in (_KEYS, _VALUES))
        index_bytes = 1 << field(numpy_scalar("u", 8), keys, _LOG_OF_INDEX_BYTES).cast(INT)
        is_first = field(ADDRESS, keys, index_bytes + _INDICES).equals(m.address_of(_SPARE))
        place.set((is_first & values.differs(0)).select(m.offset(values, first_value or 0), 0))
    return place.get()


def _expand_spare_of(m: Machine, source: Record) -> Record:
    place = _place_of_spare(m, source)
    found = m.choose(place.equals(0), lambda: place, lambda: m.load(ADDRESS, place), rarely=True)
    kind = m.offset(found, object.__basicsize__ - 8)
    is_float = m.both(found.differs(0), lambda: m.load(ADDRESS, kind).equals(m.address_of(float)))
    number = m.offset(found, object.__basicsize__)
    value = m.choose(is_float, lambda: m.load(FLOAT, number), lambda: m.constant(FLOAT, 0))
    return Record(_FOUND, [found.equals(m.address_of(None)), is_float, value, place.cast(INT)])


@step(_FOUND, _expand_spare_of)
def spare_of(source: Any) -> tuple[bool, bool, float, int]:
    """Whether the spare is None, whether it is a float, that float, and its place."""
    spare = getattr(source, _SPARE, ...)
    return (False, True, spare, 0) if type(spare) is float else (spare is None, False, 0.0, 0)


def _expand_set_spare(m: Machine, _source: Record, place: Word, spare: Any) -> Word:
    if spare.type == NONE:
        m.call(_retain, boxed := m.address_of(None))
    else:
        boxed = m.call(_new_float, spare)
    with m.when(boxed.equals(0), rarely=True):
        m.call(_clear_error)
    with m.when(boxed.differs(0)):
        old = m.load(ADDRESS, place.cast(ADDRESS))
        m.store(boxed, place.cast(ADDRESS))
        m.call(_release, old)
    return boxed.differs(0)


@step(BOOL, _expand_set_spare)
def set_spare(source: Any, _place: int, spare: float | None) -> bool:
    """Replace the spare, with no other code run since `spare_of`. False if memory ran out."""
    source.gauss_next = spare
    return True
