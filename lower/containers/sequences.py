"""The operations of unboxed lists, deques, and tuples of any length."""

import operator
from collections import deque
from collections.abc import Iterator
from functools import partial

from cfg.ir import intrinsics
from cfg.ir.intrinsics import method
from lower.containers.cells import Cell
from lower.containers.forms import (
    FIRST,
    INDEX,
    LIST,
    MUTABLE,
    SEQUENCE,
    SLICE,
    Binding,
    Call,
    Each,
    Of,
    Pattern,
    Place,
    Sought,
    Source,
    T,
    comparable,
    form,
)
from lower.containers.keys import are_equal, key_of
from lower.containers.storage import BUFFER, LENGTH, MAXLEN, discard, retain, taken
from lower.containers.values import Items, Unboxed
from typeinfer.ir.lists import LIST_LOAD, LIST_STORE
from typeinfer.machine import Datum, Record, Word
from typeinfer.machine.checks import Index
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.slices import cut, is_slice
from typeinfer.types import INT, NONE, Tuple, Type

DEQUE, TUPLE = partial(Of, [deque]), partial(Of, [tuple])
LIST_OR_TUPLE = partial(Of, [list, tuple])


# Making


@form(intrinsics.new_list, rest=T, gives=LIST(T))
@form(list, deque, gives=SEQUENCE(T))
def display(call: Call, *given: Datum) -> Items:
    """`[a, b]`, `list()` and `deque()`."""
    made: Items = call.new()
    if given:
        made.reserve(back=len(given))
        made.set_number(LENGTH, len(given))
    for position, item in enumerate(given):
        made.store(position, item)
        retain(call.m, item)
    return made


def add_all(items: Items, source: Source) -> Items:
    """Append whatever a source gives."""
    if isinstance(source.container, Items) and items.kind.python_class is deque:
        copied = Unboxed(list, items.kind.items).new(items.m)  # the source may be the deque itself
        copied.copy_in(source.container, 0, source.size)
        copied.each(items.append)
    elif isinstance(source.container, Items):
        items.copy_in(source.container, 0, source.size)
    else:
        items.reserve(back=0 if items.kind.python_class is deque else source.size)
        source.each(items.append)
    return items


@form(list, deque, tuple, intrinsics.spread, on=[Each(T)], gives=SEQUENCE(T))
def collect(call: Call, source: Source) -> Items:
    """`list(items)`."""
    return add_all(call.new(), source)


@form(deque, on=[Each(T), INDEX], keywords=("maxlen",), gives=DEQUE(T))
@form(deque, on=[Each(T), INDEX], gives=DEQUE(T))
def bounded(call: Call, source: Source, most: Word) -> Items:
    """`deque(items, maxlen)`."""
    return add_all(_empty_and_bounded(call, most), source)


@form(deque, on=[INDEX], keywords=("maxlen",), gives=DEQUE(T))
def _empty_and_bounded(call: Call, most: Word) -> Items:
    call.fail_like(most < 0, partial(deque, maxlen=-1))
    made: Items = call.new()
    made.set_number(MAXLEN, most)
    return made


@form(operator.add, operator.iadd, on=[Each(T, only=[tuple])] * 2, gives=TUPLE(T))
@form(operator.add, on=[Each(T, only=[list])] * 2, gives=LIST(T))
def concatenate(call: Call, left: Source, right: Source) -> Items:
    """`a + b`, where either may have a fixed length."""
    made: Items = call.new()
    made.reserve(back=left.size + right.size)
    return add_all(add_all(made, left), right)


@form(method("copy"), on=[MUTABLE(T)], gives=MUTABLE(T))
def copy(call: Call, items: Items) -> Items:
    """`items.copy()`."""
    made: Items = call.new()
    made.copy_in(items, 0, items.length)
    if made.kind.python_class is deque:
        made.set_number(MAXLEN, items.number(MAXLEN))
    return made


