"""Loops over instances, and the built-ins that take their items, by a compiled `__iter__`."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from cfg.ir import intrinsics
from hoopl._frozen import evolve
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.instances.members import compilable, member, plain_class
from typeinfer.library.instances.written import call_written, constants, passed_on
from typeinfer.library.objects.items import gives_item
from typeinfer.types import NEVER, Object
from typeinfer.types.facts import NOTHING, Fact

table = Table()


def iterator_of(instance: Any) -> Any:
    """`iter(instance)`, where its class hands the work to another iterator."""
    return instance.__iter__()


def stepped_through(instance: Any) -> Iterator[Any]:
    """The items of an instance whose iterator is of a class with a `__next__`."""
    return _steps(instance.__iter__())


def _steps(iterator: Any) -> Iterator[Any]:
    while True:
        try:
            item = iterator.__next__()
        except StopIteration:
            return
        yield item


def _opener(request: Request, fact: Fact) -> Any:
    """Which of those gives an instance's items with their type. None if neither does."""
    assert fact.type
    owner = plain_class(fact.type)
    if compilable(member(owner, "__iter__")):
        iterator = request.part(iterator_of, fact).result
        if iterator in (Object(Iterator), NEVER):
            return iterator_of
        if compilable(member(plain_class(iterator), "__next__")):
            return stepped_through
    if owner and (fields := request.context.callees.gathering):
        fields.expose([fact])
    return None


@table.resolves(all, any, deque, enumerate, frozenset, list, set, sorted, sum, tuple, keywords=True)
@table.resolves(iter, max, min, zip, keywords=True)
@table.resolves(intrinsics.iteration_length, intrinsics.spread, intrinsics.unpack)
@table.resolves(intrinsics.opened)
def resolve_consumer(request: Request) -> Operation | None:
    """A function that only iterates over an operand is given an iterator in its place."""
    function, count = request.function, len(request.types) - len(request.keywords)
    at = 0
    if function is zip:
        at = next((at for at in range(count) if plain_class(request.types[at])), 0)
    if not count or (function in (iter, max, min) and count > 1):
        return None
    opener = _opener(request, request.facts[at])
    if not opener or (function in (iter, intrinsics.opened) and opener is stepped_through):
        return None
    parameters, arguments = passed_on(request)
    lines = [f"x{at} = opener(x{at})", f"return function({arguments})"]
    given = constants(function=function, opener=opener) | parameters
    return call_written(request, "consume", given, lines)


@table.resolves(intrinsics.loop_item)
def resolve_item(request: Request) -> Operation | None:
    """The item that a loop's cursor has fetched."""
    whole, *others = request.facts
    if not (opener := _opener(request, whole)):
        return None
    iterator = request.part(opener, whole).result_fact(lambda: [whole])
    if iterator.type is NEVER:
        return gives_item(request, NOTHING)
    return evolve(request.part(intrinsics.loop_item, iterator, *others), operands=request.types)
