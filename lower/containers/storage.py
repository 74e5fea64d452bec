"""The memory of an unboxed container: a counted header, and a buffer of packed items.

The buffer has room at both ends, so that it serves a deque as well as a list. A short one is part
of the header's block. Each owner in an item holds one reference.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hoopl._frozen import frozen
from lower.boundary import capi
from lower.boundary.boxing import SelfBoxing
from lower.boundary.calling import Caller
from lower.boundary.capi import field, set_field
from lower.memory import owners
from typeinfer.machine import Datum, Machine, Word, routine
from typeinfer.machine.primitives import Primitive, Region
from typeinfer.machine.records import assemble, owners_of, word_types, words_of
from typeinfer.machine.words import Number
from typeinfer.types import ADDRESS, FLOAT, INT, OWNER, Scalar, Type

LENGTH, DATA, END, BUFFER, STRIDE, OWNERS, VERSION, LIVE, INDEX, MASK, INLINE = range(
    owners.HEADER_SIZE, owners.HEADER_SIZE + 88, 8
)
"""`LENGTH` items start at `DATA`, between `BUFFER` and `END`, and each starts with `OWNERS` owners.
`VERSION` counts a deque's changes, and the next three are a hash table's (see `hashing`)."""
MAXLEN = LIVE
"""A deque's. It is -1 for one that has none."""
_INLINE_BYTES = 48
_LEAST_GROWTH = 8
_MOST_BYTES = 2**56


@frozen(repr=False, cache_hash=True)
class Stored(SelfBoxing):
    """The type of a container in native storage."""

    items: tuple[Type, ...]
    """The type of its items, or those of its keys and values."""


def _load(m: Machine, kind: Scalar, address: Word, offset: int, region: Region | None) -> Word:
    region = region or (Region.OWNERS if kind is OWNER else Region.NUMBERS)
    return m.compute(Primitive.LOAD, kind, m.offset(address, offset), detail=region)


def _store(m: Machine, word: Word, address: Word, offset: int, region: Region | None) -> None:
    region = region or (Region.OWNERS if word.type is OWNER else Region.NUMBERS)
    m.emit(Primitive.STORE, (), (word, m.offset(address, offset)), region)


class Packing:
    """Where each word of an item lies. Owners come first, and wider words before narrower."""

    def __init__(self, kind: Type) -> None:
        self.kind, self._words = kind, word_types(kind)
        self.offsets, size = [0] * len(self._words), 0
        for at, word in sorted(enumerate(self._words), key=lambda p: (p[1] != OWNER, -p[1].size)):
            self.offsets[at], size = size, size + word.size
        self.stride = max(1, size + -size % max((word.size for word in self._words), default=1))
        self.owners = self._words.count(OWNER)

    def load(self, m: Machine, address: Word) -> Datum:
        """The item at an address. Its owners are not counted."""
        places = zip(self._words, self.offsets, strict=True)
        return assemble(self.kind, (_load(m, word, address, at, None) for word, at in places))

    def store(self, m: Machine, address: Word, datum: Datum, first_word: int = 0) -> None:
        """Write an item, or the part of one that starts with a later word. No count changes."""
        for word, offset in zip(words_of(datum), self.offsets[first_word:], strict=False):
            _store(m, word, address, offset, None)


