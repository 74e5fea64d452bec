"""Where CPython keeps the attributes of a class's instances, as found on a sample.

A slot is at a fixed offset. Any other attribute is in an array of values, at the position that its
name has in a table which the class only ever adds to. An instance gives up that array when it is
asked for its `__dict__`. The cache repeats this search, so nothing here imports the compiler.
"""

import sys
from contextlib import suppress
from ctypes import c_size_t, c_uint8
from types import MemberDescriptorType

from hoopl._classes import attribute_names, is_field
from hoopl._reads import class_member

VALUES_ARE_INLINE = sys.version_info >= (3, 13)
"""Whether the array follows the instance, after four bytes: capacity, count, and two flags."""
COUNT, IS_VALID, FIRST_INLINE = 1 if VALUES_ARE_INLINE else -2, 3, 8
"""Offsets from the array. Before 3.13 the order of the attributes runs down from their count."""
POINTER = -32 if sys.version_info < (3, 12) else -24
"""Before 3.13 the instance has the array's address here, less `TAG`. From then on, its dict's."""
TAG = int(sys.version_info[:2] == (3, 12))

_HAS_VALUES = 1 << 2 if VALUES_ARE_INLINE else 1 << 4


def places_of_fields(kind: type) -> tuple[tuple[str, bool, int], ...]:
    """For each attribute that was found: its name, whether it is a slot, and its offset."""
    places: list[tuple[str, bool, int]] = []
    if hasattr(kind, "__del__") or getattr(kind, "__abstractmethods__", None):
        return ()
    sample: object = object.__new__(kind)
    for name in attribute_names(kind):
        with suppress(AttributeError, ValueError):
            if is_field(kind, name):
                object.__setattr__(sample, name, marker := object())
                is_slot = type(class_member(kind, name)) is MemberDescriptorType
                words = _words_of(sample) if is_slot else _values_of(sample)
                places.append((name, is_slot, 8 * words.index(id(marker))))
    return tuple(places)


def _words_of(sample: object) -> list[int]:
    return [_word(id(sample) + at) for at in range(0, type(sample).__basicsize__, 8)]


def _values_of(sample: object) -> list[int]:
    """The array, as far as the attribute that was set last."""
    if not type(sample).__flags__ & _HAS_VALUES:
        return []
    pointer = _word(id(sample) + POINTER)
    if VALUES_ARE_INLINE:
        values = id(sample) + type(sample).__basicsize__
        count = _byte(values) if _byte(values + IS_VALID) and not pointer else 0
        return [_word(values + FIRST_INLINE + 8 * at) for at in range(count)]
    if not pointer or pointer & 1 != TAG:
        return []
    values = pointer + TAG
    last = _byte(values + COUNT - _byte(values + COUNT))
    return [_word(values + 8 * at) for at in range(last + 1)]


def _word(address: int) -> int:
    return c_size_t.from_address(address).value


def _byte(address: int) -> int:
    return c_uint8.from_address(address).value
