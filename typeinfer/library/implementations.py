"""Functions that are implemented in the compiled subset of Python.

An implementation is compiled by itself for the operands' types, which gives the call its type and
effects. The call stays one node, and still runs the real function. The rule `inline_library` then
makes it run the body, which lowering copies into the caller. So loops and fusion see one
operation, and the back end sees the body with the caller's constants and temporaries.
"""

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from cfg import interpret
from hoopl._frozen import evolve
from typeinfer.ir.calls import LibraryCall, Source, origin_of
from typeinfer.ir.effects import ALLOCATES, ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.python.calls import bind
from typeinfer.library.python.forwarding import picked_data, picked_facts, picked_values
from typeinfer.machine import Datum, Machine, Record
from typeinfer.types import NEVER, Static, Type
from typeinfer.types.contents import described

Function = TypeVar("Function", bound=Callable[..., Any])


class Accepts(NamedTuple):
    """In the `Annotated` type of a parameter: the operands that an implementation is for."""

    test: Callable[[Any], object]
    """Of the operand's type."""
    known: bool | None = False
    """True if the operand must be a constant, and None if it may be. The body then knows it."""


class Library(Table):
    """A table of functions that are written in the Python that compiles."""

    _is_built_in = False

    def implements(self, *functions: Hashable) -> Callable[[Function], Function]:
        """Compile the decorated function in place of these, wherever its parameters fit the call.

        It declines with `raise NotImplementedError`, before it has stored anything. If the types
        decide that, the next implementation is asked. If not, the real function is called then.
        """

        def add(implementation: Function) -> Function:
            if not isinstance(implementation, FunctionType):
                raise TypeError(f"an implementation is a plain function, not {implementation!r}")
            resolver = partial(_resolve, implementation, self)
            self.resolves(*functions, keywords=True)(resolver)
            return implementation

        return add

    def _inlined(self, operation: Operation) -> Operation:
        return inlined(operation)


def _resolve(implementation: FunctionType, library: Library, request: Request) -> Operation | None:
    try:
        sources = bind(implementation, len(request.types), request.keywords)
    except Unsupported:
        return None
    if tuple in map(type, sources):  # `*args`
        return None
    return library_call(implementation, sources, request, library._is_built_in, library._inlined)


def library_call(
    implementation: FunctionType,
    sources: Sequence[Source],
    request: Request,
    is_built_in: bool,
    inline: Callable[[Operation], Operation] | None = None,
) -> Operation | None:
    """The call, with this implementation and a source for each of its parameters, if they fit."""
    if (types := _parameter_types(implementation, sources, request)) is None:
        return None
    body = request.context.callees.body(implementation, types, is_built_in=is_built_in)
    if body is None or (body.result is NEVER and (is_built_in or body.may_decline)):
        return None
    effects = body.effects.through(list(map(origin_of, sources))) | ALLOCATES
    if not is_built_in:
        effects = ANYTHING  # nothing is known of the real function
    numpy_name = request.name if "numpy" in sys.modules else ""
    call = request.in_python(body.result, effects, numpy_name=numpy_name)
    return evolve(
        call, detail=LibraryCall(body, sources, types, inline or inlined, request.function)
    )


def _parameter_types(
    implementation: FunctionType, sources: Sequence[Source], request: Request
) -> tuple[Type, ...] | None:
    """None if an operand is not accepted. That of a known value is `Static`."""
    types = []
    facts = picked_facts(sources, request.facts)
    for name, fact in zip(implementation.__code__.co_varnames, facts, strict=False):
        kind = described(fact)
        for accepts in getattr(implementation.__annotations__.get(name), "__metadata__", ()):
            if type(accepts) is not Accepts:
                continue
            if not accepts.test(kind) or (accepts.known and not fact.constant):
                return None
            if accepts.known is not False and fact.constant:
                kind = Static(fact.constant)
        types.append(kind)
    return tuple(types)


def inlined(operation: Operation) -> Operation:
    """The operation that runs a library function's body, and the real one only if that declines."""
    call: LibraryCall = operation.detail
    body, parameters = call.body, list(zip(call.sources, call.types, strict=True))

    def meaning(*values: Any) -> Any:
        arguments = picked_values(call.sources, operation.operands, values)
        try:
            return interpret(body.graph, arguments)
        except NotImplementedError:
            pass
        except Exception as error:
            raise error.with_traceback(None if body.is_built_in else error.__traceback__) from None
        return operation.meaning(*values)

    def expand(m: Machine, *data: Datum) -> Datum:
        def argument(source: Source, kind: Type) -> Datum:
            if type(kind) is Static:
                return Record(kind)
            return picked_data([source], m, data)[0]

        arguments = [argument(*parameter) for parameter in parameters]
        return m.inline(body, arguments, lambda: operation.expand(m, *data))

    return evolve(
        operation,
        name=f"inlined {operation.name}",
        meaning=meaning,
        expand=expand,
        detail=call._replace(inline=None),
    )
