"""What an operation that calls other code says of it, in its `detail`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

from cfg import Const, FunctionGraph
from hoopl._tuples import NamedTuple
from typeinfer.ir.bodies import Body
from typeinfer.ir.effects import Effects, Positions
from typeinfer.ir.operation import Apply, Operation, applied
from typeinfer.types import Type
from typeinfer.types.facts import Fact


class Signature(NamedTuple):
    """A function with the types of its graph's parameters: one thing to compile."""

    function: Any
    types: tuple[Type, ...]
    dialect: Hashable = None
    """What its own decorator says of its meaning, whatever its caller's does."""
    declared: Any = None
    """The types that its own decorator declares."""
    parallel: bool | None = None
    """Its option of that name, or None if that is the program's."""

    def __str__(self) -> str:
        name = getattr(self.function, "__qualname__", None) or self.function.name
        return f"{name}({', '.join(map(str, self.types))})"


class Outlined:
    """A typed graph that a stage cut out of a function. It is the `function` of a signature."""

    def __init__(self, graph: FunctionGraph, result: Type) -> None:
        self.graph, self.result, self.name = graph, result, graph.name


Source: TypeAlias = int | Const | tuple[int, int]
"""The position of an operand, a constant, or the positions of a tuple and of an item in it."""


def origin_of(source: Source) -> Positions:
    """The operand through which a source's memory is reached. A constant's may be any."""
    if isinstance(source, Const):
        return None
    return frozenset([source[0] if isinstance(source, tuple) else source])


class LibraryCall(NamedTuple):
    """The detail of an operation that has an implementation."""

    body: Body
    sources: Sequence[Source]
    """For each parameter, where its operand is, or its value."""
    types: Sequence[Type]
    inline: Callable[[Operation], Operation] | None
    """Gives the operation that runs the body. None if this is that operation."""
    function: object
    """The one that the body implements."""


class Invocation(NamedTuple):
    """The detail of an operation that calls a compiled function."""

    callee: Signature
    sources: tuple[int | Const, ...]
    """For each parameter, the position of its argument, or its default."""
    can_be_inlined: bool
    """False if the arguments are not simply operands. The sources then mean nothing."""

    def effects(self, summary: Effects) -> Effects:
        """The call's effects on its operands, given the callee's on its parameters."""
        if self.can_be_inlined:
            return summary.through([origin_of(source) for source in self.sources])
        return summary.through([None] * len(self.callee.types))


def invocation_of(node: object) -> Invocation | None:
    """What a node calls, if that is a compiled function."""
    detail = value.operation.detail if (value := applied(node)) else None
    return detail if type(detail) is Invocation else None


class Dispatch(NamedTuple):
    """The detail of an operation that runs one of several others, by the tags of its operands."""

    cases: tuple[tuple[tuple[Fact, ...], Operation], ...]
    """Each with what is known of the operands when it runs."""
    uniform: Operation | None = None
    """For unions that share a payload: an operation on those that gives every case's value."""
    inline: Callable[[Operation], Operation] | None = None
    """If some cases are library calls: gives the operation that runs their bodies."""


def has_body_to_inline(operation: Operation) -> bool:
    """Whether it calls a library function for real, and `detail.inline` can change that."""
    return type(detail := operation.detail) in (LibraryCall, Dispatch) and bool(detail.inline)


def on_payloads(value: Apply) -> Apply:
    """The value as an operation on plain numbers, if it is uniform. Its checks are left out."""
    detail = value.operation.detail
    uniform = detail.uniform if type(detail) is Dispatch else None
    return Apply(uniform, value.arguments) if uniform else value


def callees_of(operation: Operation) -> list[Signature]:
    """The compiled functions that an operation may call."""
    if type(detail := operation.detail) is Dispatch:
        return [callee for _, case in detail.cases for callee in callees_of(case)]
    return [detail.callee] if type(detail) is Invocation else []
