"""The address of an instance's attribute, in the layout that `runtime/fields.py` has found."""

from functools import partial
from typing import NamedTuple

from hoopl._reads import read
from lower.boundary.capi import field
from lower.runtime import fields
from typeinfer.machine import Machine, Word
from typeinfer.types import ADDRESS, BOOL, INT, UINT8


class Place(NamedTuple):
    """Where an instance has an attribute, if it `exists`."""

    exists: Word
    base: Word
    offset: int
    is_slot: bool = False

    def content(self, m: Machine) -> Word:
        """The address of the attribute's value, or null."""
        load = partial(field, m, ADDRESS, self.base, self.offset)
        return m.choose(self.exists, load, lambda: self.base.like(0))


def place_of(m: Machine, pointer: Word, owner: type, name: str) -> Place:
    """Where an instance of exactly this class has an attribute."""
    found = [place for each, *place in read(fields.places_of_fields, owner) if each == name]
    if not found:
        return Place(m.constant(BOOL, False), pointer, 0)
    [(is_slot, offset)] = found
    if is_slot:
        return Place(m.constant(BOOL, True), pointer, offset, is_slot=True)
    word = field(m, ADDRESS, pointer, fields.POINTER)
    if fields.VALUES_ARE_INLINE:
        values = m.offset(pointer, owner.__basicsize__)
        is_valid = field(m, UINT8, values, fields.IS_VALID).differs(0)
        return Place(is_valid & word.equals(0), values, fields.FIRST_INLINE + offset)
    exists = (word.cast(INT) & 1).differs(0) if fields.TAG else word.differs(0)
    return Place(exists, m.offset(word, fields.TAG), offset)
