"""Sorting, heaps and bisection, on unboxed lists.

Items only change places here, so no count changes. A heap is sifted step for step as in `heapq`,
since a program can see where equal items end up.
"""

import bisect
import heapq
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from cfg.ir import intrinsics
from cfg.ir.intrinsics import method
from lower.boundary import capi
from lower.containers.forms import (
    FLAG,
    INDEX,
    LIST,
    Call,
    Each,
    Sought,
    Source,
    T,
    V,
    comparable,
    form,
)
from lower.containers.keys import has_nan, is_less, key_of, may_have_nan
from lower.containers.sequences import add_all, insert_at
from lower.containers.storage import LENGTH, Buffer, retain, taken
from lower.containers.values import Items
from lower.runtime.calls import sorted_positions
from typeinfer.machine import Cell, Datum, Machine, Record, Word
from typeinfer.machine.records import assemble, words_of
from typeinfer.types import BOOL, INT, Object, Tuple, Type

_RUN = 8
"""Runs of this length are sorted by insertion, and then merged."""


def _is_before(items: Buffer, a: Any, b: Any) -> Word:
    if isinstance(items, _Unowned):  # its items are pairs, of which the first is the key
        a, b = a.fields[0], b.fields[0]
    return is_less(items.m, key_of(items.m, a), key_of(items.m, b))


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
    """`items.sort()`."""
    _sort(items, call.m.constant(BOOL, False) if is_reversed is None else is_reversed)


@form(intrinsics.sort_by_keys, on=[LIST(V), LIST(T), FLAG], where=comparable)
def sort_by_keys(call: Call, items: Items, keys: Items, is_reversed: Word) -> None:
    """Sort pairs of a key and an item by the first alone. They hold no references of their own."""
    m, kind = call.m, Tuple((keys.packing.kind, items.packing.kind))
    pairs = _Unowned(m, kind, items.length)
    with items.positions() as at:
        pairs.store(at, Record(kind, (keys.load(at), items.load(at))))
    _sort(pairs, is_reversed, keys)
    with items.positions() as at:
        items.store(at, pairs.load(at).fields[1])  # type: ignore[union-attr]


class _Unowned(Buffer):
    """Room for items that something else keeps alive. The header's own length stays zero."""

    def __init__(self, m: Machine, item: Type, length: Word) -> None:
        super().__init__(m, Buffer.allocated(m, item).owner, item)
        self._length = length
        self.reserve(back=length)

    @property
    def length(self) -> Word:
        return self._length


def _sort(items: Buffer, is_reversed: Word, keys: Items | None = None) -> None:
    """All stable sorts agree, unless a NaN leaves the keys with no order."""
    m, length, keys = items.m, items.length, keys or cast(Items, items)
    spare, is_unordered = _Unowned(m, items.packing.kind, length), m.constant(BOOL, False)
    if may_have_nan(keys.packing.kind):
        with m.when(is_unordered := has_nan(m, [keys]), rarely=True):
            _sort_as_cpython(items, spare, keys, is_reversed)
    with m.when(~is_unordered):
        items.reverse(is_reversed.select(length, 0))
        _merge_sort(items, spare)
        items.reverse(is_reversed.select(length, 0))


def _sort_as_cpython(items: Buffer, spare: Buffer, keys: Items, is_reversed: Word) -> None:
    m, given = items.m, (Record(keys.kind, [keys.owner]), is_reversed)
    order = m.call_python(sorted_positions, given, Object(bytes))
    positions = m.offset(m.object_of(order.fields[0]), capi.BYTES)
    with items.positions() as at:
        spare.store(at, items.load(m.load(INT, m.offset(positions, at, 8))))
    with items.positions() as at:
        items.store(at, spare.load(at))


def _merge_sort(items: Buffer, spare: Buffer) -> None:
    m, length = items.m, items.length
    with m.count(length, 1, small=True) as position:
        _sink(items, position & -_RUN, position, lambda at: at - 1)
    width = m.cell(length.like(_RUN))
    with m.while_(lambda: width.get() < length, small=True):
        middle = m.cell(width.get())
        with m.while_(lambda: middle.get() < length, small=True):
            at = middle.get()
            with m.when(_is_before(items, items.load(at), items.load(at - 1))):
                _merge(items, spare, at - width.get(), at, (at + width.get()).at_most(length))
            middle.set(at + 2 * width.get())
        width.set(2 * width.get())
        m.spend(length)