@form(operator.mul, on=[LIST_OR_TUPLE(T), INDEX], gives=LIST_OR_TUPLE(T))
def repeat(call: Call, items: Items, times: Word) -> Items:
    """`items * n`."""
    made, total = call.new(), _total(items, times)
    made.reserve(back=total)
    made.copy_in(items, 0, items.length.at_most(total))
    return _fill_up(made, total)


def _total(items: Items, times: Word) -> Word:
    operands = items.length, times.at_least(0)
    total, is_huge = items.m.overflowing(Primitive.MULTIPLY_OVERFLOWS, *operands)
    return is_huge.select(INT.max, total)


def _fill_up(items: Items, total: Word) -> Items:
    """Repeat the items, by doubling them, until there are so many."""
    items.reserve(back=total - items.length)
    with items.m.while_(lambda: items.length < total, small=True):
        items.copy_in(items, 0, items.length.at_most(total - items.length))
    return items


@form(operator.mul, on=[INDEX, LIST(T)], gives=LIST(T))
def _repeat_reflected(call: Call, times: Word, items: Items) -> Items:
    return repeat(call, items, times)


# Items by position


def _position(call: Call, items: Items, index: Word, checks: Index | None = None) -> Word:
    """An index counted from the front, or the error that the call gives for an empty container."""
    m, length = call.m, items.length
    if not checks or m.needs(checks.negative):
        index = (index < 0).select(index + length, index)
    if not checks or m.needs(checks.bounds):
        zeros = [0] * (len(call.operands) - 1)
        sample = partial(call.function, items.kind.python_class(), *zeros)
        call.fail_like(index.unsigned() >= length.unsigned(), sample)
    return index


@form(intrinsics.get_item, on=[SEQUENCE(T), INDEX], gives=T)
def get_item(call: Call, items: Items, index: Word) -> Datum:
    """`items[i]`."""
    return items.shared(items.load(_position(call, items, index, LIST_LOAD)))


@form(intrinsics.set_item, on=[MUTABLE(T), T, INDEX])
def set_item(call: Call, items: Items, item: Datum, index: Word) -> None:
    """`items[i] = x`."""
    _replace(items, _position(call, items, index, LIST_STORE), item)


def _replace(items: Items, position: Word, item: Datum) -> None:
    old = items.load(position)
    retain(items.m, item)
    items.store(position, item)
    discard(items.m, old)


@form(operator.delitem, on=[MUTABLE(T), INDEX])
def delete_item(call: Call, items: Items, index: Word) -> None:
    """`del items[i]`."""
    discard(call.m, _take_at(items, _position(call, items, index)))


def _take_at(items: Items, position: Word) -> Datum:
    item = items.load(position)
    items.close_gap(position, position.like(1))
    return item


