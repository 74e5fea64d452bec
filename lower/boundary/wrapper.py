"""The function that CPython calls: a vectorcall that unboxes, runs the body and boxes."""

from collections.abc import Callable, Sequence
from functools import partial

from hoopl._tuples import NamedTuple
from lower.boundary import capi
from lower.boundary.boxing import box, ints_of, unbox
from lower.boundary.context import end_lease, new_context, pin, unpin
from lower.boundary.matching import matches
from lower.boundary.routines import find_stack_limit
from lower.memory import owners
from lower.runtime.entries import FALLBACK_OFFSET
from lower.runtime.loading import Linked
from lower.ssa.bodies import call_body
from lower.ssa.ir import Function
from lower.ssa.plain import PlainBuilder
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.records import owners_of
from typeinfer.types import ADDRESS, BOOL, INT, INT32, Type

ENTRY = "entry"

_exception_matches = NativeFunction("PyErr_ExceptionMatches", (ADDRESS,), INT32)


class Body(NamedTuple):
    """The compiled function that an entry calls."""

    symbol: str
    types: Sequence[Type]
    result: Type
    nogil: bool
    is_recursive: bool
    """Whether it or one of its callees is, so that it needs the limit of the stack."""


class Convention(NamedTuple):
    """How compiled code is called from outside."""

    entry: Callable[[Body], Function]
    """Builds the function that is called."""
    guard: Callable[[Function], Function]
    """Builds one with an entry's parameters, which calls the entry if its frames fit the stack."""


def vectorcall_parameters(m: PlainBuilder) -> list[Word]:
    """The callable, the vector of arguments, their count, and the names of keywords."""
    names = {"callable": ADDRESS, "arguments": ADDRESS, "count": INT, "keywords": ADDRESS}
    return [m.new_word(kind, name) for name, kind in names.items()]


def _pass_on(m: PlainBuilder, parameters: Sequence[Word]) -> None:
    fallback = capi.field(m, ADDRESS, parameters[0], FALLBACK_OFFSET)
    m.leave(m.call(capi.PyObject_Vectorcall, fallback, *parameters[1:]))


def _pass_on_after(m: PlainBuilder, parameters: Sequence[Word], error: type[Exception]) -> None:
    """Pass the call on if the pending exception is of this class, and otherwise fail with it."""
    with m.when(m.call(_exception_matches, m.address_of(error)).equals(0)):
        m.leave(m.constant(ADDRESS, 0))
    m.call(capi.PyErr_Clear)
    _pass_on(m, parameters)


def call_guarded(m: PlainBuilder, entry: Function, parameters: Sequence[Word]) -> Function:
    """Finish a guard with the call of its entry."""
    types = ADDRESS, *(word.type for word in parameters)
    pointer = NativeFunction("", types, entry.results[0] if entry.results else None)
    result = m.call(pointer, m.address_of(Linked.GUARDED), *parameters)
    m.leave(*([result] if entry.results else []))
    return m.finish("guard", parameters, entry.results, exported=True)


def _build_guard(wrapper: Function) -> Function:
    """A guard that passes on a call that does not fit, as it may be for another specialisation."""
    m = PlainBuilder()
    parameters = vectorcall_parameters(m)
    with m.when(find_stack_limit(m).equals(0), rarely=True):
        _pass_on_after(m, parameters, RecursionError)
    return call_guarded(m, wrapper, parameters)


def build_wrapper(body: Body, passes_on: type[Exception] | None = None) -> Function:
    """The vectorcall for a body. Arguments of other types go on to the callable's fallback.

    So does a call that raises `passes_on`.
    """
    m, types = PlainBuilder(), body.types
    _, vector, count, keywords = parameters = vectorcall_parameters(m)
    null = m.constant(ADDRESS, 0)

    def argument(position: int) -> Word:
        return capi.field(m, ADDRESS, vector, 8 * position)

    def argument_matches(position: int) -> Word:
        return matches(m, argument(position), types[position], exactly=True)

    accepted = keywords.equals(0) & (count & INT.max).equals(len(types))  # the top bit is a flag
    for position in range(len(types)):
        accepted = m.both(accepted, partial(argument_matches, position))
    with m.when(~accepted, rarely=True):
        _pass_on(m, parameters)

    arguments = [unbox(m, argument(i), kind, owners.borrow) for i, kind in enumerate(types)]
    if ints := [word for datum in arguments for word in ints_of(datum)]:
        suspect = m.constant(BOOL, False)
        for word in ints:
            suspect |= word.equals(-1)
        with m.when(suspect, rarely=True), m.when(m.call(capi.PyErr_Occurred).differs(0)):
            m.leave(null)

    limit = null
    if body.is_recursive:
        limit = find_stack_limit(m)
        with m.when(limit.equals(0), rarely=True):
            m.leave(null)
    context = new_context(m, limit, arguments)
    if body.nogil:
        m.call(pin, context)
    thread = m.call(capi.PyEval_SaveThread) if body.nogil else None
    budget = m.constant(INT, FULL_BUDGET)
    status, returned = call_body(m, body.symbol, arguments, budget, context, body.result)
    if thread is not None:
        m.call(capi.PyEval_RestoreThread, thread)
        end_lease(m, context)
    unpin(m, context, arguments)
    with m.when(status < 0, rarely=True):
        if passes_on:
            _pass_on_after(m, parameters, passes_on)
        else:
            m.leave(null)

    boxed = box(m, returned)
    for owner in owners_of(returned):
        m.call(owners.release, owner)
    m.leave(boxed)
    return m.finish(ENTRY, parameters, [ADDRESS], exported=True)


VECTORCALL = Convention(build_wrapper, _build_guard)
