"""The type of an unboxed container, and what expansions can do with one."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, ItemsView, KeysView, ValuesView
from typing import Literal, TypeAlias

from hoopl._frozen import frozen
from lower.boundary import capi
from lower.boundary.boxing import box
from lower.boundary.capi import field, new_reference, set_field
from lower.containers.hashing import HashTable, entry_type
from lower.containers.storage import DATA, LENGTH, MAXLEN, VERSION, Buffer, Stored, discard, retain
from lower.memory import owners
from typeinfer.machine import Datum, Machine, NativeFunction, Record, Word
from typeinfer.machine.words import Number
from typeinfer.types import ADDRESS, INT, INT32, NONE, Object, Tuple, Type

SEQUENCES, MAPPINGS = (list, deque, tuple), (dict, defaultdict, Counter)
VIEWS = KeysView, ValuesView, ItemsView
CLASSES = *SEQUENCES, *MAPPINGS, set

Boxing: TypeAlias = Literal["once", "copy", "items"]
"""How a container becomes an object: one for all its aliases, a copy, or a list of its items."""
Visit: TypeAlias = Callable[[Datum], None]

_new_list = NativeFunction("PyList_New", (INT,), ADDRESS)
_set_item = NativeFunction("PyDict_SetItem", (ADDRESS,) * 3, INT32)


@frozen(repr=False, cache_hash=True)
class Unboxed(Stored):
    """The type of an unboxed container, with all that its operations need to know."""

    factory: type | None = None
    """A `defaultdict`'s."""
    view: type | None = None
    """For a view of a dict, which is held as the dict is: one of `VIEWS`."""
    boxing: Boxing = "copy"

    @property
    def family(self) -> Hashable:
        return Object(self.python_class)

    def at(self, m: Machine, owner: Word) -> "Items | Entries":
        """The container of this type that an owner holds."""
        return (Items if self.python_class in SEQUENCES else Entries)(m, owner, self)

    def new(self, m: Machine) -> "Items | Entries":
        """An empty container of this type."""
        item = self.items[0] if self.python_class in SEQUENCES else entry_type(*self._entry)
        made = self.at(m, Buffer.allocated(m, item).owner)
        if self.python_class is deque:
            made.set_number(MAXLEN, -1)
        return made

    @property
    def _entry(self) -> tuple[Type, Type]:
        return self.items[0], (*self.items, NONE)[1]

    def box(self, m: Machine, datum: Record) -> Word:
        [owner] = datum.fields
        if self.boxing != "once":
            return _boxed(self.at(m, owner))
        with m.when(field(m, ADDRESS, owner, owners.OBJECT).equals(0)):
            set_field(m, owner, owners.OBJECT, _boxed(self.at(m, owner)))
        return new_reference(m, field(m, ADDRESS, owner, owners.OBJECT))

    def __str__(self) -> str:
        return f"{self.python_class.__name__}[{', '.join(map(str, self.items))}]"


class Items(Buffer):
    """An unboxed list or deque."""

    def __init__(self, m: Machine, owner: Word, kind: Unboxed) -> None:
        super().__init__(m, owner, kind.items[0])
        self.kind = kind

    @property
    def size(self) -> Word:
        """What `len` gives."""
        return self.length

    def each(self, visit: Visit) -> None:
        """Visit the items that there are now. More may be appended meanwhile."""
        with self.positions() as position:
            visit(self.load(position))

    def first(self) -> Datum:
        """The first item. There must be one."""
        return self.load(0)

    def search(self, is_wanted: Callable[[Datum], Word]) -> Word:
        """The position of the first item that passes a test, or else the length."""
        return self.first_where(lambda position: is_wanted(self.load(position)))

    def note_change(self) -> None:
        """Have the loops over a deque raise."""
        if self.kind.python_class is deque:
            self.set_number(VERSION, self.number(VERSION) + 1)

    def append(self, item: Datum) -> None:
        """Add an item at the back."""
        self.store(self.grow(), item)
        retain(self.m, item)
        self.note_change()
        self.trim(at_front=True)

    def trim(self, *, at_front: bool) -> None:
        """Drop the item at one end, if a deque has grown past its `maxlen`."""
        if self.kind.python_class is not deque:
            return
        last = self.length - 1
        with self.m.when(last.unsigned() >= self.number(MAXLEN).unsigned()):
            item = self.load(0 if at_front else last)
            self.shift_front(int(at_front))
            self.set_number(LENGTH, last)
            discard(self.m, item)

    def shift_front(self, count: Number) -> None:
        """Forget so many items at the front, or take that much room there if it is negative."""
        self.set_number(DATA, self.address(count))
        self.set_number(LENGTH, self.length - count)

    def close_gap(self, first: Word, count: Word) -> None:
        """Forget some items, by moving those on the shorter side of them."""
        m, after = self.m, self.length - first - count
        is_nearer_front = first < after
        with m.when(is_nearer_front):
            self.move(count, 0, first)
            self.shift_front(count)
        with m.when(~is_nearer_front):
            self.move(first, first + count, after)
            self.set_number(LENGTH, first + after)
        m.spend(first.at_most(after))
        self.note_change()

    def open_gap(self, first: Word, count: Word) -> None:
        """Put so many unset items before a position."""
        self.reserve(back=count)
        self.move(first + count, first, after := self.length - first)
        self.set_number(LENGTH, self.length + count)
        self.m.spend(after)
        self.note_change()


