"""Reading the characters of a string, and the string of one character.

Such a string is borrowed from a table that lasts as long as the process, so a loop over text
allocates nothing and counts no references. The table is filled a page at a time.
"""

from typing import Any

from lower.boundary import capi
from lower.boundary.calling import Caller
from lower.boundary.capi import field, set_field
from lower.boundary.text.calling import pointer_of
from lower.memory import owners
from lower.runtime.calls import CHARACTER_PAGES, PAGE
from typeinfer.machine import Cell, Machine, NativeFunction, Record, Word, routine
from typeinfer.types import ADDRESS, INT, INT32, STR, UINT8, Static

_read = NativeFunction("PyUnicode_ReadChar", (ADDRESS, INT), INT32)
from_ordinal = NativeFunction("PyUnicode_FromOrdinal", (INT32,), ADDRESS)


class Text:
    """A string in native code. What is known of a constant one costs no loads."""

    def __init__(self, m: Machine, pointer: Word, value: str | None = None) -> None:
        self.m, self.pointer, self.value = m, pointer, value
        self.length = (
            field(m, INT, pointer, capi.LENGTHS[str])
            if value is None
            else m.constant(INT, len(value))
        )

    @classmethod
    def of(cls, m: Caller, datum: Any) -> "Text":
        """The string that an operand is."""
        return cls(
            m, pointer_of(m, datum), datum.type.value if type(datum.type) is Static else None
        )

    @property
    def is_ascii(self) -> Word:
        """Whether its characters are single bytes that follow its header."""
        state = field(self.m, INT32, self.pointer, capi.TEXT_STATE)
        return (state & capi.COMPACT_ASCII).equals(capi.COMPACT_ASCII)

    def byte(self, position: Word | int) -> Word:
        """A character of an ASCII string."""
        m = self.m
        return m.load(UINT8, m.offset(m.offset(self.pointer, capi.ASCII), position)).cast(INT)

    def code(self, position: Word | int = 0) -> Word:
        """The code point at a position, which must be in bounds."""
        m = self.m
        if self.value and isinstance(position, int):
            return m.constant(INT, ord(self.value[position]))
        state = field(m, INT32, self.pointer, capi.TEXT_STATE)
        is_narrow = (state & capi.TEXT_FORM).equals(capi.COMPACT_BYTES)
        start = self.is_ascii.select(m.constant(INT, capi.ASCII), capi.LATIN)
        code: Word = m.choose(
            is_narrow,
            lambda: m.load(UINT8, m.offset(self.pointer, start + position)).cast(INT),
            lambda: m.call(_read, self.pointer, position).cast(INT),
        )
        return code

    def hash(self) -> Word:
        """Its hash, which it keeps once that has been worked out."""
        m, kept = self.m, field(self.m, INT, self.pointer, capi.TEXT_HASH)
        return m.choose(
            kept.equals(-1), lambda: m.call(capi.PyObject_Hash, self.pointer), lambda: kept
        )

    def order(self, other: "Text") -> Word:
        """Negative, zero or positive, as this is before, equal to or after the other."""
        m = self.m
        order: Word = m.choose(
            self.length.equals(1) & other.length.equals(1),
            lambda: self.code() - other.code(),
            lambda: m.call(capi.PyUnicode_Compare, self.pointer, other.pointer).cast(INT),
        )
        return order

    def equals(self, other: "Text") -> Word:
        """Whether the two are equal."""
        m, is_same = self.m, self.pointer.equals(other.pointer)
        is_open = ~is_same & self.length.equals(other.length)
        return m.choose(is_open, lambda: self.order(other).equals(0), lambda: is_same)


def character(m: Caller, code: Word) -> Record:
    """The string of a valid code point."""
    pages = field(m, ADDRESS, m.address_of(CHARACTER_PAGES), object.__basicsize__)
    slot = m.offset(field(m, ADDRESS, pages, capi.LIST_ITEMS), code >> 8, 8)
    with m.when(m.load(ADDRESS, slot).equals(m.address_of(None)), rarely=True):
        m.propagate_if(m.call(_fill_page, slot, code & -PAGE).equals(0))
    items = m.offset(m.load(ADDRESS, slot), capi.TUPLE_ITEMS)
    return Record(STR, [owners.borrow(m, m.load(ADDRESS, m.offset(items, code & PAGE - 1, 8)))])


@routine(ADDRESS, INT, result=INT)
def _fill_page(m: Machine, slot: Word, first: Word) -> Word:
    """Put a tuple of strings in place of None. Gives 0 if there was no memory."""
    page = m.call(capi.PyTuple_New, PAGE)
    is_whole: Cell[Word] = m.cell(page.differs(0))
    with m.count(is_whole.get().select(first.like(PAGE), 0), small=True) as position:
        made = m.call(from_ordinal, (first + position).cast(INT32))
        set_field(m, m.offset(page, position, 8), capi.TUPLE_ITEMS, made)
        is_whole.set(is_whole.get() & made.differs(0))
    with m.when(is_whole.get()):
        m.store(page, slot)
    with m.when(~is_whole.get()):
        m.call(capi.Py_DecRef, page)
    return is_whole.get().cast(INT)
