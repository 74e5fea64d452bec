"""Owners: what keeps the memory of an array, or a Python object, alive in native code.

An owner is null, or one of these addresses:

- A borrowed Python object's, plus `BORROWED`. It is not counted.
- A Python object's, plus `HELD`. It uses the object's own count, so only code that keeps the GIL
  makes one.
- A header's. Its count needs neither the GIL nor an atomic operation, since only one thread at a
  time can reach a header.
"""

import os
import sys

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from typeinfer.machine import ArrayValue, Datum, Machine, NativeFunction, Record, Word, routine
from typeinfer.machine.records import WHOLE
from typeinfer.types import ADDRESS, INT, OWNER

COUNT, OBJECT, CAPACITY, BLOCK, HEADER_SIZE = 0, 8, 16, 24, 32
"""A header holds either a reference to a Python object, or `CAPACITY` bytes that follow it.
`BLOCK` is what to free, or the routine that does so if the capacity is `_DESTRUCTIBLE`."""
_DESTRUCTIBLE = -2
_DESTRUCTOR = NativeFunction("", (ADDRESS, OWNER), None)
_PIN = HEADER_SIZE
"""After the header of an array from Python comes what `pin_array` gave. Otherwise it is null."""
BORROWED, HELD = 1, 2
SPARE = 8
ALIGNMENT = 64
REUSED_UP_TO = 64 * 1024
_HUGE, _MADV_HUGEPAGE = 4 * 2**20, 14
"""Like NumPy, ask for huge pages from this size on. Page faults are slow."""


def borrow(m: Machine, pointer: Word) -> Word:
    """An owner for an object that outlives the call."""
    return m.offset(pointer, BORROWED).cast(OWNER)


def lend(m: Machine, datum: Datum) -> Datum:
    """The value with borrowed owners, for as long as its own live. None stands in for memory."""
    if isinstance(datum, Word):
        return borrow(m, object_of(m, datum)) if datum.type is OWNER else datum
    if not isinstance(datum, ArrayValue):
        return Record(datum.type, [lend(m, each) for each in datum.fields])
    holder = m.choose(
        datum.owner.equals(0), lambda: m.constant(ADDRESS, 0), lambda: object_of(m, datum.owner)
    )
    owner = borrow(m, holder.equals(0).select(m.address_of(None), holder))
    flags = holder.equals(0).select(datum.flags & ~WHOLE, datum.flags)
    return ArrayValue(datum.type, (owner, datum.data, flags, *datum.fields[3:]))


def share(m: Machine, pointer: Word) -> Word:
    """An owner that holds a reference to the object."""
    owner: Word = m.call(share_pinned, pointer, array_class(m))
    return owner


def array_class(m: Machine) -> Word:
    """The address of `ndarray`, or null if there can be no arrays."""
    numpy = sys.modules.get("numpy")
    return m.address_of(numpy.ndarray) if numpy else m.constant(ADDRESS, 0)


@routine(ADDRESS, ADDRESS, result=ADDRESS)
def pin_array(m: Machine, pointer: Word, ndarray: Word) -> Word:
    """A weak reference to the last array in a chain of bases, or null if there is no array.

    That one owns the data, and NumPy refuses to resize an array that has a weak reference.
    """
    last, base = m.cell(pointer.like(0)), m.cell(pointer)

    def is_array() -> Word:
        kind = field(m, ADDRESS, base.get(), capi.TYPE)
        found: Word = m.call(capi.PyType_IsSubtype, kind, ndarray)
        return found.differs(0)

    with m.while_(lambda: m.both(base.get().differs(0), is_array), small=True):
        last.set(base.get())
        base.set(field(m, ADDRESS, base.get(), capi.ARRAY_BASE))
    return m.choose(
        last.get().equals(0), last.get, lambda: m.call(capi.PyWeakref_NewRef, last.get(), 0)
    )


def data_of(m: Machine, owner: Word) -> Word:
    """The address of the bytes that an allocated owner holds."""
    return m.offset(owner, HEADER_SIZE)


def object_of(m: Machine, owner: Word) -> Word:
    """The owner's Python object, or null if it holds memory of its own."""
    return m.choose(
        _tag(owner).differs(0), lambda: untagged(m, owner), lambda: field(m, ADDRESS, owner, OBJECT)
    )


def untagged(m: Machine, owner: Word) -> Word:
    """The Python object of an owner that has no header."""
    return m.offset(owner, -_tag(owner))


def _tag(owner: Word) -> Word:
    return owner.cast(INT) & (BORROWED | HELD)


