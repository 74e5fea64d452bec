"""Calls to Python functions, which are compiled for the types that they are given."""

import inspect
import operator
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

from cfg import Const
from cfg.interpreter import Activation
from typeinfer.machine import Datum, Machine, Record
from typeinfer.operations.operation import Effect, Operation
from typeinfer.operations.table import ANY_ERROR, Request, Signature, Table, Unsupported
from typeinfer.types import Closure, Type, type_of

table = Table()


class Invocation(NamedTuple):
    """The detail of a call's operation."""

    callee: Signature
    sources: tuple[int | Const, ...]
    """For each parameter, the position of its argument, or its default."""
    can_be_inlined: bool


def python_function(callee: Any) -> FunctionType | None:
    """The function to compile for a call of `callee`, which may be decorated with `jit`."""
    if type(callee) is not FunctionType:
        callee = getattr(callee, "__dict__", {}).get("py_func")
    if type(callee) is not FunctionType:
        return None
    # A library's own Python is no numeric code, and would only give errors about its insides.
    package = callee.__globals__.get("__name__", "").partition(".")[0]
    return None if package in _LIBRARIES else callee


_LIBRARIES = frozenset({"cfg", "numpy", "scipy"})


@table.fallback
def resolve_function(request: Request) -> Operation | None:
    if not (function := python_function(request.function)):
        return None
    sources = _bind(function, len(request.types), request.keywords)
    return _call(request, function, sources, request.types, is_closure=False)


@table.resolves(operator.call, keywords=True)
def resolve_closure(request: Request) -> Operation | None:
    """The callee is the first operand, and what it captured follows the arguments."""
    if not request.types or not isinstance(closure := request.types[0], Closure):
        return None
    definition, arguments = closure.definition, request.types[1:]
    try:
        sources = definition.bind(len(arguments) - len(request.keywords), request.keywords)
    except TypeError as error:
        raise Unsupported(str(error)) from None
    return _call(request, definition, sources, (*arguments, *closure.captured), is_closure=True)


def _bind(function: FunctionType, count: int, keywords: Sequence[str]) -> list[int | Const]:
    split = count - len(keywords)
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        bound = signature.bind(*range(split), **{k: split + i for i, k in enumerate(keywords)})
    except TypeError as error:
        raise Unsupported(f"this call of {function.__name__}() is wrong: {error}") from None
    parameters = signature.parameters.values()
    if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        raise Unsupported(
            f"{function.__name__}() takes *args or **kwargs, which are not supported",
            "name each parameter",
        )
    return [bound.arguments.get(each.name, Const(each.default)) for each in parameters]


def _call(
    request: Request,
    function: Any,
    sources: Sequence[int | Const],
    available: Sequence[Type],
    *,
    is_closure: bool,
) -> Operation:
    types = [type_of(s.value) if isinstance(s, Const) else available[s] for s in sources]
    dialect = getattr(getattr(request.function, "_options", None), "dialect", None)
    callee, callees = Signature(function, tuple(types), dialect), request.context.callees
    result = callees.result_type(callee)

    def meaning(*values: Any) -> Activation:
        values = (*values[1:], *values[0].captured) if is_closure else values
        arguments = [s.value if isinstance(s, Const) else values[s] for s in sources]
        return Activation(callees.final_graph(callee), arguments, result.coerce)

    def expand(m: Machine, *data: Any) -> Datum:
        data = (*data[1:], *data[0].fields) if is_closure else data
        arguments = [m.literal(s.value) if isinstance(s, Const) else data[s] for s in sources]
        return m.call_compiled(callee, arguments, result)

    return Operation(
        f"call {str(callee).partition('(')[0]}",
        request.types,
        result,
        meaning,
        expand,
        checks=(ANY_ERROR,),
        effect=Effect.WRITES,
        detail=Invocation(callee, tuple(sources), not is_closure and not dialect),
    )


def make_closure(definition: Any, captured: Sequence[Type], meaning: Any) -> Operation:
    kind = Closure(definition, tuple(captured))
    return Operation(
        f"closure {definition.name}",
        kind.captured,
        kind,
        meaning,
        lambda m, *data: Record(kind, data),
        effect=Effect.READS,  # folding it would make a function with no source
    )
