"""What an entry shares with every compiled function under it: a record on its stack.

It holds the limit of the stack, and the arrays that were passed in. Native code keeps their data's
addresses in registers, so other code must not resize them. Each is pinned by a weak reference
just before other code first runs. Most calls never pay. It also holds any lease (`leases.py`),
and during a threaded loop the thread's record as a member of the team (`lower/threads/teams.py`).
"""

from collections.abc import Iterator, Sequence

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from lower.memory.owners import array_class, pin_array
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, routine
from typeinfer.types import ADDRESS, INT

LIMIT, MEMBER, LEASE, LEASED, _COUNT, _NDARRAY, _OBJECTS = range(0, 56, 8)
"""Once the arrays are pinned, the count is negated and each object is its weak reference."""


def new_context(m: Machine, limit: Word, arguments: Sequence[Datum]) -> Word:
    """The record for a call. The arguments must be borrowed."""
    arrays = list(_arrays_in(arguments))
    context = m.stack(_OBJECTS + 8 * len(arrays))
    set_field(m, context, LIMIT, limit)
    set_field(m, context, MEMBER, m.constant(ADDRESS, 0))
    _forget_lease(m, context)
    set_field(m, context, _COUNT, m.constant(INT, len(arrays)))
    if arrays:
        set_field(m, context, _NDARRAY, array_class(m))
    for position, array in enumerate(arrays):
        set_field(m, context, _OBJECTS + 8 * position, m.offset(array.owner, -1))
    return context


def _arrays_in(data: Sequence[Datum]) -> Iterator[ArrayValue]:
    for datum in data:
        if isinstance(datum, ArrayValue):
            yield datum
        elif isinstance(datum, Record):
            yield from _arrays_in(datum.fields)


def _forget_lease(m: Machine, context: Word) -> None:
    for offset in LEASE, LEASED:
        set_field(m, context, offset, m.constant(ADDRESS, 0))


def end_lease(m: Machine, context: Word) -> None:
    """Let go of a bit generator's lock, if one is held."""
    with m.when((lease := field(m, ADDRESS, context, LEASE)).differs(0), rarely=True):
        _forget_lease(m, context)
        with capi.holding_gil(m):
            m.call(capi.Py_DecRef, lease)


@routine(ADDRESS)
def pin(m: Machine, context: Word) -> None:
    """Before other code runs: end any lease, and forbid resizing the arrays until `unpin`.

    It needs the GIL, unless it has run.
    """
    end_lease(m, context)
    count, objects = field(m, INT, context, _COUNT), m.offset(context, _OBJECTS)
    with m.count(count, small=True) as position:
        place = m.offset(objects, position, 8)
        ndarray = field(m, ADDRESS, context, _NDARRAY)
        m.store(m.call(pin_array, m.load(ADDRESS, place), ndarray), place)
    set_field(m, context, _COUNT, -abs(count))


def pin_once(m: Machine, context: Word) -> None:
    """`pin`, with its test in line, for code that keeps the GIL and so has no lease."""
    with m.when(field(m, INT, context, _COUNT) > 0, rarely=True):
        m.call(pin, context)


def unpin(m: Machine, context: Word, arguments: Sequence[Datum]) -> None:
    """Drop the weak references, if there are any."""
    if count := len(list(_arrays_in(arguments))):
        with m.when(field(m, INT, context, _COUNT) < 0, rarely=True):
            for position in range(count):
                m.call(capi.Py_DecRef, field(m, ADDRESS, context, _OBJECTS + 8 * position))