def _is_counted(owner: Word) -> Word:
    return owner.differs(0) & _tag(owner).equals(0)


def hold(m: Machine, pointer: Word) -> Word:
    """An owner that holds a reference to the object, for code that keeps the GIL."""
    owner: Word = m.call(hold_object, pointer)
    return owner


@routine(ADDRESS, result=OWNER, hot=True)
def hold_object(m: Machine, pointer: Word) -> Word:
    """The routine of `hold`."""
    capi.increment(m, pointer)
    return m.offset(pointer, HELD).cast(OWNER)


@routine(ADDRESS, result=OWNER, hot=True)
def adopt(m: Machine, pointer: Word) -> Word:
    """An owner that takes over a reference. Being a call gives its result a slot."""
    return m.offset(pointer, HELD).cast(OWNER)


@routine(ADDRESS, OWNER, ADDRESS, result=OWNER, hot=True)
def append_text(m: Machine, slot: Word, owner: Word, more: Word) -> Word:
    """An owner of two strings joined, or null. It needs the GIL.

    `slot` is null, unless the first string's owner dies here. Its reference is then used up, so
    that CPython can grow the string in place and a loop of `text += piece` is not quadratic.
    """
    place = m.stack(8)
    m.store(pointer := untagged(m, owner), place)
    is_given = slot.differs(0) & _tag(owner).equals(HELD)
    with m.when(is_given):
        m.store(owner.like(0), slot)
    with m.when(~is_given):
        m.call(capi.Py_IncRef, pointer)
    m.call(capi.PyUnicode_Append, place, more)
    joined = m.load(ADDRESS, place)
    return m.offset(joined, joined.equals(0).select(0, HELD)).cast(OWNER)


def _fill_header(m: Machine, header: Word, block: Word, pointer: Word, capacity: Word) -> None:
    set_field(m, header, COUNT, capacity.like(1))
    set_field(m, header, OBJECT, pointer)
    set_field(m, header, CAPACITY, capacity)
    set_field(m, header, BLOCK, block)


def fill_destructible(m: Machine, header: Word, destroy: NativeFunction) -> None:
    """Start a header that a routine is to free, with all that it holds."""
    _fill_header(m, header, m.address_of(destroy), header.like(0), m.constant(INT, _DESTRUCTIBLE))


@routine(ADDRESS, ADDRESS, result=OWNER)
def share_pinned(m: Machine, pointer: Word, ndarray: Word) -> Word:
    """`share`, for a routine, which must be told the address of `ndarray`."""
    header = m.call(capi.PyMem_RawMalloc, _PIN + ADDRESS.size)
    with m.when(header.equals(0)):
        m.call(capi.PyErr_NoMemory)
    with m.when(header.differs(0)):
        _fill_header(m, header, header, capi.new_reference(m, pointer), m.constant(INT, -1))
        set_field(m, header, _PIN, m.call(pin_array, pointer, ndarray))
    owner: Word = header.cast(OWNER)
    return owner


@routine(OWNER, hot=True)
def retain(m: Machine, owner: Word) -> None:
    """Count one more reference."""
    with m.when(_tag(owner).equals(HELD)):
        capi.increment(m, m.offset(owner, -HELD))
    with m.when(_is_counted(owner)):
        set_field(m, owner, COUNT, field(m, INT, owner, COUNT) + 1)


@routine(OWNER, hot=True)
def release(m: Machine, owner: Word) -> None:
    """Count one reference less, and free what has none left."""
    with m.when(_tag(owner).equals(HELD)):
        capi.decrement(m, m.offset(owner, -HELD))
    with m.when(_is_counted(owner)):
        set_field(m, owner, COUNT, left := field(m, INT, owner, COUNT) - 1)
        with m.when(left.equals(0), rarely=True):
            m.call(_free, owner)


@routine(OWNER, hot=True)
def _free(m: Machine, owner: Word) -> None:
    is_destructible = field(m, INT, owner, CAPACITY).equals(_DESTRUCTIBLE)
    with m.when(is_destructible):
        m.call(_DESTRUCTOR, field(m, ADDRESS, owner, BLOCK), owner)
    with m.when(~is_destructible):
        pointer = field(m, ADDRESS, owner, OBJECT)
        with m.when(pointer.differs(0)), capi.holding_gil(m):
            m.call(capi.Py_DecRef, field(m, ADDRESS, owner, _PIN))
            m.call(capi.Py_DecRef, pointer)
        m.call(capi.PyMem_RawFree, field(m, ADDRESS, owner, BLOCK))


