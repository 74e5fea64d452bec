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
from typeinfer.types import ADDRESS, BOOL, FLOAT, INT, INT32, NONE, Tuple, numpy_scalar

_UINT32 = numpy_scalar("u", 32)
LENGTH, _LAG, _TWIST = 624, 397, 0x9908B0DF
_POSITION = object.__basicsize__
_WORDS = _POSITION + 4
_SPARE = sys.intern("gauss_next")

_dict_of = NativeFunction("PyObject_GenericGetDict", (ADDRESS, ADDRESS), ADDRESS)
_get_item = NativeFunction("PyDict_GetItemWithError", (ADDRESS, ADDRESS), ADDRESS)
_set_item = NativeFunction("PyDict_SetItem", (ADDRESS, ADDRESS, ADDRESS), INT32)
_new_float = NativeFunction("PyFloat_FromDouble", (FLOAT,), ADDRESS)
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


_FOUND = Tuple((BOOL, BOOL, FLOAT))


def _attributes(m: Machine, source: Record) -> Word:
    """The object's dict, which it keeps alive, or null. It is twice as quick as `setattr`."""
    attributes: Word = m.call(_dict_of, m.object_of(source.fields[0]), 0)
    m.call(_release, attributes)
    return attributes


def _expand_spare_of(m: Machine, source: Record) -> Record:
    def without_memory() -> Word:
        m.call(_clear_error)
        return attributes

    attributes, name = _attributes(m, source), m.address_of(_SPARE)
    found = m.choose(
        attributes.equals(0),
        without_memory,
        lambda: m.call(_get_item, attributes, name),
        rarely=True,
    )
    kind = m.offset(found, object.__basicsize__ - 8)
    is_float = m.both(found.differs(0), lambda: m.load(ADDRESS, kind).equals(m.address_of(float)))
    place = m.offset(found, object.__basicsize__)
    value = m.choose(is_float, lambda: m.load(FLOAT, place), lambda: m.constant(FLOAT, 0))
    return Record(_FOUND, [found.equals(m.address_of(None)), is_float, value])


@step(_FOUND, _expand_spare_of)
def spare_of(source: Any) -> tuple[bool, bool, float]:
    """Whether the spare is None, whether it is a float, and that float."""
    spare = getattr(source, _SPARE, ...)
    return (False, True, spare) if type(spare) is float else (spare is None, False, 0.0)


def _expand_set_spare(m: Machine, source: Record, spare: Any) -> Word:
    boxed = m.address_of(None) if spare.type == NONE else m.call(_new_float, spare)
    attributes, name = _attributes(m, source), m.address_of(_SPARE)
    is_set = m.both(boxed.differs(0), lambda: m.call(_set_item, attributes, name, boxed).equals(0))
    with m.when(~is_set, rarely=True):
        m.call(_clear_error)
    if spare.type != NONE:
        m.call(_release, boxed)
    return is_set


@step(BOOL, _expand_set_spare)
def set_spare(source: Any, spare: float | None) -> bool:
    """Replace the spare, after `spare_of`. False if memory ran out."""
    source.gauss_next = spare
    return True
