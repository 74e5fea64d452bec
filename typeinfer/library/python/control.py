"""The steps of `try`, `raise` and `with`, and the clocks. Exceptions are Python's own objects."""

import sys
import time
from contextlib import contextmanager
from types import FunctionType

from cfg.ir import intrinsics, protocols
from hoopl import _handling
from hoopl._reads import read
from typeinfer.ir.effects import ANYTHING, READS_ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.machine import Datum, Machine, NativeFunction, Record, Word
from typeinfer.machine.checks import ANY_ERROR, POLL
from typeinfer.machine.records import owners_of
from typeinfer.types import ADDRESS, BOOL, FLOAT, INT, INT32, NEVER, NONE, OBJECT, Tuple, Type

table = Table()

_matches = NativeFunction("PyErr_GivenExceptionMatches", (ADDRESS, ADDRESS), INT32)
_MANAGING = contextmanager(iter).__code__
"""The code of every function that `contextmanager` has decorated."""
_CLOCKS = "time", "monotonic", "perf_counter", "process_time", "thread_time"
_RESULTS: dict[object, Type] = {
    _handling.pass_on_limit: NONE,
    _handling.reraise: NEVER,
    _handling.throw: NEVER,
    protocols.exception_matches: BOOL,
    protocols.context_methods: Tuple((OBJECT,) * 2),
    protocols.exception_details: Tuple((OBJECT,) * 3),
    time.sleep: NONE,
    **{getattr(time, name): FLOAT for name in _CLOCKS},
    **{getattr(time, f"{name}_ns"): INT for name in _CLOCKS},
}


@table.resolves(protocols.exception_matches)
def resolve_clause(request: Request) -> Operation | None:
    """The test of an `except` that names its classes, which runs no Python."""
    named = request.constant(1)
    classes = named if type(named) is tuple else (named,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
        return None

    def expand(m: Machine, error: Record, _classes: Datum) -> Word:
        pointer = m.object_of(owners_of(error)[0])
        found = m.constant(BOOL, False)
        for each in classes:  # given a tuple, Python 3.15 needs the GIL, which may be released
            found |= m.call(_matches, pointer, m.address_of(each)).differs(0)
        return found

    return request.operation(BOOL, expand, effect=READS_ANYTHING)


@table.resolves(*_RESULTS)
def resolve_effect(request: Request) -> Operation | None:
    """A call that is made each time, and in its place."""
    shortcut = "pass_on_limit" if request.function is _handling.pass_on_limit else ""
    return request.in_python(_RESULTS[request.function], ANYTHING, shortcut=shortcut)


@table.fallback
def resolve_construction(request: Request) -> Operation | None:
    """A call that makes an exception or a context manager."""
    if not _makes_exception_or_manager(request.function):
        return None
    from typeinfer.library.objects.dynamic import dynamic

    return dynamic(request)


def _makes_exception_or_manager(function: object) -> bool:
    """NumPy's managers are left out: compiled code would not heed their settings."""
    if not isinstance(function, type):
        return function is open or (
            type(function) is FunctionType and function.__code__ is _MANAGING
        )
    is_manager = read(hasattr, function, "__exit__") and function.__module__ != "numpy"
    return issubclass(function, BaseException) or (is_manager and function is not memoryview)


@table.resolves(sys.exception)
def resolve_handled(request: Request) -> Operation | None:
    """The exception being handled. This runs no Python, so a `finally` starts without fail."""

    def expand(m: Machine) -> Record:
        return Record(OBJECT, [m.handled_exception()])

    return None if request.types else request.operation(OBJECT, expand, effect=READS_ANYTHING)


@table.resolves(intrinsics.check_signals)
def resolve_poll(request: Request) -> Operation | None:
    """The poll of a loop inside `try`, from which Ctrl-C can reach the handler."""
    return request.operation(NONE, lambda m: m.work(1), POLL, ANY_ERROR)
