"""Calls of what users overload. The types choose the implementation, or else the values do."""

from collections.abc import Callable
from functools import cache
from typing import Any

from cfg import CompileError
from cfg.ir import intrinsics
from hoopl._reads import read
from hooplc.numba.decorators import njit
from hooplc.numba.language import registry
from hooplc.signatures import types as declared
from hooplc.signatures.casts import declared_type
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.forwarding import forwarded
from typeinfer.types import INT, INT64, STR
from typeinfer.types.contents import described

_jitted = cache(njit)


class _NeedsValues(Unsupported):
    """An overload has asked for the values of its operands."""


def call_overloaded(target: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """What compiled code means by a call of an overloaded function, whose body may be a stub."""
    types = tuple(map(registry.known_type, (*arguments, *keywords.values())))
    if not (found := registry.implementation_for(target, types, tuple(keywords))):
        raise TypeError(_none_takes(target.__name__, types))
    return _jitted(found)(*arguments, **keywords)


def call_with_values(target: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Such a call in a function that uses `literally`."""
    return call_overloaded(target, *arguments, **keywords)


def resolve_call(request: Request) -> Operation:
    """Either of those."""
    try:
        return forwarded(request, request.constant(0), range(1, len(request.types)))
    except Unsupported as refusal:
        asks = isinstance(refusal, _NeedsValues)
        if _lacks_values(request) and (request.function is call_with_values or asks):
            return dynamic(request)
        raise


def resolve_overload(request: Request) -> Operation | None:
    """A function, method or attribute that a user's `overload` implements for these types."""
    target = request.function
    if type(target) is intrinsics.Member:
        target = target.name, target.is_method
    elif str(getattr(target, "__module__", "")).startswith(("cfg.", "hooplc.")):
        return None
    if not read(registry.is_overloaded, target):
        return None
    types = tuple(
        registry.known_type(fact.constant.value)
        if fact.constant and type(fact.constant.value) is int
        else declared_type(described(fact))
        for fact in request.facts
    )
    try:
        found = read(registry.implementation_for, target, types, request.keywords)
    except Exception as error:
        reason = error.diagnostics[0].message if isinstance(error, CompileError) else repr(error)
        raise Unsupported(f"the overload of {request.name} refuses this call: {reason}") from None
    if found is target:
        return None
    if registry.asks_for_values(found) and _lacks_values(request):
        raise _NeedsValues(f"the overload of {request.name} needs a constant", "pass it one")
    if found:
        return forwarded(request, found, range(len(types)))
    if python_function(target):  # whose own body may be a mere stub
        message = _none_takes(request.name, types)
        raise Unsupported(message, "have one return an implementation for these types")
    return None


def _lacks_values(request: Request) -> bool:
    unknown = (fact.type for fact in request.facts if not fact.constant)
    return any(kind in (INT, INT64, STR) for kind in unknown)


def _none_takes(name: str, types: tuple[declared.Type, ...]) -> str:
    return f"no overload of {name} takes ({', '.join(str(declared.unliteral(x)) for x in types)})"