class Entries(HashTable):
    """An unboxed dict, a view of one, or a set."""

    def __init__(self, m: Machine, owner: Word, kind: Unboxed) -> None:
        super().__init__(m, owner, *kind._entry)
        self.kind = kind

    def shown(self, key: Datum, value: Datum) -> Datum:
        """What a loop gives for an entry."""
        if self.kind.view is ItemsView:
            return Record(Tuple((key.type, value.type)), (key, value))
        return value if self.kind.view is ValuesView else key

    def first(self) -> Datum:
        """What a loop would give first. There must be an entry."""
        return self.shown(*self.entry(self.first_where(lambda at: ~self.is_removed(at)))[:2])

    def each(self, visit: Visit) -> None:
        """Visit what a loop would give."""
        with self.entries() as (key, value):
            visit(self.shown(key, value))


def _boxed(container: Items | Entries) -> Word:
    """A new reference to an object with the same contents, or null."""
    m, kind = container.m, container.kind
    if isinstance(container, Entries) and kind.boxing != "items":
        return _boxed_table(container)
    made = _boxed_list(container)
    if kind.python_class is list or kind.boxing == "items":
        return made
    arguments = [made]
    if kind.python_class is deque:
        limit = container.number(MAXLEN)
        arguments += [m.choose(limit < 0, lambda: box(m, Record(NONE)), lambda: box(m, limit))]
    maker, layout = m.address_of(kind.python_class), capi.c_string(m, f"({'N' * len(arguments)})")
    wrapped: Word = m.call(capi.PyObject_CallFunction, maker, layout, *arguments)
    return wrapped


def _boxed_list(container: Items | Entries) -> Word:
    m = container.m
    made, filled = m.cell(m.call(_new_list, container.size)), m.cell(m.constant(INT, 0))

    def put(item: Datum) -> None:
        with m.when(made.get().differs(0)):
            boxed = box(m, item)
            slots = field(m, ADDRESS, made.get(), capi.LIST_ITEMS)
            m.store(boxed, m.offset(slots, filled.get(), 8))
            filled.set(filled.get() + 1)
            with m.when(boxed.equals(0), rarely=True):
                m.call(capi.Py_DecRef, made.get())
                made.set(boxed)

    container.each(put)
    result: Word = made.get()
    return result


def _boxed_table(table: Entries) -> Word:
    m, kind = table.m, table.kind
    arguments = [m.address_of(kind.factory)] if kind.factory else []
    maker, layout = m.address_of(kind.python_class), capi.c_string(m, "O" * len(arguments))
    made = m.cell(m.call(capi.PyObject_CallFunction, maker, layout, *arguments))
    with table.entries() as entry, m.when(made.get().differs(0)):
        boxes = [box(m, part) for part in entry[: len(kind.items)]]
        put = capi.PySet_Add if kind.python_class is set else _set_item
        are_made = boxes[0].differs(0) & boxes[-1].differs(0)
        is_put = m.both(are_made, lambda: m.call(put, made.get(), *boxes).equals(0))
        for each in boxes:
            m.call(capi.Py_DecRef, each)
        with m.when(~is_put, rarely=True):
            m.call(capi.Py_DecRef, made.get())
            made.set(made.get().like(0))
    result: Word = made.get()
    return result
