"""The function that CPython calls: a vectorcall that unboxes, runs the body and boxes."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from lower.boundary import capi
from lower.boundary.boxing import box, unbox
from lower.boundary.matching import matches
from lower.memory import owners
from lower.runtime.entries import FALLBACK_OFFSET
from lower.runtime.stack import stack_limit
from lower.ssa.bodies import FULL_BUDGET, call_body
from lower.ssa.ir import Function
from lower.ssa.plain import PlainBuilder
from typeinfer.machine import Datum, Machine, Word
from typeinfer.machine.records import owners_of
from typeinfer.types import ADDRESS, BOOL, INT, Tuple, Type

ENTRY = "entry"


class Body(NamedTuple):
    """The compiled function that an entry calls."""

    symbol: str
    types: Sequence[Type]
    result: Type
    nogil: bool
    is_recursive: bool
    """Whether it or one of its callees is, so that it needs the limit of the stack."""


def build_wrapper(body: Body) -> Function:
    """Arguments of other types go on to the callable's fallback."""
    m, types = PlainBuilder(), body.types
    names = {"callable": ADDRESS, "arguments": ADDRESS, "count": INT, "keywords": ADDRESS}
    callable_, vector, count, keywords = parameters = [m.new_word(t, n) for n, t in names.items()]
    null = m.constant(ADDRESS, 0)

    def argument(position: int) -> Word:
        return capi.field(m, ADDRESS, vector, 8 * position)

    def argument_matches(position: int) -> Word:
        return matches(m, argument(position), types[position], exactly=True)

    accepted = keywords.equals(0) & (count & INT.max).equals(len(types))  # the top bit is a flag
    for position in range(len(types)):
        accepted = m.both(accepted, partial(argument_matches, position))
    with m.when(~accepted, rarely=True):
        fallback = capi.field(m, ADDRESS, callable_, FALLBACK_OFFSET)
        m.leave(m.call(capi.PyObject_Vectorcall, fallback, vector, count, keywords))

    arguments = [unbox(m, argument(i), kind, owners.borrow) for i, kind in enumerate(types)]
    if ints := [word for datum in arguments for word in _python_ints(datum)]:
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
    thread = m.call(capi.PyEval_SaveThread) if body.nogil else None
    budget = m.constant(INT, FULL_BUDGET)
    status, returned = call_body(m, body.symbol, arguments, budget, limit, body.result)
    if thread is not None:
        m.call(capi.PyEval_RestoreThread, thread)
    with m.when(status < 0, rarely=True):
        m.leave(null)

    boxed = box(m, returned)
    for owner in owners_of(returned):
        m.call(owners.release, owner)
    m.leave(boxed)
    return m.finish(ENTRY, parameters, [ADDRESS], exported=True)


def _python_ints(datum: Datum) -> list[Word]:
    if isinstance(datum, Word):
        return [datum] if datum.type is INT else []
    is_tuple = isinstance(datum.type, Tuple)
    return [word for item in datum.fields for word in _python_ints(item)] if is_tuple else []


def find_stack_limit(m: Machine) -> Word:
    """Null if an exception is set. The GIL must be held."""
    boxed: Word = m.call(capi.PyObject_CallNoArgs, m.address_of(stack_limit))
    limit = m.choose(boxed.equals(0), lambda: boxed, lambda: m.call(capi.PyLong_AsVoidPtr, boxed))
    m.call(capi.Py_DecRef, boxed)
    return limit