def _merge(items: Buffer, spare: Buffer, first: Word, middle: Word, stop: Word) -> None:
    """Merge two neighbouring runs, of which the second is no longer, from a copy of them.

    Each step waits for the comparison before it. So the least and the greatest items are taken at
    once, for as many steps as can exhaust neither run.
    """
    m, packing, stride = items.m, items.packing, items.packing.stride
    m.call(capi.memmove, spare.address(first), items.address(first), (stop - first) * stride)

    def ends(left: Word, right: Word, out: Word) -> list[Cell[Word]]:
        return list(map(m.cell, (spare.address(left), spare.address(right), items.address(out))))

    def step(end: list[Cell[Word]], way: int) -> None:
        left, right, out = end
        a, b = packing.load(m, left.get()), packing.load(m, right.get())
        takes_right = _is_before(items, b, a) ^ (way < 0)
        packing.store(m, out.get(), _either(takes_right, b, a))
        left.set(m.offset(left.get(), takes_right.select(0, way), stride))
        right.set(m.offset(right.get(), takes_right.select(way, 0), stride))
        out.set(m.offset(out.get(), way, stride))

    front, back = ends(first, middle, first), ends(middle - 1, stop - 1, stop - 1)
    with m.count(stop - middle, small=True):
        step(front, 1)
        step(back, -1)
    lengths = [partial(_bytes_between, front[run], back[run], stride) for run in (0, 1)]
    with m.while_(lambda: (lengths[0]() > 0) & (lengths[1]() > 0), small=True):
        step(front, 1)
    rest = (lengths[0]() > 0).select(front[0].get(), front[1].get())
    m.call(capi.memmove, front[2].get(), rest, lengths[0]() + lengths[1]())


def _bytes_between(first: Cell[Word], last: Cell[Word], stride: int) -> Word:
    return last.get().cast(INT) - first.get().cast(INT) + stride


def _sink(items: Buffer, first: Word, position: Word, previous: Callable[[Word], Word]) -> None:
    """Move an item towards `first`, for as long as it belongs before the previous one."""
    m, item = items.m, items.load(position)
    at = m.cell(position)

    def goes_on() -> Word:
        return m.both(
            at.get() > first, lambda: _is_before(items, item, items.load(previous(at.get())))
        )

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
        child = _is_before(heap, heap.load(left), heap.load(right)).select(left, right)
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
    stays = m.both(heap.length > 0, lambda: _is_before(heap, heap.load(0), item))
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
@form(bisect.bisect_left, bisect.bisect_right, on=[LIST(T), Sought(T), INDEX])
@form(bisect.bisect_left, bisect.bisect_right, on=[LIST(T), Sought(T), INDEX, INDEX])
def place_of(call: Call, items: Items, item: Datum, *ends: Word) -> Word:
    """`bisect(items, x, low, high)`."""
    m, is_left = call.m, call.function in (bisect.bisect_left, bisect.insort_left)
    first, stop = *ends, *(m.constant(INT, 0), m.constant(INT, -1))[len(ends) :]
    call.fail_like(first < 0, partial(bisect.bisect, [], 0, -1))
    low, high = m.cell(first), m.cell(stop.equals(-1).select(items.length, stop))
    with m.while_(lambda: low.get() < high.get(), small=True):
        middle = ((low.get() + high.get()).unsigned() >> 1).cast(INT)
        if len(ends) == 2:
            call.fail_like(middle >= items.length, partial(bisect.bisect, [], 0, 0, 1))
        other = items.load(middle)
        is_later = _is_before(items, other, item) if is_left else ~_is_before(items, item, other)
        low.set(is_later.select(middle + 1, low.get()))
        high.set(is_later.select(high.get(), middle))
    return low.get()


@form(bisect.insort_left, bisect.insort_right, on=[LIST(T), T], where=comparable)
def insert_in_order(call: Call, items: Items, item: Datum) -> None:
    """`insort(items, x)`."""
    insert_at(items, place_of(call, items, item), item)
