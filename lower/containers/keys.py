"""Equality, order and hashes of items: numbers, strings, and tuples of these.

An item is compared as a *key*, which is a flat list of words. Two types can be compared if their
keys have the same *signature*.
"""

from collections.abc import Sequence

from typeinfer.machine import Datum, Machine, NativeFunction, Word, convert
from typeinfer.machine.primitives import Primitive
from typeinfer.types import (
    ADDRESS,
    BOOL,
    FLOAT,
    INT,
    INT32,
    STR,
    UINT64,
    Scalar,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.model import FLOAT32

Key = Sequence[Word]

_hash_text = NativeFunction("PyObject_Hash", (ADDRESS,), INT)
_compare_texts = NativeFunction("PyUnicode_Compare", (ADDRESS, ADDRESS), INT32)
_GOLDEN = 0x9E3779B97F4A7C15
"""2**64 over the golden ratio: a product with it spreads each bit over all the higher ones."""


def signature(kind: Type) -> str | None:
    """A letter for each word of the key, with brackets for tuples. None if there is no key."""
    if isinstance(kind, Tuple):
        parts = list(map(signature, kind.items))
        return None if None in parts else f"({''.join(filter(None, parts))})"
    if isinstance(kind, Union):
        letter = signature(kind.shared) if kind.shared else None
        return letter if all(signature(each) == letter for each in kind.members) else None
    if kind.family == STR:
        return "s"
    if type(kind) is not Scalar:
        return None
    # No int holds every `uint64`, and NumPy rounds a `float` that it compares with a `float32`.
    letters = {"b": "i", "i": "i", "u": "i", "f": "f"}
    return {UINT64: "u", FLOAT32: "g"}.get(kind) or letters.get(kind.kind)


def key_of(m: Machine, item: Datum) -> list[Word]:
    """The key of an item whose type has a signature. A string's word is its object's address."""
    if isinstance(item, Word):
        wide = FLOAT if item.type.kind == "f" else UINT64 if item.type is UINT64 else INT
        return [item.cast(wide)]
    if isinstance(item.type, Union):
        return key_of(m, item.fields[1])
    if isinstance(item.type, Tuple):
        return [word for part in item.fields for word in key_of(m, part)]
    return [m.object_of(convert(m, item, STR).fields[0])]


def _order(m: Machine, a: Word, b: Word) -> Word:
    """Of two strings: negative, zero or positive."""
    return m.choose(a.equals(b), lambda: m.constant(INT32, 0), lambda: m.call(_compare_texts, a, b))


def are_equal(m: Machine, left: Key, right: Key) -> Word:
    """Whether two keys are equal."""
    equal = m.constant(BOOL, True)
    for a, b in zip(left, right, strict=True):
        equal &= _order(m, a, b).equals(0) if a.type is ADDRESS else a.equals(b)
    return equal


def is_less(m: Machine, left: Key, right: Key) -> Word:
    """Whether one key is before another. Numbers need no branch, which would be unpredictable."""
    if not left:
        return m.constant(BOOL, False)
    a, b = left[0], right[0]
    if a.type is ADDRESS:
        a = _order(m, a, b)
        b = a.like(0)
    if any(word.type is ADDRESS for word in left[1:]):
        return m.choose(a.equals(b), lambda: is_less(m, left[1:], right[1:]), lambda: a < b)
    return (a < b) | (a.equals(b) & is_less(m, left[1:], right[1:]))


def has_nan(m: Machine, key: Key) -> Word:
    """Whether a key has no place in the order."""
    found = m.constant(BOOL, False)
    for word in key:
        found |= word.is_nan() if word.type is FLOAT else False
    return found


def hash_of(m: Machine, key: Key) -> Word:
    """Thirty-two well mixed bits, of which the highest is set."""
    mixed = m.constant(UINT64, 0)
    for word in key:
        if word.type is FLOAT:  # adding zero makes one of the two zeros
            word = m.compute(Primitive.ADD, FLOAT, word, word.like(0.0)).reinterpret(UINT64)
        elif word.type is ADDRESS:
            word = m.call(_hash_text, word)
        mixed = (mixed + word.cast(UINT64)) * _GOLDEN
        mixed ^= mixed >> 32
    return ((mixed * _GOLDEN >> 32) | 1 << 31).cast(INT)
