"""The steps of a generator. It is a container of what it yields, and other code runs at each."""

from collections.abc import Iterator
from typing import Any

from cfg.ir import generators, intrinsics
from cfg.ir.generators import Pause
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.items import as_item, class_of, items_of, store
from typeinfer.library.python.forwarding import forwarded
from typeinfer.machine import Datum, Machine, Record
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import NONE, OBJECT, OWNER, Array, Object, Range, Tuple
from typeinfer.types.facts import NOTHING, fact_of_container

table = Table()

_ARE_OPEN = bytes, list, str, tuple, Iterator
_REASONS: dict[Any, Pause] = {
    generators.yield_item: Pause.YIELD,
    generators.yield_from: Pause.DELEGATE,
    generators.finish: Pause.RETURN,
}


@table.resolves(generators.start)
def resolve_start(request: Request) -> Operation | None:
    """The result only has a fact: a generator that held itself would never be freed."""
    kind, fact = Object(Iterator), fact_of_container(Iterator, NOTHING)

    def expand(m: Machine) -> Datum:
        m.pause(Pause.START, m.literal(None))
        return Record(kind, [m.constant(OWNER, 0)])

    return request.operation(kind, expand, ANY_ERROR, effect=ANYTHING, refine=lambda: fact)


@table.resolves(intrinsics.opened)
def resolve_opened(request: Request) -> Operation | None:
    """What a generator expression or a `yield from` is to run over."""
    [kind], [fact] = request.types, request.facts
    if not isinstance(kind, (Array, Range, Tuple)) and class_of(kind) not in _ARE_OPEN:
        return forwarded(request, iter, [0])
    return request.operation(kind, lambda m, items: items, refine=lambda *_: fact)


@table.resolves(*_REASONS)
def resolve_pause(request: Request) -> Operation | None:
    """`yield`, `yield from` and `return`. What is sent or given back is an `object`."""
    reason, given = _REASONS[request.function], request.facts[1]
    items = items_of(given) if reason is Pause.DELEGATE else as_item(given)
    return request.operation(
        NONE if reason is Pause.RETURN else OBJECT,
        lambda m, _generator, operand: m.pause(reason, operand),
        ANY_ERROR,
        effect=ANYTHING,
        stores=() if reason is Pause.RETURN else (store(request, items),),
    )
