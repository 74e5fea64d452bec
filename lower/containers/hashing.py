"""The hash table of dicts and sets: entries in the order of insertion, and an index into them.

An entry is a key, a value and the key's hash. One that was removed stays in the buffer with a hash
of zero and null owners, until the index is next rebuilt. `LIVE` counts the others.

The index has `MASK + 1` slots and is at most half full. A slot is zero, or has an entry's hash in
its high half and its position in the low. Probing is linear, and a removal moves later slots back,
so the index needs no tombstones.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from lower.containers import storage
from lower.containers.keys import are_equal, hash_of, key_of
from lower.containers.storage import DATA, INDEX, LENGTH, LIVE, MASK, STRIDE, Buffer
from typeinfer.machine import Datum, Machine, Record, Word, routine
from typeinfer.machine.records import assemble, word_types
from typeinfer.types import ADDRESS, INT, OWNER, Tuple, Type, numpy_scalar

_HASH = numpy_scalar("u", 32)
_LOW_HALF = 2**32 - 1
_LEAST_SLOTS, _MOST_SLOTS = 16, 2**31


def entry_type(key: Type, value: Type) -> Tuple:
    """The type of the items in a table's buffer."""
    return Tuple((key, value, _HASH))


class Lookup(NamedTuple):
    """Where the search for a key ended."""

    hash: Word
    slot: Word
    position: Word
    """Of the key's entry, or -1."""

    @property
    def is_found(self) -> Word:
        """Whether the table has the key."""
        return self.position >= 0


def _slot_at(m: Machine, header: Word, slot: Word) -> Word:
    return m.offset(field(m, ADDRESS, header, INDEX), slot, 8)


def _hash_in(contents: Word) -> Word:
    return (contents.unsigned() >> 32).cast(INT)


class HashTable(Buffer):
    """A table, while an expansion is built. The keys and values that it gives are not counted."""

    def __init__(self, m: Machine, owner: Word, key: Type, value: Type) -> None:
        self._entry = entry_type(key, value)
        super().__init__(m, owner, self._entry)

    @property
    def size(self) -> Word:
        """What `len` gives."""
        return self.number(LIVE)

    def entry(self, position: Word) -> tuple[Datum, Datum, Word]:
        """The key, the value and the hash at a position."""
        entry = self.load(position)
        assert isinstance(entry, Record)
        key, value, hashed = entry.fields
        return key, value, hashed

    def is_removed(self, position: Word) -> Word:
        """Whether the entry at a position is no longer part of the table."""
        return self.entry(position)[2].equals(0)

    @contextmanager
    def entries(self) -> Iterator[tuple[Datum, Datum]]:
        """Repeat the body for each key and value. It may remove entries."""
        m = self.m
        with self.positions() as position:
            is_there = m.both(position < self.length, lambda: ~self.is_removed(position))
            with m.when(is_there):
                yield self.entry(position)[:2]

    def all_pass(self, test: Callable[[Datum, Datum], Word]) -> Word:
        """Whether every key and value pass a test. It stops at the first that do not."""

        def fails(position: Word) -> Word:
            key, value, hashed = self.entry(position)
            return self.m.both(hashed.differs(0), lambda: ~test(key, value))

        return self.first_where(fails).equals(self.length)

    def find(self, sought: Datum) -> Lookup:
        """Search for a key, which must have the signature of the table's own."""
        m, key = self.m, key_of(self.m, sought)
        hashed, mask = hash_of(m, key), self.number(MASK)
        slot, position = m.cell(hashed & mask), m.cell(mask.like(-1))

        def goes_on() -> Word:
            contents = m.load(INT, m.offset(self.pointer(INDEX), slot.get(), 8))
            at = contents & _LOW_HALF
            is_it = m.both(
                _hash_in(contents).equals(hashed),
                lambda: are_equal(m, key, key_of(m, self.entry(at)[0])),
            )
            position.set(is_it.select(at, -1))
            return ~is_it & contents.differs(0)

        with m.while_(goes_on, small=True):
            slot.set((slot.get() + 1) & mask)
        return Lookup(hashed, slot.get(), position.get())

    def insert(self, lookup: Lookup, key: Datum, value: Datum) -> Word:
        """Add the entry that was not found, and give its position."""
        m, slot = self.m, self.m.cell(lookup.slot)
        with m.when(self.length >= self.number(MASK) >> 1, rarely=True):
            slot.set(m.call(_rebuild, self.owner, self.packing.offsets[-1], lookup.hash))
            m.fail_if(slot.get() < 0, MemoryError, "out of memory")
        position, entry = self.length, Record(self._entry, (key, value, lookup.hash.cast(_HASH)))
        self.store(position, entry)
        storage.retain(m, entry)
        m.store(lookup.hash << 32 | position, _slot_at(m, self.owner, slot.get()))
        self.set_number(LENGTH, position + 1)
        self.set_number(LIVE, self.size + 1)
        return position

    def replace(self, position: Word, value: Datum) -> None:
        """Give an entry another value."""
        key, old, _ = self.entry(position)
        storage.retain(self.m, value)
        self.packing.store(self.m, self.address(position), value, len(word_types(key.type)))
        storage.discard(self.m, old)

    def put(self, key: Datum, value: Datum) -> None:
        """Add an entry, or replace the value of the one that has this key."""
        lookup = self.find(key)
        with self.m.when(lookup.is_found):
            self.replace(lookup.position, value)
        with self.m.when(~lookup.is_found):
            self.insert(lookup, key, value)

    def remove(self, position: Word) -> tuple[Datum, Datum]:
        """Take out an entry. The caller takes over the references of its key and value."""
        m, (key, value, hashed) = self.m, self.entry(position)
        zeros = (m.constant(word, 0) for word in word_types(self._entry))
        self.store(position, assemble(self._entry, zeros))
        m.call(_unlink, self.owner, hashed.cast(INT) << 32 | position)
        return key, value

    def remove_last(self) -> tuple[Datum, Datum]:
        """Take out the last entry. The next one gets its position, as in CPython."""
        self.trim()
        removed = self.remove(last := self.length - 1)
        self.set_number(LENGTH, last)
        return removed

    def trim(self) -> None:
        """Forget the removed entries at the end."""
        m = self.m

        def ends_badly() -> Word:
            return m.both(self.length > 0, lambda: self.is_removed(self.length - 1))

        with m.while_(ends_badly, small=True):
            self.set_number(LENGTH, self.length - 1)

    def clear(self) -> None:
        """Remove every entry."""
        self.discard_each(0, self.length)
        storage.free_outside(self.m, self.owner, INDEX)
        storage.forget_index(self.m, self.owner)


