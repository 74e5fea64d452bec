"""Owners: what keeps the memory of an array, or a Python object, alive in native code.

An owner is null, or the address of a borrowed Python object plus one, or the address of a
header with a count. Only the last kind is counted. The count needs neither the GIL nor an
atomic operation, since only one thread at a time can reach a header.
"""

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from typeinfer.machine import Machine, Word, routine
from typeinfer.types import ADDRESS, INT, OWNER

COUNT, OBJECT, CAPACITY, DATA, HEADER_SIZE = 0, 8, 16, 24, 32
"""A header holds either a reference to a Python object, or `CAPACITY` bytes at `DATA`."""
ALIGNMENT = 64
REUSED_UP_TO = 64 * 1024


def borrow(m: Machine, pointer: Word) -> Word:
    """An owner for an object that outlives the call."""
    return m.offset(pointer, 1).cast(OWNER)


def share(m: Machine, pointer: Word) -> Word:
    """An owner that holds a reference to the object."""
    owner: Word = m.call(_share, pointer)
    return owner


def data_of(m: Machine, owner: Word) -> Word:
    return field(m, ADDRESS, owner, DATA)


def object_of(m: Machine, owner: Word) -> Word:
    """The owner's Python object, or null if it holds memory of its own."""
    return m.choose(
        _is_borrowed(owner), lambda: m.offset(owner, -1), lambda: field(m, ADDRESS, owner, OBJECT)
    )


def _is_borrowed(owner: Word) -> Word:
    return (owner.cast(INT) & 1).differs(0)


def _is_counted(owner: Word) -> Word:
    return owner.differs(0) & ~_is_borrowed(owner)


def _fill_header(m: Machine, header: Word, pointer: Word, capacity: Word) -> None:
    data = m.offset(header, HEADER_SIZE + ALIGNMENT - 1)
    set_field(m, header, COUNT, capacity.like(1))
    set_field(m, header, OBJECT, pointer)
    set_field(m, header, CAPACITY, capacity)
    set_field(m, header, DATA, m.offset(data, -(data.cast(INT) & ALIGNMENT - 1)))


@routine(ADDRESS, result=OWNER)
def _share(m: Machine, pointer: Word) -> Word:
    header = m.call(capi.PyMem_RawMalloc, HEADER_SIZE)
    with m.when(header.equals(0)):
        m.call(capi.PyErr_NoMemory)
    with m.when(header.differs(0)):
        _fill_header(m, header, capi.new_reference(m, pointer), m.constant(INT, -1))
    owner: Word = header.cast(OWNER)
    return owner


@routine(OWNER, hot=True)
def retain(m: Machine, owner: Word) -> None:
    with m.when(_is_counted(owner)):
        set_field(m, owner, COUNT, field(m, INT, owner, COUNT) + 1)


@routine(OWNER, hot=True)
def release(m: Machine, owner: Word) -> None:
    with m.when(_is_counted(owner)):
        set_field(m, owner, COUNT, left := field(m, INT, owner, COUNT) - 1)
        with m.when(left.equals(0)):
            with m.when((pointer := field(m, ADDRESS, owner, OBJECT)).differs(0)):
                gil = m.call(capi.PyGILState_Ensure)
                m.call(capi.Py_DecRef, pointer)
                m.call(capi.PyGILState_Release, gil)
            m.call(capi.PyMem_RawFree, owner)


@routine(ADDRESS, OWNER, hot=True)
def replace(m: Machine, slot: Word, owner: Word) -> None:
    """Move a reference into a slot."""
    previous = m.load(OWNER, slot)
    m.store(owner, slot)
    m.call(release, previous)


def _can_hold(m: Machine, owner: Word, least: Word | int) -> Word:
    """Whether the owner of an allocation is small, large enough, and referred to only once."""

    def fits() -> Word:
        capacity = field(m, INT, owner, CAPACITY)
        is_alone = field(m, INT, owner, COUNT).equals(1)
        return is_alone & (capacity >= least) & (capacity <= REUSED_UP_TO)

    return m.both(owner.differs(0), fits)


@routine(ADDRESS, hot=True)
def retire(m: Machine, slot: Word) -> None:
    """The array that was allocated into this slot is dead."""
    with m.when(~_can_hold(m, m.load(OWNER, slot), 0)):
        m.call(replace, slot, 0)


@routine(ADDRESS, INT, INT, result=OWNER, hot=True)
def allocate(m: Machine, slot: Word, size: Word, zeroed: Word) -> Word:
    """Put an owner of `size` bytes into the slot, or null if there is no memory."""
    previous = m.load(OWNER, slot)

    def reuse() -> Word:
        with m.when(zeroed.differs(0)):
            m.call(capi.memset, data_of(m, previous), 0, size)
        return previous

    def make() -> Word:
        m.call(replace, slot, 0)
        total = size + (HEADER_SIZE + ALIGNMENT)  # if this wraps, Python's allocator refuses it
        header: Word = m.choose(
            zeroed.differs(0),
            lambda: m.call(capi.PyMem_RawCalloc, total, 1),
            lambda: m.call(capi.PyMem_RawMalloc, total),
        )
        with m.when(header.differs(0)):
            _fill_header(m, header, header.like(0), size)
            m.store(header, slot)
        return header.cast(OWNER)

    return m.choose(_can_hold(m, previous, size), reuse, make)
