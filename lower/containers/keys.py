"""Equality, order and hashes of items: numbers, strings, and tuples and lists of these.

An item is compared as a *key*, which is a flat list of words and unboxed sequences. Two types can
be compared if their keys have the same *signature*.
"""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, TypeAlias

from lower.boundary.text.characters import Text
from lower.containers.storage import Buffer, Stored
from typeinfer.machine import Datum, Machine, Word, convert
from typeinfer.machine.conversions import member
from typeinfer.machine.unions import by_tag
from typeinfer.types import (
    ADDRESS,
    BOOL,
    FLOAT,
    INT,
    STR,
    UINT64,
    Scalar,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.model import FLOAT32

Key: TypeAlias = Sequence[Any]

_BRACKETS: dict[type, str] = {list: "[]", tuple: "<>"}
_GOLDEN = 0x9E3779B97F4A7C15
"""2**64 over the golden ratio: a product with it spreads each bit over all the higher ones."""


def signature(kind: Type) -> str | None:
    """A letter for each word of the key, with brackets for tuples. None if there is no key."""
    if isinstance(kind, Tuple):
        parts = list(map(signature, kind.items))
        return None if None in parts else f"({''.join(filter(None, parts))})"
    if isinstance(kind, Union):
        first, *others = (
            signature(each) if type(each) is Scalar else None for each in kind.members
        )
        return first if all(each == first for each in others) else None
    if isinstance(kind, Stored):
        brackets = _BRACKETS.get(kind.python_class)
        letters = brackets and signature(kind.items[0])
        return letters.join(brackets) if brackets and letters else None
    if kind.family == STR:
        return "s"
    if type(kind) is not Scalar:
        return None
    # No int holds every `uint64`, and NumPy rounds a `float` that it compares with a `float32`.
    usual = {"b": "i", "i": "i", "u": "i", "f": "f"}
    return {UINT64: "u", FLOAT32: "g"}.get(kind) or usual.get(kind.kind)


def is_hashable(kind: Type) -> bool:
    """Whether it has a key, in which nothing can change."""
    return "[" not in (signature(kind) or "[")


def may_have_nan(kind: Type) -> bool:
    """Whether its key has a float."""
    return not {"f", "g"}.isdisjoint(signature(kind) or "")


def key_of(m: Machine, item: Datum) -> list[Any]:
    """The key of an item whose type has a signature. A string's word is its object's address."""
    if isinstance(item, Word):
        wide = FLOAT if item.type.kind == "f" else UINT64 if item.type is UINT64 else INT
        return [item.cast(wide)]
    if isinstance(item.type, Union):
        if item.type.shared:
            return key_of(m, item.fields[1])
        return [by_tag(m, item, lambda tag: key_of(m, member(m, item, tag))[0])]
    if isinstance(item.type, Stored):
        return [Buffer(m, item.fields[0], item.type.items[0])]
    if isinstance(item.type, Tuple):
        return [word for part in item.fields for word in key_of(m, part)]
    return [m.object_of(convert(m, item, STR).fields[0])]


def _key_at(items: Buffer, position: Word) -> Key:
    return key_of(items.m, items.load(position))


def _is_number(part: Word | Buffer) -> bool:
    return isinstance(part, Word) and part.type is not ADDRESS


def _first_difference(a: Buffer, b: Buffer, stop: Word) -> Word:
    return a.first_where(lambda at: ~are_equal(a.m, _key_at(a, at), _key_at(b, at)), stop)


def _order(m: Machine, a: Any, b: Any) -> Word:
    """Of two strings or sequences: negative, zero or positive."""
    if isinstance(a, Word):
        return m.choose(
            a.equals(b), lambda: m.constant(INT, 0), lambda: Text(m, a).order(Text(m, b))
        )
    at = _first_difference(a, b, shorter := a.length.at_most(b.length))
    return m.choose(
        at < shorter,
        lambda: is_less(m, _key_at(a, at), _key_at(b, at)).select(-1, 1),
        lambda: a.length - b.length,
    )


def are_equal(m: Machine, left: Key, right: Key) -> Word:
    """Whether two keys are equal."""

    def agree(a: Any, b: Any) -> Word:
        if isinstance(a, Word):
            return a.equals(b) if _is_number(a) else Text(m, a).equals(Text(m, b))
        length = a.length
        return m.both(length == b.length, lambda: _first_difference(a, b, length) == length)

    return reduce(and_, map(agree, left, right), m.constant(BOOL, True))


def is_less(m: Machine, left: Key, right: Key) -> Word:
    """Whether one key is before another. Numbers need no branch, which would be unpredictable."""
    if not left:
        return m.constant(BOOL, False)
    a, b = (left[0], right[0]) if _is_number(left[0]) else (_order(m, left[0], right[0]), 0)
    if not all(map(_is_number, left[1:])):
        return m.choose(a.equals(b), lambda: is_less(m, left[1:], right[1:]), lambda: a < b)
    return (a < b) | (a.equals(b) & is_less(m, left[1:], right[1:]))


def has_nan(m: Machine, key: Key) -> Word:
    """Whether a key has no place in the order."""

    def is_in(part: Word | Buffer) -> Word:
        if isinstance(part, Word):
            return part.is_nan() if part.type is FLOAT else m.constant(BOOL, False)
        return part.first_where(lambda at: has_nan(m, _key_at(part, at))) < part.length

    return reduce(or_, map(is_in, key), m.constant(BOOL, False))


def hash_of(m: Machine, key: Key) -> Word:
    """Thirty-two well mixed bits, of which the highest is set."""
    return ((_mixed(m, m.constant(UINT64, 0), key) * _GOLDEN >> 32) | 1 << 31).cast(INT)


def _mixed(m: Machine, mixed: Word, key: Key) -> Word:
    for part in key:
        if isinstance(part, Buffer):
            so_far = m.cell(mixed)
            with m.count(part.length, small=True) as at:
                so_far.set(_mixed(m, so_far.get(), _key_at(part, at)))
            mixed, part = so_far.get(), part.length
        elif part.type is FLOAT:
            part = (part + 0.0).reinterpret(UINT64)  # which makes one of the two zeros
        elif part.type is ADDRESS:
            part = Text(m, part).hash()
        mixed = (mixed + part.cast(UINT64)) * _GOLDEN
        mixed ^= mixed >> 32
    return mixed
