"""Tuples, and the slices and list displays that are built like them."""

import operator
import struct
from collections.abc import Sequence
from functools import reduce
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from cfg.ir.values import MAX_TUPLE_DEPTH, MAX_TUPLE_ITEMS, is_small_tuple
from hoopl._frozen import evolve
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import AlwaysRaises, Request, Table, Unsupported
from typeinfer.library.python.comparisons import RELATIONS
from typeinfer.library.python.forwarding import forwarded
from typeinfer.machine import Check, Datum, Machine, Record, Word
from typeinfer.machine.conversions import truth
from typeinfer.machine.words import is_too_large
from typeinfer.types import (
    BOOL,
    BOOL_,
    INT,
    STR,
    Compound,
    List,
    Object,
    Scalar,
    Slice,
    Tuple,
    leaves,
)
from typeinfer.types.contents import containers_in
from typeinfer.types.facts import Fact, fact_of_items, fact_of_type

table = Table()

TUPLE_BOUNDS = Check("tuple bounds", IndexError)
_MADE_BY: dict[Any, Compound] = {
    intrinsics.make_tuple: Tuple(()),
    intrinsics.make_list: List(()),
    slice: Slice(()),
}


def rearrangement(request: Request, like: Compound, pick: Any) -> Operation:
    """An operation that only moves items about. `pick` does so to facts and to data alike."""

    def refine(*facts: Fact) -> Fact:
        return fact_of_items(like, pick(*facts, items=lambda fact: fact.items))

    kind = refine(*request.facts).type
    assert kind
    if not is_small_tuple(kind, lambda part: getattr(part, "items", ())):
        limits = f"{MAX_TUPLE_ITEMS:,} items and {MAX_TUPLE_DEPTH} levels"
        raise Unsupported(f"this tuple is too large: the limit is {limits}", "use an array")

    def expand(m: Machine, *data: Datum) -> Record:
        return Record(kind, pick(*data, items=lambda record: record.fields))

    return request.operation(kind, expand, refine=refine)


def is_sequence(kind: object) -> bool:
    """Whether a type is a tuple's or a list display's."""
    return isinstance(kind, (Tuple, List))


def _are_tuples(request: Request) -> bool:
    return len(request.types) == 2 and all(isinstance(kind, Tuple) for kind in request.types)


@table.resolves(*_MADE_BY)
def resolve_display(request: Request) -> Operation | None:
    """`(a, b)`, `[a, b]` and `slice(a, b)`."""
    if request.function is slice and len(request.types) != 3:
        gap = Const(None)
        sources: Any = {1: [gap, 0, gap], 2: [0, 1, gap]}.get(len(request.types))
        return forwarded(request, slice, sources) if sources else None
    return rearrangement(request, _MADE_BY[request.function], lambda *parts, items: parts)


@table.resolves(*op.ADD.functions)
def resolve_concatenation(request: Request) -> Operation | None:
    """`t + u`."""
    if not _are_tuples(request):
        return None
    return rearrangement(request, Tuple(()), lambda a, b, items: items(a) + items(b))


@table.resolves(*op.MUL.functions)
def resolve_repetition(request: Request) -> Operation | None:
    """`t * count`, for a constant count."""
    for whole, count in ((0, 1), (1, 0)):
        if isinstance(request.types[whole], Tuple) and type(request.constant(count)) is int:
            times = min(request.constant(count), MAX_TUPLE_ITEMS + 1)
            break
    else:
        return None
    return rearrangement(request, Tuple(()), lambda *both, items: items(both[whole]) * times)


@table.resolves(tuple, intrinsics.spread)
def resolve_conversion(request: Request) -> Operation | None:
    """`tuple(t)` and `*t`."""
    if not request.types:
        return request.known(())
    if len(request.types) > 1 or not is_sequence(request.types[0]):
        return None
    return rearrangement(request, Tuple(()), lambda whole, items: items(whole))


@table.resolves(intrinsics.method("count"), intrinsics.method("index"))
def resolve_search(request: Request) -> Operation | None:
    """`t.count(x)` and `t.index(x)`, by the interpreter."""
    return request.in_python(INT) if is_sequence(request.types[0]) else None


@table.resolves(len, intrinsics.iteration_length)
def resolve_length(request: Request) -> Operation | None:
    """`len(t)`."""
    if len(request.types) == 1 and is_sequence(request.types[0]):
        return evolve(request.known(len(request.types[0].items)), meaning=len)
    return None


@table.resolves(intrinsics.unpack)
def resolve_unpack(request: Request) -> Operation | None:
    """`a, b = t`."""
    if not is_sequence(request.types[0]):
        return None
    try:
        intrinsics.unpack(request.types[0].items, request.constant(1))
    except ValueError as error:
        raise AlwaysRaises(error) from None
    return rearrangement(request, Tuple(()), lambda whole, _count, items: items(whole))


@table.resolves(intrinsics.get_item)
def resolve_item(request: Request) -> Operation | None:
    """`t[i]`, and `t[i:j]` with constant bounds."""
    if len(request.types) != 2 or not is_sequence(request.types[0]):
        return None
    (sequence, index_type), index = request.types, request.constant(1)
    if type(index_type) is Slice and index is not None and isinstance(sequence, Tuple):
        try:
            sequence.items[index]
        except (TypeError, ValueError) as error:
            raise AlwaysRaises(error) from None
        return rearrangement(request, Tuple(()), lambda whole, _, items: items(whole)[index])
    if type(index_type) is not Scalar or index_type.kind not in "biu" or index_type is BOOL_:
        return None
    length = len(sequence.items)
    if index is None and length:
        return _item_at_any_index(request)
    if index is None or not -length <= index < length:
        raise AlwaysRaises(IndexError(_out_of_range(sequence)))
    return item_at(request, index)


