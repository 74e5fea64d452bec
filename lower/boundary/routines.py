"""Routines that raise, look for Ctrl-C, and call Python."""

from lower.boundary import capi
from typeinfer.machine import Machine, Word, routine
from typeinfer.types import ADDRESS, INT, INT32


def fetch_exception(m: Machine) -> list[Word]:
    """Clear the exception. Gives references to its class, itself and its traceback, or nulls."""
    cells = [m.stack(8) for _ in range(3)]
    m.call(capi.PyErr_Fetch, *cells)
    m.call(capi.PyErr_NormalizeException, *cells)
    kind, error, traceback = (m.load(ADDRESS, cell) for cell in cells)
    with m.when(traceback.differs(0)):
        m.call(capi.PyException_SetTraceback, error, traceback)
    return [kind, error, traceback]


@routine(ADDRESS, INT, INT, INT)
def fail(m: Machine, table: Word, site: Word, a: Word, b: Word) -> None:
    """Set the exception that a `FailureTable` makes of this site and of any already set."""
    gil = m.call(capi.PyGILState_Ensure)
    kind, pending, traceback = fetch_exception(m)
    given = pending.equals(0).select(m.address_of(None), pending)
    error = m.call(capi.PyObject_CallFunction, table, capi.c_string(m, "LLLO"), site, a, b, given)
    with m.when(error.differs(0)):
        m.call(capi.PyErr_SetObject, capi.field(m, ADDRESS, error, capi.TYPE), error)
    for reference in (kind, pending, traceback, error):
        m.call(capi.Py_DecRef, reference)
    m.call(capi.PyGILState_Release, gil)


@routine(result=INT32)
def poll(m: Machine) -> Word:
    """Give other threads a turn, and run signal handlers. Not zero if one raised."""
    gil = m.call(capi.PyGILState_Ensure)
    m.call(capi.PyEval_RestoreThread, m.call(capi.PyEval_SaveThread))
    status: Word = m.call(capi.PyErr_CheckSignals)
    m.call(capi.PyGILState_Release, gil)
    return status


@routine(ADDRESS, ADDRESS, result=ADDRESS)
def call_object(m: Machine, function: Word, arguments: Word) -> Word:
    """Call with a tuple, which this consumes. It is null if it could not be built."""
    ready = m.both(arguments.differs(0), lambda: m.call(capi.PyErr_CheckSignals).equals(0))
    result: Word = m.choose(
        ready,
        lambda: m.call(capi.PyObject_CallObject, function, arguments),
        lambda: function.like(0),
    )
    m.call(capi.Py_DecRef, arguments)
    return result


@routine(ADDRESS, ADDRESS)
def reject_result(m: Machine, complain: Word, result: Word) -> None:
    """Have `complain` raise, unless the call itself did."""
    with m.when(result.differs(0)):
        m.call(capi.PyObject_CallOneArg, complain, result)
