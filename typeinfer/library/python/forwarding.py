"""Calls that stand for another call, with the operands rearranged."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cfg import Const
from typeinfer.ir.calls import Invocation, LibraryCall, Source, origin_of
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import Request
from typeinfer.machine import Datum, Machine
from typeinfer.types import Scalar, Static, Type
from typeinfer.types.facts import Fact, fact_of_constant


def resolved(request: Request) -> Operation:
    """The table's operation for a request. A compiled callee has found its own arrays' classes."""
    operation = request.context.table.resolve(request)
    if type(operation.detail) is Invocation or type(operation.result) is Scalar:
        return operation
    from typeinfer.library.python.memmaps import with_result_class

    return with_result_class(request, operation)


def _picked(
    sources: Iterable[Source],
    operands: Sequence[Any],
    constant: Callable[[Const], Any],
    items_of: Callable[[int], Sequence[Any]],
) -> list[Any]:
    def pick(source: Source) -> Any:
        if isinstance(source, tuple):
            return items_of(source[0])[source[1]]
        return constant(source) if isinstance(source, Const) else operands[source]

    return list(map(pick, sources))


def picked_facts(sources: Iterable[Source], facts: Sequence[Fact]) -> list[Fact]:
    """The fact of each source, given those of the operands."""
    return _picked(sources, facts, fact_of_constant, lambda at: facts[at].items)


def picked_values(
    sources: Iterable[Source], types: Sequence[Any], values: Sequence[Any]
) -> list[Any]:
    """The value of each source, given the types and values of the operands."""
    return _picked(sources, values, lambda c: c.value, lambda at: types[at].take_apart(values[at]))


def picked_data(sources: Iterable[Source], m: Machine, data: Sequence[Any]) -> list[Datum]:
    """The datum of each source, given those of the operands."""
    return _picked(sources, data, lambda c: m.literal(c.value), lambda at: data[at].fields)


def forwarded(
    request: Request,
    function: Callable[..., object],
    sources: Iterable[Source],
    keywords: Sequence[str] | None = None,
) -> Operation:
    """An operation on the request's operands that calls `function` on `sources`."""
    listed = list(sources)
    names = request.keywords if keywords is None else keywords
    inner = resolved(Request(request.context, function, picked_facts(listed, request.facts), names))

    def meaning(*values: Any) -> Any:
        return inner.evaluate(picked_values(listed, request.types, values))

    def expand(m: Machine, *data: Datum) -> Any:
        return inner.apply(m, *picked_data(listed, m, data))

    return Operation(
        inner.name,
        request.types,
        inner.result,
        meaning,
        expand,
        checks=tuple(checks_of([inner])),
        effect=inner.effects.through(list(map(origin_of, listed))),
        known=inner.known,
        stores=inner.stores,
        refine=lambda *facts: inner.result_fact(lambda: picked_facts(listed, facts)),
        detail=_detail_through(inner, listed, request),
    )


def forwarded_call(
    request: Request,
    kind: Type,
    callee: Source,
    arguments: Iterable[Source],
    keywords: Sequence[str] | None = None,
) -> Operation:
    """Call a function that is itself among the operands, and has this type."""
    if isinstance(kind, Static):
        return forwarded(request, kind.value, arguments, keywords)
    return forwarded(request, operator.call, [callee, *arguments], keywords)


def _detail_through(inner: Operation, sources: Sequence[Source], request: Request) -> Any:
    """What lets a call of compiled code be inlined, in terms of the request's operands."""
    if type(call := inner.detail) is Invocation:
        return _redirected(call, sources)
    if type(call) is not LibraryCall or tuple in map(type, call.sources):
        return None
    if inner.operands != tuple(fact.type for fact in picked_facts(sources, request.facts)):
        return None
    moved = [each if isinstance(each, Const) else sources[each] for each in call.sources]  # type: ignore[index]
    return call._replace(sources=moved, function=None)


def _redirected(call: Invocation, sources: Sequence[Source]) -> Invocation:
    whole = [source for source in sources if not isinstance(source, tuple)]
    if not call.can_be_inlined or len(whole) < len(sources):
        return Invocation(call.callee, (), can_be_inlined=False)
    return call._replace(
        sources=tuple(s if isinstance(s, Const) else whole[s] for s in call.sources)
    )
