"""Routines that raise, poll for Ctrl-C, check the stack, and call Python."""

from collections.abc import Callable
from functools import partial

from lower.boundary import capi
from lower.boundary.context import MEMBER, pin
from lower.runtime.loading import Linked
from lower.runtime.stack import LEAST_SHARE, MOST_SHARE, Allowance, record_floor
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.machine.primitives import Primitive
from typeinfer.types import ADDRESS, BOOL, INT, INT32

_thread_specific = NativeFunction("PyThread_tss_get", (ADDRESS,), ADDRESS)
_members_poll = NativeFunction("", (ADDRESS, ADDRESS), INT32)
_STACK_IS_LOW = "this thread's stack is too low for the compiled function's frames"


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
    with capi.holding_gil(m):
        kind, pending, traceback = fetch_exception(m)
        given = pending.equals(0).select(m.address_of(None), pending)
        error = m.call(
            capi.PyObject_CallFunction, table, capi.c_string(m, "LLLO"), site, a, b, given
        )
        with m.when(error.differs(0)):
            its_class = capi.field(m, ADDRESS, error, capi.TYPE)
            with m.when(error.differs(pending)):
                m.call(capi.PyErr_SetObject, its_class, error)
            with m.when(error.equals(pending)):  # it keeps the context that it was raised in
                given_up = (capi.new_reference(m, each) for each in (its_class, error))
                m.call(capi.PyErr_Restore, *given_up, m.call(capi.PyException_GetTraceback, error))
        for reference in (kind, pending, traceback, error):
            m.call(capi.Py_DecRef, reference)


@routine(ADDRESS, result=INT32)
def poll(m: Machine, context: Word) -> Word:
    """Let other threads run, and run signal handlers. Not zero if one raised.

    A member of a team has a poll of its own, whose address starts its record.
    """
    member = capi.field(m, ADDRESS, context, MEMBER)
    status: Word = m.choose(
        member.equals(0),
        lambda: let_python_run(m, context),
        lambda: m.call(_members_poll, m.load(ADDRESS, member), member),
    )
    return status


def let_python_run(m: Machine, context: Word, meanwhile: Callable[[], None] | None = None) -> Word:
    """Give up the GIL, at least for a moment, and run signal handlers. Not zero if one raised."""
    with capi.holding_gil(m):
        m.call(pin, context)
        thread = m.call(capi.PyEval_SaveThread)
        if meanwhile:
            meanwhile()
        m.call(capi.PyEval_RestoreThread, thread)
        status: Word = m.call(capi.PyErr_CheckSignals)
    return status


def stack_floor(m: Machine) -> Word:
    """The lowest usable address of this thread's stack, or null if no limit has been found yet."""
    key = capi.field(m, ADDRESS, m.address_of(Linked.ALLOWANCE), Allowance.key.offset)
    floor: Word = m.call(_thread_specific, key)
    return floor


def find_stack_limit(m: Machine) -> Word:
    """The address below which a recursive function must not start, or null with an exception set.

    The frames of the code being built fit between that and what it must leave free.
    """
    limit: Word = m.call(stack_limit, m.address_of(Linked.ALLOWANCE))
    return limit


@routine(ADDRESS, result=ADDRESS)
def stack_limit(m: Machine, allowance: Word) -> Word:
    """`find_stack_limit`, out of line. It needs no GIL."""
    key = capi.field(m, ADDRESS, allowance, Allowance.key.offset)
    frames, reserve, kept = (
        capi.field(m, INT, allowance, each.offset)
        for each in (Allowance.frames, Allowance.reserve, Allowance.kept)
    )
    floor = m.cell(m.call(_thread_specific, key))
    with m.when(floor.get().equals(0), rarely=True):
        with capi.holding_gil(m):
            m.call(capi.Py_DecRef, m.call(capi.PyObject_CallNoArgs, m.address_of(record_floor)))
        floor.set(m.call(_thread_specific, key))
    here = m.compute(Primitive.STACK_POINTER, ADDRESS).cast(INT)
    room = here - floor.get().cast(INT)
    share = ((room - kept) >> 1).at_least(LEAST_SHARE).at_most(MOST_SHARE).at_most(room)
    spare = share.at_least(room - reserve) - frames
    with m.when(spare < 0, rarely=True), capi.holding_gil(m):
        m.call(capi.PyErr_SetObject, m.address_of(RecursionError), m.address_of(_STACK_IS_LOW))
    has_failed: Word = (spare < 0) | floor.get().equals(0)
    return has_failed.select(0, here - spare).cast(ADDRESS)


@routine(ADDRESS, ADDRESS, ADDRESS, INT, ADDRESS, BOOL, result=ADDRESS)
def call_object(
    m: Machine,
    context: Word,
    function: Word,
    vector: Word,
    count: Word,
    keywords: Word,
    is_method: Word,
) -> Word:
    """Call with some arguments, which this consumes. One is null if it could not be made.

    `keywords` is a tuple of the last ones' names, or null. A method is given by its name.
    """

    def call() -> Word:
        named = partial(capi.field, m, INT, keywords, capi.LENGTHS[tuple])
        positional = count - m.choose(keywords.equals(0), lambda: count.like(0), named)
        operands = function, vector, positional, keywords
        by_name = partial(m.call, capi.PyObject_VectorcallMethod, *operands)
        result: Word = m.choose(
            is_method, by_name, partial(m.call, capi.PyObject_Vectorcall, *operands)
        )
        return result

    m.call(pin, context)
    are_made = m.cell(m.constant(BOOL, True))
    with m.count(count, small=True) as position:
        are_made.set(are_made.get() & m.load(ADDRESS, m.offset(vector, position, 8)).differs(0))
    ready = m.both(are_made.get(), lambda: m.call(capi.PyErr_CheckSignals).equals(0))
    # Python may call compiled code in turn, and that is a recursion which no function counts.
    result: Word = m.choose(
        m.both(ready, lambda: find_stack_limit(m).differs(0)),
        call,
        lambda: function.like(0),
    )
    with m.count(count, small=True) as position:
        m.call(capi.Py_DecRef, m.load(ADDRESS, m.offset(vector, position, 8)))
    return result


@routine(ADDRESS, ADDRESS)
def reject_result(m: Machine, complain: Word, result: Word) -> None:
    """Have `complain` raise, unless the call itself did."""
    with m.when(result.differs(0)):
        m.call(capi.PyObject_CallOneArg, complain, result)