def _first_slot_with(m: Machine, header: Word, hashed: Word, contents: Word) -> Word:
    mask = field(m, INT, header, MASK)
    slot = m.cell(hashed & mask)
    with m.while_(lambda: m.load(INT, _slot_at(m, header, slot.get())) != contents, small=True):
        slot.set((slot.get() + 1) & mask)
    return slot.get()


@routine(OWNER, INT, hot=True)
def _unlink(m: Machine, header: Word, contents: Word) -> None:
    """Empty a slot, and move back each later one that a search would no longer reach."""
    mask = field(m, INT, header, MASK)
    hole = m.cell(_first_slot_with(m, header, _hash_in(contents), contents))
    later = m.cell((hole.get() + 1) & mask)
    with m.while_(lambda: m.load(INT, _slot_at(m, header, later.get())).differs(0), small=True):
        moved = m.load(INT, _slot_at(m, header, later.get()))
        with m.when((later.get() - _hash_in(moved)) & mask >= (later.get() - hole.get()) & mask):
            m.store(moved, _slot_at(m, header, hole.get()))
            hole.set(later.get())
        later.set((later.get() + 1) & mask)
    m.store(mask.like(0), _slot_at(m, header, hole.get()))
    set_field(m, header, LIVE, field(m, INT, header, LIVE) - 1)


@routine(OWNER, INT, INT, result=INT, hot=True)
def _rebuild(m: Machine, header: Word, hash_offset: Word, wanted: Word) -> Word:
    """Drop the removed entries, and make room for more. Gives a free slot for a hash, or -1."""
    live, length, stride = (field(m, INT, header, each) for each in (LIVE, LENGTH, STRIDE))
    slots, free = m.cell(live.like(_LEAST_SLOTS)), m.cell(live.like(-1))
    with m.while_(lambda: slots.get() < 4 * live, small=True):
        slots.set(slots.get() * 2)
    more = ((slots.get() >> 1) - length).at_least(0)
    has_room = m.both(
        slots.get() <= _MOST_SLOTS, lambda: m.call(storage.reserve, header, 0, more).differs(0)
    )
    index = m.choose(
        has_room,
        lambda: m.call(capi.PyMem_RawCalloc, slots.get(), 8),
        lambda: m.constant(ADDRESS, 0),
    )
    with m.when(index.differs(0)):
        storage.free_outside(m, header, INDEX)
        for offset, word in ((INDEX, index), (MASK, slots.get() - 1), (LENGTH, live)):
            set_field(m, header, offset, word)
        data, kept = field(m, ADDRESS, header, DATA), m.cell(live.like(0))
        with m.count(length, small=True) as position:
            entry = m.offset(data, position, stride)
            hashed = m.load(_HASH, m.offset(entry, hash_offset)).cast(INT)
            with m.when(hashed.differs(0)):
                with m.when(kept.get().differs(position)):
                    m.call(capi.memmove, m.offset(data, kept.get(), stride), entry, stride)
                slot = _first_slot_with(m, header, hashed, live.like(0))
                m.store(hashed << 32 | kept.get(), _slot_at(m, header, slot))
                kept.set(kept.get() + 1)
        free.set(_first_slot_with(m, header, wanted, live.like(0)))
    return free.get()
