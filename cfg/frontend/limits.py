"""How large a function may be to compile. Beyond these limits it is refused at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cfg.diagnostics import CompileError, Diagnostic
from cfg.ir.spans import Span

MAX_OPERATIONS = 50_000

MAX_NESTING = 100
"""Blocks and expressions inside one another. A chain of `elif`s, of binary operators or of
conditional expressions is one level, and may be as long as CPython's parser allows."""

MAX_FINALLY_NESTING = 12
"""A `finally` inside a `finally`. Each level at least doubles the graph, so this holds for all."""


def too_large(function: Span) -> CompileError:
    message = f"'{function.function}' is too large: it has over {MAX_OPERATIONS:,} operations"
    return CompileError([Diagnostic(message, function, help="split it into smaller functions")])


def too_deep(place: Span) -> CompileError:
    message = f"'{place.function}' is nested too deeply: the limit is {MAX_NESTING} levels"
    way_out = "give some of the inner parts a variable or a function of their own"
    return CompileError([Diagnostic(message, place, help=way_out)])


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Allow the Python frames to walk any tree that CPython can parse. They use no C stack."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 100_000)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
