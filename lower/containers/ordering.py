"""Sorting, heaps and bisection, on unboxed lists.

Items only change places here, so no count changes. A heap is sifted step for step as in `heapq`,
since a program can see where equal items end up.
"""

import bisect
import heapq
from collections.abc import Callable
from functools import partial

from cfg.ir.intrinsics import method
from lower.boundary import capi
from lower.containers.forms import FLAG, LIST, Call, Each, Sought, Source, T, comparable, form
from lower.containers.keys import has_nan, is_less, key_of, signature
from lower.containers.sequences import add_all, insert_at
from lower.containers.storage import LENGTH, Buffer, retain, taken
from lower.containers.values import Items
from lower.runtime.calls import sorted_positions
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.machine.records import assemble, words_of
from typeinfer.types import INT, Object

_RUN = 8
"""Runs of this length are sorted by insertion, and then merged."""


def _is_before(m: Machine, a: Datum, b: Datum) -> Word:
    return is_less(m, key_of(m, a), key_of(m, b))


def _either(condition: Word, a: Datum, b: Datum) -> Datum:
    pairs = zip(words_of(a), words_of(b), strict=True)
    return assemble(a.type, (condition.select(*pair) for pair in pairs))


# Sorting


@form(sorted, on=[Each(T)], gives=LIST(T), where=comparable)
@form(sorted, on=[Each(T), FLAG], keywords=("reverse",), gives=LIST(T), where=comparable)
def sorted_copy(call: Call, source: Source, is_reversed: Word | None = None) -> Items:
    """`sorted(items)`."""
    sort(call, made := add_all(call.new(), source), is_reversed)
    return made


@form(method("sort"), on=[LIST(T)], where=comparable)
@form(method("sort"), on=[LIST(T), FLAG], keywords=("reverse",), where=comparable)
def sort(call: Call, items: Items, is_reversed: Word | None = None) -> None:
    """`items.sort()`. All stable sorts agree, unless a NaN leaves the items with no order."""
    m, length = call.m, items.length
    flag = m.literal(False) if is_reversed is None else is_reversed
    assert isinstance(flag, Word)
    spare = Buffer.allocated(m, items.packing.kind)  # whose length stays zero: it owns nothing
    spare.reserve(back=length)
    is_unordered = m.literal(False)
    if "f" in (letters := signature(items.packing.kind) or "") or "g" in letters:
        is_unordered = items.search(lambda item: has_nan(m, key_of(m, item))) < length
        with m.when(is_unordered, rarely=True):
            _sort_as_cpython(items, spare, flag)
    with m.when(~is_unordered):
        ends = length.like(0), flag.select(length, 0)
        items.reverse(*ends)
        _merge_sort(items, spare)
        items.reverse(*ends)


def _sort_as_cpython(items: Items, spare: Buffer, is_reversed: Word) -> None:
    m, itself = items.m, Record(items.kind, [items.owner])
    order = m.call_python(sorted_positions, [itself, is_reversed], Object(bytes))
    positions = m.offset(m.object_of(order.fields[0]), capi.BYTES)
    with items.positions() as at:
        spare.store(at, items.load(m.load(INT, m.offset(positions, at, 8))))
    with items.positions() as at:
        items.store(at, spare.load(at))


def _merge_sort(items: Items, spare: Buffer) -> None:
    m, length = items.m, items.length
    with m.count(length, 1, small=True) as position:
        _sink(items, position & -_RUN, position, lambda at: at - 1)
    width = m.cell(length.like(_RUN))
    with m.while_(lambda: width.get() < length, small=True):
        middle = m.cell(width.get())
        with m.while_(lambda: middle.get() < length, small=True):
            at = middle.get()
            with m.when(_is_before(m, items.load(at), items.load(at - 1))):
                _merge(items, spare, at - width.get(), at, (at + width.get()).at_most(length))
            middle.set(at + 2 * width.get())
        width.set(2 * width.get())
        m.spend(length)


def _merge(items: Items, spare: Buffer, first: Word, middle: Word, stop: Word) -> None:
    """Merge two neighbouring runs. The first is moved aside, and the second stays in place."""
    m, packing, count = items.m, items.packing, middle - first
    stride, left_end, right_end = packing.stride, spare.address(count), items.address(stop)
    left, right, out = map(m.cell, (spare.address(0), items.address(middle), items.address(first)))
    m.call(capi.memmove, left.get(), out.get(), count * stride)
    with m.while_(lambda: (left.get() < left_end) & (right.get() < right_end), small=True):
        a, b = packing.load(m, left.get()), packing.load(m, right.get())
        takes_right = _is_before(m, b, a)
        packing.store(m, out.get(), _either(takes_right, b, a))
        left.set(m.offset(left.get(), (~takes_right).cast(INT), stride))
        right.set(m.offset(right.get(), takes_right.cast(INT), stride))
        out.set(m.offset(out.get(), stride))
    m.call(capi.memmove, out.get(), left.get(), left_end.cast(INT) - left.get().cast(INT))