class Buffer:
    """The header of an unboxed container, while an expansion is built."""

    def __init__(self, m: Machine, owner: Word, item: Type) -> None:
        self.m, self.owner, self.packing = m, owner, Packing(item)

    @classmethod
    def allocated(cls, m: Machine, item: Type) -> "Buffer":
        """A new one, with no items."""
        packing = Packing(item)
        owner = m.call(allocate, packing.stride, packing.owners)
        m.fail_if(owner.equals(0), MemoryError, "out of memory")
        return cls(m, owner, item)

    def number(self, offset: int) -> Word:
        """An integer field of the header."""
        return _load(self.m, INT, self.owner, offset, Region.HEADER)

    def pointer(self, offset: int) -> Word:
        """A field of the header that is an address."""
        return _load(self.m, ADDRESS, self.owner, offset, Region.HEADER)

    def set_number(self, offset: int, value: Number) -> None:
        """Replace a field of the header."""
        _store(self.m, self.m.constant(INT, 0).like(value), self.owner, offset, Region.HEADER)

    @property
    def length(self) -> Word:
        """How many items there are now."""
        return self.number(LENGTH)

    def address(self, position: Number) -> Word:
        """Where an item is, until the buffer next grows."""
        return self.m.offset(self.pointer(DATA), position, self.packing.stride)

    def load(self, position: Number) -> Datum:
        """An item, whose owners last only until something is next discarded."""
        return self.packing.load(self.m, self.address(position))

    def store(self, position: Number, item: Datum) -> None:
        """Write an item. No count changes."""
        self.packing.store(self.m, self.address(position), item)

    def shared(self, item: Datum) -> Datum:
        """What `load` gave, as a value that the program may keep."""
        return _with_owners(item, lambda word: self.m.call(owners.share_item, word, self.owner))

    def reserve(self, *, front: Number = 0, back: Number = 0) -> None:
        """Make room for so many more items at each end, or raise `MemoryError`."""
        failed = self.m.call(reserve, self.owner, front, back).equals(0)
        self.m.fail_if(failed, MemoryError, "out of memory")

    def grow(self) -> Word:
        """Add an unset item at the back, and give its position."""
        m, position = self.m, self.length
        is_full = self.address(position.plus(1)) > self.pointer(END)
        with m.when(is_full, rarely=True):
            self.reserve(back=1)
        self.set_number(LENGTH, position.plus(1))
        return position

    def move(self, target: Number, source: Number, count: Word) -> None:
        """Copy some items to positions that may overlap theirs. No count changes."""
        self.m.call(capi.memmove, self.address(target), self.address(source), self._bytes(count))

    def copy_in(self, source: "Buffer", first: Number, count: Word) -> None:
        """Append some items of a buffer of the same type, which may be this one."""
        m, length = self.m, self.length
        self.reserve(back=count)
        m.call(capi.memmove, self.address(length), source.address(first), self._bytes(count))
        if self.packing.owners:
            with m.count(length + count, length, small=True) as position:
                retain(m, self.load(position))
        self.set_number(LENGTH, length + count)
        m.spend(count)

    def discard_each(self, first: Number, stop: Word) -> None:
        """Give up the references of some items."""
        if self.packing.owners:
            with self.m.count(stop, first, small=True) as position:
                discard(self.m, self.load(position))

    @contextmanager
    def positions(self, first: Number = 0) -> Iterator[Word]:
        """Repeat the body for each position, up to the length that there is at the start."""
        with self.m.count(length := self.length, first) as position:
            yield position
        if isinstance(self.m, Caller):  # an entry that boxes its result cannot poll
            self.m.spend(length)

    def reverse(self, count: Word) -> None:
        """Reverse the first so many items."""
        with self.m.count(count >> 1, small=True) as low:
            a, b = self.load(low), self.load(high := count - 1 - low)
            self.store(low, b)
            self.store(high, a)
        self.m.spend(count)

    def first_where(self, holds: Callable[[Word], Word], stop: Word | None = None) -> Word:
        """The first position that passes a test, or else `stop`, which is the length at most."""
        m, length = self.m, self.length if stop is None else stop
        at = m.cell(length.like(0))
        with m.while_(lambda: m.both(at.get() < length, lambda: ~holds(at.get())), small=True):
            at.set(at.get().plus(1))
        m.spend(at.get())
        return at.get()

    def _bytes(self, count: Word) -> Word:
        return count * self.packing.stride


def _with_owners(item: Datum, change: Callable[[Word], Word]) -> Datum:
    words = [change(word) if word.type is OWNER else word for word in words_of(item)]
    return assemble(item.type, iter(words))


def retain(m: Machine, item: Datum) -> None:
    """Count the references of an item that is being stored."""
    for owner in owners_of(item):
        m.call(owners.retain, owner)


def discard(m: Machine, item: Datum) -> None:
    """Give up the references of an item that has left its container."""
    for owner in owners_of(item):
        m.call(owners.discard_item, owner)


