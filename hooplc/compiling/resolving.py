"""The table that one compilation asks: the user's, then whatever resolves itself, then ours."""

from functools import lru_cache
from importlib import import_module
from types import FunctionType
from typing import Any

from cfg.ir.intrinsics import Member
from hooplc.dispatch.options import Language, SelfResolving
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Resolver, Table
from typeinfer.library.python.operators import resolve_operator
from typeinfer.types import INT, NONE
from typeinfer.types.pointers import Pointer, is_foreign

_self_resolving = Table()


@_self_resolving.fallback
def _ask_the_callee(request: Request) -> Operation | None:
    callee = request.function
    if type(callee) is Member and isinstance(owner := request.constant(0), SelfResolving):
        return owner._resolve_member(request)
    return callee._resolve(request) if isinstance(callee, SelfResolving) else None


@_self_resolving.fallback
def _ask_about_c(request: Request) -> Operation | None:
    """The way into `hooplc.foreign`, which most programs never load."""
    function = request.function
    is_member = type(function) is Member
    is_marked = getattr(function, "__name__", None) in (".ctypes", "carray", "farray")
    if (
        is_marked
        or Pointer in map(type, request.types)
        or is_foreign(request.constant(0) if is_member else function)
    ):
        return import_module("hooplc.foreign.calls").resolve(request)  # type: ignore[no-any-return]
    return None


@_self_resolving.fallback
def _count_threads(request: Request) -> Operation | None:
    """`get_num_threads` and `set_num_threads`, whose module only a program that uses them loads."""
    function = request.function
    if type(function) is not FunctionType or function.__module__ != "lower.runtime.threads":
        return None
    return request.in_python(INT if request.name == "get_num_threads" else NONE, ANYTHING)


def table_with(users: tuple[Table, ...], language: Language | None = None) -> Table:
    """The table to ask, given the user's own."""
    if not (users or language):
        return _OperatorsFirst()
    ours = _whole(language.table() if language else None)
    return Table(*users, ours) if users else ours


class _OperatorsFirst(Table):
    """Our table, most of which is loaded only when a function needs more than operators."""

    def _find(self, request: Request) -> Operation | None:
        return resolve_operator(request) or _whole()._find(request)

    def _resolvers_of(self, function: Any) -> list[tuple[Resolver, bool]]:
        return _whole()._resolvers_of(function)


def _whole(languages: Table | None = None) -> Table:
    from typeinfer.library.standard import standard_table

    return _extended(standard_table(), languages)


@lru_cache(maxsize=2)
def _extended(standard: Table, languages: Table | None) -> Table:
    return Table(*filter(None, [languages]), _self_resolving, standard)