def _sink(items: Items, first: Word, position: Word, previous: Callable[[Word], Word]) -> None:
    """Move an item towards `first`, for as long as it belongs before the previous one."""
    m, item = items.m, items.load(position)
    at = m.cell(position)

    def goes_on() -> Word:
        return m.both(at.get() > first, lambda: _is_before(m, item, items.load(previous(at.get()))))

    with m.while_(goes_on, small=True):
        items.store(at.get(), items.load(previous(at.get())))
        at.set(previous(at.get()))
    items.store(at.get(), item)


# Heaps


def _parent(position: Word) -> Word:
    return (position - 1) >> 1


def _settle(heap: Items, root: Word, item: Datum) -> None:
    """Put an item in place of a root: move lesser children up as far as a leaf, then go back."""
    m, length = heap.m, heap.length
    at = m.cell(root)
    with m.while_(lambda: at.get() < length >> 1, small=True):
        left = 2 * at.get() + 1
        right = (left + 1).at_most(length - 1)
        child = _is_before(m, heap.load(left), heap.load(right)).select(left, right)
        heap.store(at.get(), heap.load(child))
        at.set(child)
    heap.store(at.get(), item)
    _sink(heap, root, at.get(), _parent)


@form(heapq.heappush, on=[LIST(T), T], where=comparable)
def push(call: Call, heap: Items, item: Datum) -> None:
    """`heappush(heap, x)`."""
    position = heap.length
    heap.append(item)
    _sink(heap, position.like(0), position, _parent)


@form(heapq.heappop, on=[LIST(T)], gives=T, where=comparable)
def pop(call: Call, heap: Items) -> Datum:
    """`heappop(heap)`."""
    last = heap.length - 1
    call.fail_like(last < 0, partial(heapq.heappop, []))
    least, moved = heap.load(0), heap.load(last)
    heap.set_number(LENGTH, last)
    _settle(heap, last.like(0), moved)
    return taken(call.m, least)


@form(heapq.heapreplace, on=[LIST(T), T], gives=T, where=comparable)
def replace(call: Call, heap: Items, item: Datum) -> Datum:
    """`heapreplace(heap, x)`."""
    call.fail_like(heap.length.equals(0), partial(heapq.heapreplace, [], 0))
    least = heap.load(0)
    retain(call.m, item)
    _settle(heap, call.m.constant(INT, 0), item)
    return taken(call.m, least)


@form(heapq.heappushpop, on=[LIST(T), T], gives=T, where=comparable)
def push_and_pop(call: Call, heap: Items, item: Datum) -> Datum:
    """`heappushpop(heap, x)`."""
    m = call.m
    stays = m.both(heap.length > 0, lambda: _is_before(m, heap.load(0), item))
    return m.choose(stays, lambda: replace(call, heap, item), lambda: item)


@form(heapq.heapify, on=[LIST(T)], where=comparable)
def heapify(call: Call, heap: Items) -> None:
    """`heapify(items)`."""
    half = heap.length >> 1
    with call.m.count(half, small=True) as done:
        root = half - 1 - done
        _settle(heap, root, heap.load(root))
    call.m.spend(heap.length)


# Bisection


@form(bisect.bisect_left, bisect.bisect_right, on=[LIST(T), Sought(T)])
def place_of(call: Call, items: Items, item: Datum) -> Word:
    """`bisect(items, x)`."""
    m, is_left = call.m, call.function in (bisect.bisect_left, bisect.insort_left)
    low, high = m.cell(m.constant(INT, 0)), m.cell(items.length)
    with m.while_(lambda: low.get() < high.get(), small=True):
        middle = (low.get() + high.get()) >> 1
        other = items.load(middle)
        is_later = _is_before(m, other, item) if is_left else ~_is_before(m, item, other)
        low.set(is_later.select(middle + 1, low.get()))
        high.set(is_later.select(high.get(), middle))
    return low.get()


@form(bisect.insort_left, bisect.insort_right, on=[LIST(T), T], where=comparable)
def insert_in_order(call: Call, items: Items, item: Datum) -> None:
    """`insort(items, x)`."""
    insert_at(items, place_of(call, items, item), item)
