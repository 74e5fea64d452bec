"""Native functions that an expansion can call: C's, and routines written as expansions."""

from collections.abc import Callable
from typing import Any, NamedTuple

from typeinfer.types import Scalar


class NativeFunction(NamedTuple):
    """A function with C's calling convention."""

    symbol: str
    """Empty for a call through a pointer, which is then the first parameter."""
    parameters: tuple[Scalar, ...]
    result: Scalar | None
    pure: bool = False
    """Whether it only computes its result, so that calls may be moved and merged."""
    variadic: bool = False
    body: Callable[..., Any] | None = None
    """For a routine, the expansion that defines it. It is compiled once in a process."""
    hot: bool = False
    """Whether the routine is worth the time that it takes to optimise."""


def routine(
    *parameters: Scalar, result: Scalar | None = None, pure: bool = False, hot: bool = False
) -> Callable[[Callable[..., Any]], NativeFunction]:
    """Keep a long or rarely run expansion out of line. It must not make checks."""

    def define(body: Callable[..., Any]) -> NativeFunction:
        symbol = f"{body.__module__}.{body.__qualname__}"
        return NativeFunction(symbol, parameters, result, pure, body=body, hot=hot)

    return define