def taken(m: Machine, item: Datum) -> Datum:
    """An item that has left its container, as a value that takes over its references."""
    return _with_owners(item, lambda word: m.call(owners.take_item, word))


def release_items(m: Machine, header: Word) -> None:
    """Give up the references of all the items, whatever their type."""
    count, stride = field(m, INT, header, OWNERS), field(m, INT, header, STRIDE)
    with m.count(count.equals(0).select(0, field(m, INT, header, LENGTH)), small=True) as position:
        item = m.offset(field(m, ADDRESS, header, DATA), position, stride)
        m.call(owners.release_all, item, count)


def free_outside(m: Machine, header: Word, offset: int) -> None:
    """Free the block that a field points to, unless that is within the header's own."""
    block = field(m, ADDRESS, header, offset)
    with m.when(~_is_within(block, header)):
        m.call(capi.PyMem_RawFree, block)


def _is_within(address: Word, header: Word) -> Word:
    return (address.cast(INT) - header.cast(INT)).unsigned() <= INLINE


def forget_index(m: Machine, header: Word) -> None:
    """Give a hash table an index of one empty slot, which is its mask of zero."""
    set_field(m, header, INDEX, m.offset(header, MASK))
    for offset in (LENGTH, LIVE, MASK):
        set_field(m, header, offset, m.constant(INT, 0))


@routine(OWNER, hot=True)
def _destroy(m: Machine, header: Word) -> None:
    release_items(m, header)
    with m.when((boxed := field(m, ADDRESS, header, owners.OBJECT)).differs(0)):
        m.call(capi.Py_DecRef, boxed)  # only an entry sets it, and holds the GIL
    free_outside(m, header, INDEX)
    free_outside(m, header, BUFFER)
    m.call(capi.PyMem_RawFree, header)


@routine(INT, INT, result=OWNER, hot=True)
def allocate(m: Machine, stride: Word, owner_count: Word) -> Word:
    header: Word = m.call(capi.PyMem_RawMalloc, INLINE + _INLINE_BYTES)
    with m.when(header.differs(0)):
        owners.fill_destructible(m, header, _destroy)
        forget_index(m, header)
        start = m.offset(header, INLINE)
        places = {DATA: start, BUFFER: start, END: m.offset(start, _INLINE_BYTES)}
        numbers = {STRIDE: stride, OWNERS: owner_count, VERSION: stride.like(0)}
        for offset, word in (places | numbers).items():
            set_field(m, header, offset, word)
    return header.cast(OWNER)


@routine(OWNER, INT, INT, result=INT, hot=True)
def reserve(m: Machine, header: Word, front: Word, back: Word) -> Word:
    """Make room for so many more items at each end. Gives 0 if there is no memory."""
    length, stride = field(m, INT, header, LENGTH), field(m, INT, header, STRIDE)
    buffer, data, end = (field(m, ADDRESS, header, each) for each in (BUFFER, DATA, END))

    def grow() -> Word:
        slack = length.at_least(_LEAST_GROWTH)
        before = front.equals(0).select(0, front.at_least(slack)) * stride
        size = before + (length + back.at_least(slack)) * stride
        stays = before.equals(0) & data.equals(buffer) & ~_is_within(buffer, header)
        block: Word = m.call(capi.PyMem_RawRealloc, stays.select(buffer, 0), size)
        with m.when(block.differs(0)):
            with m.when(~stays):
                m.call(capi.memmove, m.offset(block, before), data, length * stride)
                free_outside(m, header, BUFFER)
            for offset, distance in ((BUFFER, 0), (DATA, before), (END, size)):
                set_field(m, header, offset, m.offset(block, distance))
        return block.differs(0)

    def make_room() -> Word:
        fits = buffer <= m.offset(data, -front, stride)
        fits &= m.offset(data, length + back, stride) <= end
        return m.choose(fits, lambda: fits, grow)

    is_possible = (front + back).unsigned().cast(FLOAT) * stride.cast(FLOAT) < _MOST_BYTES
    return m.both(is_possible, make_room).cast(INT)