def item_at(request: Request, index: int) -> Operation:
    """The operation that gives one item of the first operand."""
    return request.operation(
        request.types[0].items[index],
        lambda m, whole, *_: whole.fields[index],
        refine=lambda whole, *_: whole.items[index],
        detail=index,
    )


def _out_of_range(sequence: Compound) -> str:
    return f"{'list' if isinstance(sequence, List) else 'tuple'} index out of range"


def _item_at_any_index(request: Request) -> Operation:
    sequence, length = request.types[0], len(request.types[0].items)
    kind = request.common_type(request.facts[0].items, "a tuple that is indexed by a variable")

    def expand(m: Machine, whole: Record, index: Word) -> Datum:
        signed = index.type.kind != "u"
        index = index.cast(INT)
        position = (index < 0).select(index + length, index) if signed else index
        m.check(TUPLE_BOUNDS, lambda: position.unsigned() >= length, _out_of_range(sequence))
        if length > 4 and all(isinstance(item, Word) for item in whole.fields):
            return _look_up(m, whole.fields, position)
        chosen = m.cell(whole.fields[0])
        for i, item in enumerate(whole.fields[1:], 1):
            with m.when(position.equals(i)):
                chosen.set(item)
        result: Datum = chosen.get()
        return result

    def refine(whole: Fact, _index: Fact) -> Fact:
        """Containers keep their sites, so that a store through the item reaches them."""
        fact = reduce(request.context.lattice.join, whole.items)
        return fact if any(containers_in(fact)) else fact_of_type(kind)

    operands = sequence.with_items([kind] * length), request.types[1]
    return request.operation(kind, expand, TUPLE_BOUNDS, operands=operands, refine=refine)


def _look_up(m: Machine, items: Sequence[Word], position: Word) -> Word:
    """Read from a table in memory, which is laid down once if the items are constants."""
    kind, values = items[0].type, [item.constant for item in items]
    if None in values or any(map(is_too_large, items)):
        address = m.stack(kind.size * len(items))
        for i, item in enumerate(items):
            m.store(item, m.offset(address, i * kind.size))
    else:
        code = {"f": "..fd", "i": "bhiq"}.get(kind.kind, "BHIQ")[kind.size.bit_length() - 1]
        packed = struct.pack(f"{len(values)}{code}", *values)
        address = m.offset(m.address_of(packed), bytes.__basicsize__ - 1)
    return m.load(kind, address, [(position, position.like(kind.size))])


@table.resolves(*RELATIONS)
def resolve_comparison(request: Request) -> Operation | None:
    """`t < u` and the like. The first items that differ decide, and otherwise the lengths."""
    if not _are_tuples(request):
        return None
    left, right = (fact.items for fact in request.facts)
    pairs = list(zip(left, right, strict=False))
    if any(isinstance(part, Object) and part != STR for part in leaves(request.types)):
        return None
    differ = [request.part(operator.ne, *pair) for pair in pairs]
    decide = [request.part(request.function, *pair) for pair in pairs]
    if any(part.result not in (BOOL, BOOL_) for part in differ + decide):
        return None
    by_length = request.function(len(left), len(right))

    def expand(m: Machine, a: Record, b: Record) -> Word:
        def outcome(start: int, stop: int) -> tuple[Word, Word]:
            """Whether some of these items differ, and if so the result."""
            if stop - start == 1:
                items = a.fields[start], b.fields[start]
                differs = truth(m, differ[start].apply(m, *items))
                if request.function in (operator.eq, operator.ne):
                    return differs, m.constant(BOOL, request.function is operator.ne)
                return differs, truth(m, decide[start].apply(m, *items))
            # By halves, since LLVM takes cubic time over one long chain.
            middle = (start + stop) // 2
            (early, first), (late, second) = outcome(start, middle), outcome(middle, stop)
            return early | late, early.select(first, second)

        differs, holds = outcome(0, len(pairs)) if pairs else [m.constant(BOOL, False)] * 2
        return differs.select(holds, by_length)

    return request.operation(BOOL, expand, *checks_of(differ + decide))


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    """`x in t`."""
    if not is_sequence(request.types[1]):
        return None
    if any(isinstance(part, Object) and part != STR for part in leaves(request.types)):
        return None
    tests = [request.part(operator.eq, item, request.facts[0]) for item in request.facts[1].items]
    if any(test.result not in (BOOL, BOOL_) for test in tests):
        return None
    negated = request.function is intrinsics.is_not_in
    if all(test.known for test in tests):
        return request.known(any(test.known and test.known.value for test in tests) != negated)

    def expand(m: Machine, wanted: Datum, whole: Record) -> Word:
        found = m.constant(BOOL, False)
        for test, item in zip(tests, whole.fields, strict=True):
            found |= truth(m, test.apply(m, item, wanted))
        return ~found if negated else found

    return request.operation(BOOL, expand, *checks_of(tests))
