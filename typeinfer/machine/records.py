"""Values that take several words, or none: tuples, complex numbers, arrays, None."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, cast

from typeinfer.machine.words import Emitter, Number, Word
from typeinfer.types import INT, OWNER, Array, Compound, Scalar, Type, Union, numpy_scalar
from typeinfer.types.model import Encoded


class Record:
    """One datum for each of its type's fields. It exists only while compiling."""

    __slots__ = ("fields", "type")

    def __init__(self, type: Type, fields: Sequence[Any] = ()) -> None:
        self.type, self.fields = type, tuple(fields)

    def words(self) -> list[Word]:
        """The words of all its fields, in order."""
        return [word for field in self.fields for word in words_of(field)]


Datum: TypeAlias = Word | Record
"""Any value of an expansion."""


def words_of(datum: Datum) -> list[Word]:
    """The words that a datum is held in."""
    return [datum] if isinstance(datum, Word) else datum.words()


def owners_of(datum: Datum) -> list[Word]:
    """Those of a datum's words that keep something alive."""
    if isinstance(datum, Word):
        return [datum] if datum.type is OWNER else []
    return [word for word in datum.words() if word.type is OWNER]


def word_types(kind: Type) -> list[Scalar]:
    """The type of each word that a value is held in."""
    if isinstance(kind, Scalar) and not kind.fields:
        return [kind]
    return [scalar for field in kind.fields for scalar in word_types(field)]


def holds_owner(kind: Type) -> bool:
    """Whether a value of this type refers to an array or a Python object."""
    return OWNER in word_types(kind)


def assemble(kind: Type, words: Iterator[Word]) -> Datum:
    """The datum of this type that the next words make up."""
    if isinstance(kind, Scalar) and not kind.fields:
        return next(words)
    fields = [assemble(field, words) for field in kind.fields]
    return ArrayValue(kind, fields) if isinstance(kind, Array) else Record(kind, fields)


def select(condition: Word, if_true: Datum, if_false: Datum) -> Datum:
    """One of two data of one type."""
    pairs = zip(words_of(if_true), words_of(if_false), strict=True)
    return assemble(if_true.type, (a if a is b else condition.select(a, b) for a, b in pairs))


WRITABLE = 1
WHOLE = 2
"""The flag of an array that is the very object that its owner holds, and not a view of it."""
OF_MEMMAP = 4
"""The flag of an array whose owner holds a `memmap`."""


def numbers_of(kind: Type, value: Any) -> list[float]:
    """What each word of a Python value holds. An owner is left null."""
    if isinstance(kind, Compound):
        pairs = zip(kind.items, kind.take_apart(value), strict=True)
        return [number for pair in pairs for number in numbers_of(*pair)]
    if isinstance(kind, Array):
        flags = WRITABLE if value.flags.writeable else 0
        return [0, value.ctypes.data, flags, *value.shape, *value.strides]
    if isinstance(kind, Union):
        tag = kind.tag_of(value)
        if kind.shared:
            return [tag, *numbers_of(kind.shared, kind.shared.coerce(value))]
        members = [list[float]([0] * len(word_types(each))) for each in kind.members]
        members[tag] = numbers_of(kind.members[tag], value)
        return [tag, *(number for each in members for number in each)]
    if not isinstance(kind, Scalar):
        return [0] * len(word_types(kind))
    if isinstance(kind, Encoded):
        return [kind.code_of(value)]
    number = value.item() if hasattr(value, "item") else value
    return [number.real, number.imag] if kind.kind == "c" else [number]


class ArrayValue(Record):
    """An array in registers: an owner, the data's address, flags, the shape and the strides."""

    __slots__ = ()
    type: Array

    def words(self) -> list[Word]:
        return list(self.fields)

    @classmethod
    def of(
        cls,
        type: Array,
        owner: Word,
        data: Word,
        flags: Word,
        shape: Sequence[Word],
        strides: Sequence[Word],
    ) -> ArrayValue:
        """The array with these parts."""
        return cls(type, (owner, data, flags, *shape, *strides))

    def view(
        self, type: Array, data: Word, shape: Sequence[Word], strides: Sequence[Word]
    ) -> ArrayValue:
        """Other items of the same memory. It shares the owner, so it costs nothing."""
        return ArrayValue.of(type, self.owner, data, self.flags & ~WHOLE, shape, strides)

    @property
    def machine(self) -> Emitter:
        """The machine that its words belong to."""
        return self.data.machine

    @property
    def owner(self) -> Word:
        """What keeps its memory alive."""
        return cast(Word, self.fields[0])

    @property
    def data(self) -> Word:
        """The address of its first item."""
        return cast(Word, self.fields[1])

    @property
    def flags(self) -> Word:
        """The bits `WRITABLE`, `WHOLE` and `OF_MEMMAP`."""
        return cast(Word, self.fields[2])

    @property
    def shape(self) -> tuple[Word, ...]:
        """The length of each axis."""
        return self.fields[3 : 3 + self.type.ndim]

    @property
    def strides(self) -> tuple[Word, ...]:
        """The bytes between neighbours along each axis. One that the type fixes is a constant."""
        strides = list(self.fields[3 + self.type.ndim :])
        if (axis := self.type.unit_axis) is not None:
            strides[axis] = self.machine.constant(INT, self.type.item.size)
        return tuple(strides)

    @property
    def size(self) -> Word:
        """The number of items."""
        size = self.machine.constant(INT, 1)
        for length in self.shape:
            size *= length
        return size

    def address(self, indices: Sequence[Word]) -> Word:
        """The address of the item at these indices."""
        address = self.data
        for index, stride in zip(indices, self.strides, strict=True):
            address = self.machine.offset(address, index, stride)
        return address

    def load(self, indices: Sequence[Number]) -> Datum:
        """The item at these indices, which must be in bounds and not negative."""
        item, steps = self.type.item, self._steps(indices)
        parts = []
        for part, address in self._parts():
            if self.type.swapped:
                raw = self.machine.load(numpy_scalar("u", part.bits), address, steps)
                parts.append(raw.intrinsic("bswap").reinterpret(part))
            else:
                parts.append(self.machine.load(part, address, steps))
        return assemble(item, iter(parts))

    def store(self, indices: Sequence[Number], item: Datum | float) -> None:
        """Replace the item at these indices, which must be in bounds and not negative."""
        steps = self._steps(indices)
        if not isinstance(item, (Word, Record)):
            item = self.machine.constant(self.type.item, item)
        for word, (part, address) in zip(words_of(item), self._parts(), strict=True):
            if self.type.swapped:
                word = word.reinterpret(numpy_scalar("u", part.bits)).intrinsic("bswap")
            self.machine.store(word, address, steps)

    def _steps(self, indices: Sequence[Number]) -> list[tuple[Word, Word]]:
        if len(indices) != self.type.ndim:
            raise TypeError(f"an item of {self.type} takes one index for each of its axes")
        return [(step.like(at), step) for at, step in zip(indices, self.strides, strict=True)]

    def _parts(self) -> list[tuple[Scalar, Word]]:
        """The words of an item, each with where it is in the first item."""
        if not self.type.item.fields:
            return [(self.type.item, self.data)]
        parts = enumerate(word_types(self.type.item))
        return [(part, self.machine.offset(self.data, i * part.size)) for i, part in parts]
