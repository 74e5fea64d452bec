"""Routines for the exception being handled, which CPython keeps for each thread.

A function that catches one keeps its caller's in a slot, which is null while it handles none.
"""

from lower.boundary import capi
from lower.boundary.routines import fetch_exception
from lower.memory import owners
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.types import ADDRESS, OWNER

_get_handled = NativeFunction("PyErr_GetHandledException", (), ADDRESS)
_set_handled = NativeFunction("PyErr_SetHandledException", (ADDRESS,), None)


def _handled_or_none(m: Machine) -> Word:
    """A new reference."""
    error = m.call(_get_handled)
    found: Word = m.choose(
        error.equals(0), lambda: capi.new_reference(m, m.address_of(None)), lambda: error
    )
    return found


@routine(ADDRESS)
def catch(m: Machine, slot: Word) -> None:
    """Clear the exception that is set, and make it the one being handled."""
    gil = m.call(capi.PyGILState_Ensure)
    kind, error, traceback = fetch_exception(m)
    with m.when(m.load(ADDRESS, slot).equals(0)):
        m.store(_handled_or_none(m), slot)
    m.call(_set_handled, error)
    for reference in (kind, error, traceback):
        m.call(capi.Py_DecRef, reference)
    m.call(capi.PyGILState_Release, gil)


@routine(result=OWNER)
def held(m: Machine) -> Word:
    """An owner of what `sys.exception()` gives, for code that keeps the GIL."""
    owner: Word = m.call(owners.adopt, _handled_or_none(m))
    return owner


@routine(result=OWNER)
def shared(m: Machine) -> Word:
    """The same for code that does not, or null if there is no memory."""
    gil = m.call(capi.PyGILState_Ensure)
    owner = owners.share(m, error := _handled_or_none(m))
    m.call(capi.Py_DecRef, error)
    m.call(capi.PyGILState_Release, gil)
    return owner


@routine(OWNER)
def resume(m: Machine, error: Word) -> None:
    """Go back to handling the exception of an enclosing handler."""
    gil = m.call(capi.PyGILState_Ensure)
    m.call(_set_handled, owners.object_of(m, error))
    m.call(capi.PyGILState_Release, gil)


@routine(ADDRESS)
def restore(m: Machine, slot: Word) -> None:
    """Go back to the caller's exception, if the function is handling one of its own."""
    with m.when((error := m.load(ADDRESS, slot)).differs(0)):
        gil = m.call(capi.PyGILState_Ensure)
        m.call(_set_handled, error)
        m.call(capi.Py_DecRef, error)
        m.store(error.like(0), slot)
        m.call(capi.PyGILState_Release, gil)


@routine(ADDRESS, result=OWNER)
def put_aside(m: Machine, slot: Word) -> Word:
    """`restore`, for a generator that pauses. Gives an owner of what it was handling, or null."""
    is_handling = m.load(ADDRESS, slot).differs(0)
    owner = m.choose(is_handling, lambda: m.call(held), lambda: m.constant(OWNER, 0))
    m.call(restore, slot)
    return owner


@routine(ADDRESS, OWNER)
def take_up(m: Machine, slot: Word, error: Word) -> None:
    """Go back to handling what `put_aside` gave, for another caller."""
    with m.when(error.differs(0)):
        m.store(_handled_or_none(m), slot)
        m.call(_set_handled, owners.object_of(m, error))
