"""Routines for the exception being handled, which CPython keeps for each thread.

A function that catches one keeps its caller's in a slot, which is null while it handles none.
"""

from functools import reduce
from operator import or_

from hoopl._handling import LIMIT_CLASSES, LIMIT_WORDS
from lower.boundary import capi, routines
from lower.boundary.capi import field
from lower.boundary.routines import fetch_exception
from lower.memory import owners
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.types import ADDRESS, BOOL, INT, INT32, OWNER

_get_handled = NativeFunction("PyErr_GetHandledException", (), ADDRESS)
_set_handled = NativeFunction("PyErr_SetHandledException", (ADDRESS,), None)
_add_frame = NativeFunction("PyTraceBack_Here", (ADDRESS,), INT32)
_context_of = NativeFunction("PyException_GetContext", (ADDRESS,), ADDRESS)


def _handled_or_none(m: Machine) -> Word:
    """A new reference."""
    error = m.call(_get_handled)
    found: Word = m.choose(
        error.equals(0), lambda: capi.new_reference(m, m.address_of(None)), lambda: error
    )
    return found


def _held_under(m: Machine, whole: Word, name: str) -> Word:
    """An attribute that the object is sure to have, and goes on holding."""
    part: Word = m.call(capi.PyObject_GenericGetAttr, whole, m.address_of(name))
    m.call(capi.Py_DecRef, part)
    return part


def _item(m: Machine, whole: Word, position: Word | int) -> Word:
    return m.load(ADDRESS, m.offset(m.offset(whole, capi.TUPLE_ITEMS), position, 8))


def _starts_in_python(m: Machine, traceback: Word) -> Word:
    """Whether its first frame is a real one, which may be the compiler's. Ours have no globals."""
    names = _held_under(m, _held_under(m, traceback, "tb_frame"), "f_globals")
    return field(m, INT, names, capi.LENGTHS[dict]).differs(0)


@routine(ADDRESS, INT, INT, INT, hot=True)
def fail(m: Machine, table: Word, site: Word, a: Word, b: Word) -> None:
    """`routines.fail`, on the way to a handler. A site that has failed before needs no Python."""
    with capi.holding_gil(m):
        cells = [m.stack(8) for _ in range(3)]
        m.call(capi.PyErr_Fetch, *cells)  # reading an attribute could clear it
        *_, traceback = pending = [m.load(ADDRESS, cell) for cell in cells]
        is_foreign = m.both(traceback.differs(0), lambda: _starts_in_python(m, traceback))
        sites = field(m, ADDRESS, _held_under(m, table, "prepared"), capi.LIST_ITEMS)
        m.call(capi.PyErr_Restore, *pending)
        prepared, none = m.load(ADDRESS, m.offset(sites, site, 8)), m.address_of(None)
        with m.when(is_quick := ~is_foreign & prepared.differs(none)):
            frames, error, arguments = (_item(m, prepared, at) for at in range(3))
            with m.when(error.differs(none)):
                m.call(capi.PyErr_Clear)
                m.call(capi.PyErr_SetObject, error, arguments)
            with m.count(field(m, INT, frames, capi.TUPLE_LENGTH), small=True) as position:
                m.call(_add_frame, _item(m, frames, position))
        with m.when(~is_quick):
            m.call(routines.fail, table, site, a, b)


@routine(OWNER, hot=True)
def throw(m: Machine, owner: Word) -> None:
    """Set an exception that has just been made."""
    with capi.holding_gil(m):
        error = owners.object_of(m, owner)
        m.call(capi.PyErr_SetObject, field(m, ADDRESS, error, capi.TYPE), error)


@routine(result=BOOL, hot=True)
def may_be_limit(m: Machine) -> Word:
    """False only if `pass_on_limit` would do nothing. It needs the GIL."""
    error = m.call(_get_handled)
    kind, context = field(m, ADDRESS, error, capi.TYPE), m.call(_context_of, error)
    may_be = m.cell(
        context.differs(0) | (m.call(capi.PyType_GetFlags, kind) & capi.HEAP_TYPE).differs(0)
    )
    has_class = reduce(or_, (kind.equals(m.address_of(each)) for each in LIMIT_CLASSES))
    with m.when(has_class):
        arguments = _held_under(m, error, "args")
        with m.when(field(m, INT, arguments, capi.TUPLE_LENGTH) > 0):
            message = _item(m, arguments, 0)
            with m.when(field(m, ADDRESS, message, capi.TYPE).equals(m.address_of(str))):
                for words in map(m.address_of, LIMIT_WORDS):
                    may_be.set(
                        may_be.get() | m.call(capi.PyUnicode_Contains, message, words).differs(0)
                    )
    for reference in error, context:
        m.call(capi.Py_DecRef, reference)
    answer: Word = may_be.get()
    return answer


@routine(ADDRESS, hot=True)
def catch(m: Machine, slot: Word) -> None:
    """Clear the exception that is set, and make it the one being handled."""
    with capi.holding_gil(m):
        kind, error, traceback = fetch_exception(m)
        with m.when(m.load(ADDRESS, slot).equals(0)):
            m.store(_handled_or_none(m), slot)
        m.call(_set_handled, error)
        for reference in (kind, error, traceback):
            m.call(capi.Py_DecRef, reference)


@routine(result=OWNER)
def held(m: Machine) -> Word:
    """An owner of what `sys.exception()` gives, for code that keeps the GIL."""
    owner: Word = m.call(owners.adopt, _handled_or_none(m))
    return owner


@routine(result=OWNER)
def shared(m: Machine) -> Word:
    """The same for code that does not, or null if there is no memory."""
    with capi.holding_gil(m):
        owner = owners.share(m, error := _handled_or_none(m))
        m.call(capi.Py_DecRef, error)
    return owner


@routine(OWNER)
def resume(m: Machine, error: Word) -> None:
    """Go back to handling the exception of an enclosing handler."""
    with capi.holding_gil(m):
        m.call(_set_handled, owners.object_of(m, error))


@routine(ADDRESS)
def restore(m: Machine, slot: Word) -> None:
    """Go back to the caller's exception, if the function is handling one of its own."""
    with m.when((error := m.load(ADDRESS, slot)).differs(0)), capi.holding_gil(m):
        m.call(_set_handled, error)
        m.call(capi.Py_DecRef, error)
        m.store(error.like(0), slot)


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