class _Unpacked(Pattern):
    """A tuple, each of whose fields is read from one place."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def bind_result(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> None:
        for item in kind.items if isinstance(kind, Tuple) else [kind]:
            self.place.bind_result(binding, item, cells)


@form(intrinsics.unpack, on=[SEQUENCE(T), INDEX], gives=_Unpacked(T))
def unpack(call: Call, items: Items, count: Word) -> Datum:
    """`a, b = items`."""
    call.fail_in_python(items.length.differs(count))
    fields = [items.shared(items.load(position)) for position in range(count.constant)]
    return Record(Tuple(tuple(each.type for each in fields)), fields)


# Slices


@form(intrinsics.get_item, on=[LIST_OR_TUPLE(T), SLICE], gives=LIST_OR_TUPLE(T))
def get_slice(call: Call, items: Items, bounds: Record) -> Items:
    """`items[i:j:k]`."""
    m, (first, count, step) = call.m, cut(call.m, items.length, *bounds.fields)
    made: Items = call.new()
    if step.constant == 1:
        made.copy_in(items, first, count)
        return made
    made.reserve(back=count)
    with m.count(count) as done:
        made.append(items.load(first + done * step))
    m.spend(count)
    return made


def _has_no_step(kind: Type) -> bool:
    return is_slice(kind) and kind.fields[2] == NONE


_RUN = Pattern(_has_no_step)


@form(operator.delitem, on=[LIST(T), _RUN])
def delete_slice(call: Call, items: Items, bounds: Record) -> None:
    """`del items[i:j]`."""
    first, count, _ = cut(call.m, items.length, *bounds.fields)
    items.discard_each(first, first + count)
    items.close_gap(first, count)


@form(intrinsics.set_item, on=[LIST(T), Each(T), SLICE])
def set_slice(call: Call, items: Items, source: Source, bounds: Record) -> None:
    """`items[i:j:k] = others`. They are copied first, since they may be the list itself."""
    m, (first, count, step) = call.m, cut(call.m, items.length, *bounds.fields)
    fresh = items.kind.new(m)
    assert isinstance(fresh, Items)
    given = add_all(fresh, source).length
    if not _has_no_step(bounds.type):
        is_extended = bounds.fields[2].differs(1)
        message = "attempt to assign sequence of size {} to extended slice of size {}"
        m.fail_if(is_extended & given.differs(count), ValueError, message, given, count)
        start = cut(m, items.length, *bounds.fields[:2], m.literal(None))[0]
        first = is_extended.select(first, start)
    items.reserve(back=(given - count).at_least(0))
    with m.count(count if items.packing.owners else count.like(0), small=True) as done:
        discard(m, items.load(first + done * step))
    with m.when(given > count):
        items.open_gap(first, given - count)
    with m.when(given < count):
        items.close_gap(first, count - given)
    with fresh.positions() as done:
        items.store(first + done * step, fresh.load(done))
    fresh.set_number(LENGTH, 0)  # its references have moved


# Growing


@form(method("append"), on=[MUTABLE(T), T])
def append(call: Call, items: Items, item: Datum) -> None:
    """`items.append(x)`."""
    items.append(item)


@form(method("appendleft"), on=[DEQUE(T), T])
def append_left(call: Call, items: Items, item: Datum) -> None:
    """`items.appendleft(x)`."""
    _push_front(items, item)
    retain(call.m, item)
    items.trim(at_front=False)


def _push_front(items: Items, item: Datum) -> None:
    m = items.m
    with m.when(items.address(-1) < items.pointer(BUFFER), rarely=True):
        items.reserve(front=1)
    items.shift_front(-1)
    items.store(0, item)
    items.note_change()


@form(operator.imul, on=[LIST(T), INDEX], gives=FIRST)
def repeat_in_place(call: Call, items: Items, times: Word) -> Items:
    """`items *= n`."""
    with call.m.when(times <= 0):
        clear(call, items)
    return _fill_up(items, _total(items, times))


@form(method("extend"), on=[MUTABLE(T), Each(T)])
def extend(call: Call, items: Items, source: Source) -> None:
    """`items.extend(others)`."""
    add_all(items, source)


@form(operator.iadd, on=[MUTABLE(T), Each(T)], gives=FIRST)
def extend_in_place(call: Call, items: Items, source: Source) -> Items:
    """`items += others`."""
    return add_all(items, source)


@form(method("insert"), on=[MUTABLE(T), INDEX, T])
def insert(call: Call, items: Items, index: Word, item: Datum) -> None:
    """`items.insert(i, x)`."""
    length = items.length
    if items.kind.python_class is deque:
        call.fail_like(length == items.number(MAXLEN), partial(deque([0], 1).insert, 0, 0))
    position = (index < 0).select((index + length).at_least(0), index.at_most(length))
    insert_at(items, position, item)


def insert_at(items: Items, position: Word, item: Datum) -> None:
    """Put an item before a position."""
    is_first = position.equals(0) & (items.length > 0)
    with items.m.when(is_first):
        _push_front(items, item)
    with items.m.when(~is_first):
        items.open_gap(position, position.like(1))
        items.store(position, item)
    retain(items.m, item)


# Shrinking


@form(method("pop"), on=[MUTABLE(T)], gives=T)
def pop(call: Call, items: Items) -> Datum:
    """`items.pop()`."""
    last = items.length - 1
    call.fail_like(last < 0, items.kind.python_class().pop)
    items.set_number(LENGTH, last)
    items.note_change()
    return taken(call.m, items.load(last))


@form(method("popleft"), on=[DEQUE(T)], gives=T)
def pop_left(call: Call, items: Items) -> Datum:
    """`items.popleft()`."""
    call.fail_like(items.length.equals(0), deque().popleft)
    item = items.load(0)
    items.shift_front(1)
    items.note_change()
    return taken(call.m, item)


@form(method("pop"), on=[LIST(T), INDEX], gives=T)
def pop_at(call: Call, items: Items, index: Word) -> Datum:
    """`items.pop(i)`."""
    length = items.length
    position = (index < 0).select(index + length, index)
    call.fail_like(length.equals(0), partial([].pop, 0))
    call.fail_like(position.unsigned() >= length.unsigned(), partial([0].pop, 1))
    return taken(call.m, _take_at(items, position))


@form(method("clear"), on=[MUTABLE(T)])
def clear(call: Call, items: Items) -> None:
    """`items.clear()`."""
    with call.m.when(items.length > 0):
        items.discard_each(0, items.length)
        items.set_number(LENGTH, 0)
        items.note_change()


# Rearranging


@form(method("reverse"), on=[MUTABLE(T)])
def reverse(call: Call, items: Items) -> None:
    """`items.reverse()`."""
    items.reverse(items.length)
    items.note_change()


@form(method("rotate"), on=[DEQUE(T)])
@form(method("rotate"), on=[DEQUE(T), INDEX])
def rotate(call: Call, items: Items, steps: Word | None = None) -> None:
    """`items.rotate(n)`, which moves whichever end has fewer items to move."""
    m, length = call.m, items.length
    with m.when(length > 1):
        right = length.like(1 if steps is None else steps).remainder(length)
        right = (right < 0).select(right + length, right)
        left = length - right
        with m.when(right <= left):
            items.reserve(front=right)
            items.move(-right, left, right)
        with m.when(right > left):
            items.reserve(back=left)
            items.move(length, 0, left)
        items.shift_front((right <= left).select(-right, left))
        items.set_number(LENGTH, length)
        items.note_change()
        m.spend(right.at_most(left))


# Searching


def _find(items: Items, sought: Datum) -> Word:
    """The first position of an item, or else the length."""
    m, key = items.m, key_of(items.m, sought)
    return items.search(lambda item: are_equal(m, key, key_of(m, item)))


@form(intrinsics.is_in, intrinsics.is_not_in, on=[Sought(T), SEQUENCE(T)])
def contains(call: Call, sought: Datum, items: Items) -> Word:
    """`x in items`."""
    return (_find(items, sought) < items.length) ^ (call.function is intrinsics.is_not_in)


@form(method("index"), on=[SEQUENCE(T), Sought(T)])
def index_of(call: Call, items: Items, sought: Datum) -> Word:
    """`items.index(x)`."""
    position = _find(items, sought)
    call.fail_in_python(position.equals(items.length), as_if_empty=True)
    return position


@form(method("remove"), on=[MUTABLE(T), Sought(T)])
def remove(call: Call, items: Items, sought: Datum) -> None:
    """`items.remove(x)`."""
    discard(call.m, _take_at(items, index_of(call, items, sought)))


@form(method("count"), on=[SEQUENCE(T), Sought(T)])
def count(call: Call, items: Items, sought: Datum) -> Word:
    """`items.count(x)`."""
    m, key = call.m, key_of(call.m, sought)
    found = m.cell(m.constant(INT, 0))
    items.each(lambda item: found.set(found.get() + are_equal(m, key, key_of(m, item)).cast(INT)))
    return found.get()


@form(operator.eq, operator.ne, on=[LIST(T), LIST(T)], where=comparable)
@form(operator.eq, operator.ne, on=[DEQUE(T), DEQUE(T)], where=comparable)
@form(operator.eq, operator.ne, on=[TUPLE(T), TUPLE(T)], where=comparable)
def equals(call: Call, left: Items, right: Items) -> Word:
    """`a == b`."""
    return are_equal(call.m, [left], [right]) ^ (call.function is operator.ne)