@routine(OWNER, OWNER, result=OWNER, hot=True)
def share_item(m: Machine, owner: Word, _container: Word) -> Word:
    """One more reference to an item of an unboxed container, unless `borrow_item` drops it."""
    m.call(retain, owner)
    return owner


@routine(OWNER, result=OWNER, hot=True)
def take_item(m: Machine, owner: Word) -> Word:
    """The reference that an unboxed container had. Being a call gives its result a slot."""
    return owner


@routine(OWNER, hot=True)
def discard_item(m: Machine, owner: Word) -> None:
    """`release`, of a reference that an unboxed container had. No borrowed item outlives it."""
    m.call(release, owner)


@routine(ADDRESS)
def let_go(m: Machine, pointer: Word) -> None:
    """Drop a reference that is not an object's last, and so run no code."""
    m.call(capi.Py_DecRef, pointer)


IN_LINE = hold_object, take_item
"""Routines that are called only to give their results slots. Each has no branch."""


@routine(ADDRESS, OWNER, hot=True)
def replace(m: Machine, slot: Word, owner: Word) -> None:
    """Move a reference into a slot."""
    previous = m.load(OWNER, slot)
    m.store(owner, slot)
    m.call(release, previous)


@routine(ADDRESS, INT, hot=True)
def release_all(m: Machine, slots: Word, count: Word) -> None:
    """Release the owner in each of `count` slots."""
    with m.count(count, small=True) as i:
        m.call(release, m.load(OWNER, m.offset(slots, i, 8)))


def _is_small(m: Machine, owner: Word) -> Word:
    return field(m, INT, owner, CAPACITY) <= REUSED_UP_TO


@routine(ADDRESS, hot=True)
def retire(m: Machine, slot: Word) -> None:
    """Note that the array in a slot is dead. A small block stays there for reuse."""
    owner = m.load(OWNER, slot)
    with m.when(m.both(owner.differs(0), lambda: ~_is_small(m, owner))):
        m.call(replace, slot, 0)


@routine(INT, INT, result=OWNER, hot=True)
def allocate(m: Machine, size: Word, zeroed: Word) -> Word:
    """An owner of `size` new bytes, or null if there is no memory."""
    return _new_block(m, size, zeroed.differs(0))


@routine(ADDRESS, INT, INT, result=OWNER, hot=True)
def reallocate(m: Machine, slot: Word, size: Word, zeroed: Word) -> Word:
    """Like `allocate`, into a slot, whose last block serves again if nothing else refers to it.

    A spare slot follows the slot. In `x = x + dx`, the last block is still in use as `x`, and
    the one before it is free.
    """
    spare = m.offset(slot, SPARE)

    def can_serve(owner: Word) -> Word:
        def fits() -> Word:
            is_alone = field(m, INT, owner, COUNT).equals(1)
            return is_alone & (field(m, INT, owner, CAPACITY) >= size)

        return m.both(owner.differs(0), fits)

    def reuse(owner: Word) -> Word:
        with m.when(zeroed.differs(0)):
            m.call(capi.memset, data_of(m, owner), 0, size)
        return owner

    def make() -> Word:
        owner = _new_block(m, size, zeroed.differs(0))
        m.call(replace, slot, owner)
        return owner

    def try_spare() -> Word:
        other = m.load(OWNER, spare)
        m.store(last, spare)
        m.store(other, slot)
        return m.choose(can_serve(other), lambda: reuse(other), make)

    last = m.load(OWNER, slot)
    return m.choose(can_serve(last), lambda: reuse(last), try_spare)


def _new_block(m: Machine, size: Word, zeroed: Word) -> Word:
    total = size + (HEADER_SIZE + ALIGNMENT)  # if this wraps, Python's allocator refuses it
    block: Word = m.choose(
        zeroed,
        lambda: m.call(capi.PyMem_RawCalloc, total, 1),
        lambda: m.call(capi.PyMem_RawMalloc, total),
    )

    def lay_out() -> Word:
        header = m.offset(block, _padding(block.cast(INT) + HEADER_SIZE, ALIGNMENT))
        _fill_header(m, header, block, block.like(0), size)
        if sys.platform == "linux":
            # Zeros are left out: the parts of them that are never written cost no memory.
            with m.when((size >= _HUGE) & ~zeroed, rarely=True):
                skipped = _padding(block.cast(INT), os.sysconf("SC_PAGE_SIZE"))
                m.call(capi.madvise, m.offset(block, skipped), total - skipped, _MADV_HUGEPAGE)
        return header

    return m.choose(block.differs(0), lay_out, lambda: block).cast(OWNER)


def _padding(address: Word, alignment: int) -> Word:
    return -address & alignment - 1
