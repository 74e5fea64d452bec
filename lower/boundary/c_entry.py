"""The function that C calls: plain arguments, a plain result, and no way to raise.

It may be called from any thread, with the GIL or without.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hoopl._frozen import frozen
from lower.boundary import capi
from lower.boundary.c_types import passed_as
from lower.boundary.context import end_lease, new_context
from lower.boundary.routines import fetch_exception, find_stack_limit
from lower.boundary.wrapper import ENTRY, Body, Convention, call_guarded
from lower.memory import owners
from lower.ssa.bodies import call_body
from lower.ssa.ir import Function
from lower.ssa.plain import PlainBuilder
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import Machine, NativeFunction, Record, Word, routine
from typeinfer.machine.conversions import cast, convert
from typeinfer.types import ADDRESS, FLOAT, INT, INT32, UINT8, Scalar, untagged
from typeinfer.types.pointers import Pointer

_this_thread = NativeFunction("PyGILState_GetThisThreadState", (), ADDRESS)
_write_unraisable = NativeFunction("PyErr_WriteUnraisable", (ADDRESS,), None)


@frozen(eq=False)
class CEntry:
    """The entry of one C function, with where its errors go."""

    on_error: Callable[[BaseException], None]
    """Is given each exception. What it raises goes to `sys.unraisablehook`."""
    on_wrong_count: Callable[[int], None] | None
    """If the arguments come as `(int count, double *values)`, this raises for a bad count."""

    @property
    def convention(self) -> Convention:
        """What a compilation is given, to be entered in this way."""
        return Convention(self._entry, self._guard)

    def _fail(
        self, m: PlainBuilder, results: Sequence[Scalar], release: Callable[[], None]
    ) -> None:
        m.call(_report, m.address_of(self.on_error))
        release()
        m.leave(*(m.constant(kind, math.nan if kind.kind == "f" else 0) for kind in results))

    def _guard(self, entry: Function) -> Function:
        m = PlainBuilder()
        parameters = [m.new_word(word.type) for word in entry.parameters]
        release_thread = _adopt_thread(m)
        with m.when(find_stack_limit(m).equals(0), rarely=True):
            self._fail(m, entry.results, release_thread)
        release_thread()
        return call_guarded(m, entry, parameters)

    def _entry(self, body: Body) -> Function:
        m = PlainBuilder()
        types: Any = body.types
        result = untagged(body.result)
        is_void = not isinstance(result, Scalar | Pointer)
        results = [] if is_void else [passed_as(_word_type(result))]
        release_thread = _adopt_thread(m)
        fail = partial(self._fail, m, results, release_thread)

        if self.on_wrong_count:
            count, values = parameters = [m.new_word(INT32, "count"), m.new_word(ADDRESS, "values")]
            with m.when(count.differs(len(types)), rarely=True):
                m.call(_call_with_int, m.address_of(self.on_wrong_count), count)
                fail()
            given = [capi.field(m, FLOAT, values, 8 * i) for i in range(len(types))]
        else:
            given = parameters = [m.new_word(_word_type(kind)) for kind in types]
        arguments = [_received(m, *pair) for pair in zip(given, types, strict=True)]

        limit = m.constant(ADDRESS, 0)
        if body.is_recursive:
            limit = find_stack_limit(m)
            with m.when(limit.equals(0), rarely=True):
                fail()
        budget = m.constant(INT, FULL_BUDGET)
        context = new_context(m, limit, arguments)
        status, returned = call_body(m, body.symbol, arguments, budget, context, body.result)
        end_lease(m, context)
        with m.when(status < 0, rarely=True):
            fail()
        release_thread()
        plain = convert(m, returned, result)
        plain = plain.fields[1] if isinstance(result, Pointer) else plain
        m.leave(*(cast(m, plain, kind) for kind in results))
        return m.finish(ENTRY, parameters, results, exported=True)


def _word_type(kind: Any) -> Scalar:
    return ADDRESS if isinstance(kind, Pointer) else UINT8 if kind.kind == "b" else kind


def _received(m: Machine, word: Word, kind: Any) -> Any:
    if isinstance(kind, Pointer):  # whose memory is the caller's to keep alive
        return Record(kind, [owners.borrow(m, m.address_of(None)), word])
    return cast(m, word, kind)


def _adopt_thread(m: Machine) -> Callable[[], None]:
    """A thread that Python has never seen has nowhere to keep an exception, so it is lent a
    state until the call ends. Gives the expansion that takes it back."""
    is_foreign = m.call(_this_thread).equals(0)
    with m.when(is_foreign, rarely=True):
        m.call(capi.PyGILState_Ensure)
        m.call(capi.PyEval_SaveThread)

    def release() -> None:
        with m.when(is_foreign, rarely=True):
            m.call(capi.PyEval_RestoreThread, m.call(_this_thread))
            m.call(capi.PyGILState_Release, _UNLOCKED)

    return release


_UNLOCKED = 1
"""What `PyGILState_Ensure` gives in a thread that did not hold the GIL."""


@routine(ADDRESS, INT32)
def _call_with_int(m: Machine, function: Word, number: Word) -> None:
    gil = m.call(capi.PyGILState_Ensure)
    returned = m.call(capi.PyObject_CallFunction, function, capi.c_string(m, "i"), number)
    m.call(capi.Py_DecRef, returned)
    m.call(capi.PyGILState_Release, gil)


@routine(ADDRESS)
def _report(m: Machine, on_error: Word) -> None:
    """Clear the exception that is set, and pass it on."""
    gil = m.call(capi.PyGILState_Ensure)
    kind, error, traceback = fetch_exception(m)
    returned = m.call(capi.PyObject_CallOneArg, on_error, error)
    with m.when(returned.equals(0)):
        m.call(_write_unraisable, on_error)
    for reference in (kind, error, traceback, returned):
        m.call(capi.Py_DecRef, reference)
    m.call(capi.PyGILState_Release, gil)
