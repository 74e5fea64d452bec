"""Declaring an operator on Python numbers in one line above its expansion."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.machine import Check
from typeinfer.types import Scalar, Type

E = TypeVar("E", bound=Callable[..., Any])


class Declare(Protocol):
    def __call__(
        self, functions: tuple[Any, ...], *checks: Check, arity: int = 2, result: Type = ...
    ) -> Callable[[E], E]: ...


def spelled(spelling: str) -> tuple[Callable[..., Any], ...]:
    """An operator and its in-place form, which is the same for a number."""
    return BINARY[spelling], IN_PLACE[spelling]


def declarer(table: Table, kinds: str, kind: Scalar) -> Declare:
    """Declares operations on Python numbers of these `kinds`, which all convert to `kind`."""

    def declare(
        functions: tuple[Any, ...], *checks: Check, arity: int = 2, result: Type = kind
    ) -> Callable[[E], E]:
        def add(expand: E) -> E:
            @table.resolves(*functions)
            def resolve(request: Request) -> Operation | None:
                if not request.are_scalars(kinds, arity, numpy=False):
                    return None
                if kind.kind != "i" and kind not in request.types:
                    return None
                return request.operation(result, expand, *checks, operands=[kind] * arity)

            return expand

        return add

    return declare
