"""Loops over unboxed containers, and the built-ins that read all of one.

A loop forwards over a list needs only its counter, so its cursor is the list. Any other cursor is
a buffer of one item, the container, whose header keeps the loop's state.
"""

import operator
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from cfg.ir import intrinsics
from lower.containers import storage
from lower.containers.conversions import OTHER_TYPE, can_read
from lower.containers.forms import (
    CURSOR,
    FIRST,
    INDEX,
    Binding,
    Call,
    CursorPattern,
    Each,
    Of,
    Source,
    T,
    comparable,
    form,
)
from lower.containers.keys import is_less, key_of
from lower.containers.storage import Buffer
from lower.containers.values import CLASSES, MAPPINGS, SEQUENCES, VIEWS, Entries, Items, Unboxed
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import require
from typeinfer.machine import Datum, Machine, Record, Word, convert
from typeinfer.machine.conversions import truth
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import words_of
from typeinfer.machine.unions import first_of
from typeinfer.types import BOOL, BOOL_, INT, INT64, NEVER, Cursor, Object, Scalar, Type, Union
from typeinfer.types.model import INT_OVERFLOW

_ANY = Of([*CLASSES, *VIEWS])
_ORDERED = Of([each for each in (*CLASSES, *VIEWS) if each is not set])
_UNBOXED = Each(T, takes_fixed=False)
_OF_LIST = Cursor(list)
_ITERATOR = CursorPattern(lambda kind: kind == Object(Iterator))


@form(len, bool, operator.truth, operator.not_, on=[_ANY])
def size(call: Call, container: Items | Entries) -> Word:
    """The length, or the truth."""
    if call.function is len:
        return container.size
    return container.size.differs(0) ^ (call.function is operator.not_)


@form(operator.is_, operator.is_not, on=[Of([each for each in CLASSES if each is not tuple])] * 2)
def is_same(call: Call, left: Buffer, right: Buffer) -> Word:
    """`a is b`."""
    return left.owner.equals(right.owner) ^ (call.function is operator.is_not)


# Cursors


class _Cursor(Buffer):
    """The state of a loop, in the fields that a buffer of one item has no use for."""

    POSITION, STEP, STAMP, LEFT = storage.VERSION, storage.LIVE, storage.MASK, storage.INLINE + 8

    def __init__(self, m: Machine, owner: Word, over: Unboxed) -> None:
        super().__init__(m, owner, over)
        self._over = over

    @property
    def container(self) -> Items | Entries:
        """What the loop runs over."""
        [owner] = words_of(self.load(0))
        return self._over.at(self.m, owner)


def _stamp(container: Items | Entries) -> Word:
    """What must not change while a loop runs."""
    return container.number(storage.VERSION) if isinstance(container, Items) else container.size


@form(intrinsics.Stream, on=[_ANY], gives=FIRST)
@form(iter, on=[Of([*MAPPINGS, set])], gives=FIRST)
@form(reversed, on=[Of(MAPPINGS)], gives=FIRST)
@form(intrinsics.reversed_stream, on=[_ORDERED], gives=FIRST)
def start(call: Call, container: Items | Entries) -> Buffer:
    """The cursor of a loop."""
    m, kind, is_forward = call.m, container.kind, call.function in (intrinsics.Stream, iter)
    if call.original.result == _OF_LIST:
        return container
    cursor = _Cursor(m, Buffer.allocated(m, kind).owner, kind)
    cursor.store(0, itself := Record(kind, [container.owner]))
    storage.retain(m, itself)
    cursor.set_number(storage.LENGTH, 1)
    cursor.set_number(cursor.POSITION, -1 if is_forward else container.length)
    cursor.set_number(cursor.STEP, 1 if is_forward else -1)
    cursor.set_number(cursor.STAMP, _stamp(container))
    cursor.set_number(cursor.LEFT, container.size)
    return cursor


@form(operator.lt, on=[INDEX, CURSOR])
def goes_on(call: Call, counter: Word, cursor: tuple[Word, Unboxed]) -> Word:
    """The test of a loop that runs forwards."""
    if call.operands[1].type == _OF_LIST:
        return counter < Items(call.m, *cursor).length
    return advance(call, cursor)


@form(operator.gt, on=[CURSOR, INDEX])
def advance(call: Call, state: tuple[Word, Unboxed], *_end: Datum) -> Word:
    """Move a cursor to the next item, and tell whether there is one."""
    m, cursor = call.m, _Cursor(call.m, *state)
    container, step, left = cursor.container, cursor.number(cursor.STEP), cursor.number(cursor.LEFT)
    python_class = container.kind.python_class
    position = m.cell(cursor.number(cursor.POSITION) + step)
    has_changed = _stamp(container).differs(cursor.number(cursor.STAMP))

    def is_inside() -> Word:
        return position.get().unsigned() < container.length.unsigned()

    if python_class is deque:  # in reverse, CPython looks for the end first
        m.fail_if(has_changed & ((left > 0) | (step > 0)), RuntimeError, _MUTATED[deque])
    elif isinstance(container, Entries):
        m.fail_if(
            has_changed & (left >= 0), RuntimeError, _MUTATED.get(python_class, _MUTATED[dict])
        )
        with m.while_(
            lambda: m.both(is_inside(), lambda: container.is_removed(position.get())), small=True
        ):
            position.set(position.get() + step)
    if python_class in MAPPINGS:
        m.fail_if(is_inside() & left.equals(0), RuntimeError, _KEYS_CHANGED)
    cursor.set_number(cursor.POSITION, position.get())
    goes_on = is_inside() & (left > 0)
    cursor.set_number(cursor.LEFT, goes_on.select(left - 1, -1))
    return goes_on


_MUTATED: dict[type, str] = {
    deque: "deque mutated during iteration",
    dict: "dictionary changed size during iteration",
    set: "Set changed size during iteration",
}
_KEYS_CHANGED = "dictionary keys changed during iteration"


@form(intrinsics.loop_item, on=[_UNBOXED, CURSOR, CURSOR], gives=T)
@form(intrinsics.loop_item, on=[_UNBOXED, INDEX, CURSOR], gives=T)
def item(call: Call, source: Source, counter: Any, state: tuple[Word, Unboxed]) -> Datum:
    """The item that a loop has come to. A `zip` may have run other code since the loop's test."""
    m, container = call.m, source.container
    is_of_list = call.operands[2].type == _OF_LIST
    position = counter if is_of_list else _Cursor(m, *state).number(_Cursor.POSITION)
    call.fail_like(position >= container.length, partial(operator.getitem, [], 0))
    if isinstance(container, Items):
        return container.shared(container.load(position))
    m.fail_if(container.is_removed(position), RuntimeError, _KEYS_CHANGED)
    return container.shared(container.shown(*container.entry(position)[:2]))  # type: ignore[no-any-return]


def _over_keys(binding: Binding, _call: PythonCall) -> None:
    binding.containers[0].part(0).unify(binding.places[T])


@form(next, on=[_ITERATOR], gives=T, where=_over_keys)
def next_key(call: Call, state: tuple[Word, Unboxed]) -> Datum:
    """`next(iter(table))`."""
    call.fail_like(~advance(call, state), partial(next, iter(())))
    cursor = _Cursor(call.m, *state)
    table = cursor.container
    assert isinstance(table, Entries)
    key = table.entry(cursor.number(cursor.POSITION))[0]
    return cursor.shared(key)


# Reductions


def _members(item: Type) -> Sequence[Any]:
    return item.members if isinstance(item, Union) and item.shared else [item]


def _total_of(item: Scalar) -> Scalar:
    return {BOOL: INT, BOOL_: INT64}.get(item, item)


def _adds_plainly(binding: Binding, _call: PythonCall) -> None:
    def condition() -> None:
        for item in _members(binding.places[T].held()):
            require(type(item) is Scalar and item.kind != "c", "its items are alike, and real")
            classes = _total_of(item).python_class, item.python_class
            require(not intrinsics.sum_compensates(*classes), "this Python's `sum` adds plainly")

    binding.conditions.append(condition)


@form(sum, on=[_UNBOXED], where=_adds_plainly)
def total_of(call: Call, source: Source) -> Any:
    """`sum(items)`, which is NumPy's if any item is. Ints may pass 64 bits on the way."""
    m, members = call.m, _members(source.item)
    totals = list(map(_total_of, members))
    total, zero = m.cell(m.constant(totals[-1], 0)), m.constant(INT, 0)
    carries, highest_tag = m.cell(zero), m.cell(zero)

    def add(item: Any) -> None:
        term = convert(m, item, members[-1]).cast(totals[-1])
        if len(members) > 1:
            highest_tag.set(highest_tag.get() | item.fields[0])
        if totals[0] is INT:
            wrapped = m.overflowing(Primitive.ADD_OVERFLOWS, total.get(), term)[1]
            with m.when(wrapped, rarely=True):
                carries.set(carries.get() + (term > 0).select(1, -1))
        total.set(total.get() + term)

    source.each(add)
    is_narrowest = highest_tag.get().equals(0)
    m.fail_if(is_narrowest & carries.get().differs(0), OverflowError, INT_OVERFLOW)
    choices = [(lambda: source.size.equals(0), partial(call.as_result, zero))]
    for kind in totals:
        choices.append((lambda: is_narrowest, partial(_as_total, call, total.get(), kind)))
    return first_of(m, choices)


def _as_total(call: Call, total: Word, kind: Scalar) -> Any:
    """Inference may know that only some of the types which a list ever holds are there yet."""
    if can_read(kind, call.original.result):
        return call.as_result(total.cast(kind))
    call.m.fail_if(call.m.constant(BOOL, True), TypeError, OTHER_TYPE)
    return call.as_result(Record(NEVER))


@form(min, max, on=[_UNBOXED], gives=T, where=comparable)
def extreme(call: Call, source: Source) -> Datum:
    """`min(items)` and `max(items)`."""
    m, container = call.m, source.container
    call.fail_like(source.size.equals(0), partial(call.function, []))
    best = m.cell(container.first())

    def consider(item: Datum) -> None:
        keys = key_of(m, item), key_of(m, best.get())
        with m.when(is_less(m, *(keys if call.function is min else keys[::-1]))):
            best.set(item)

    source.each(consider)
    return container.shared(best.get())  # type: ignore[no-any-return]


def _are_numbers(binding: Binding, _call: PythonCall) -> None:
    place = binding.places[T]
    binding.conditions.append(lambda: require(type(place.held()) is Scalar, "it holds numbers"))


@form(any, all, on=[Of(SEQUENCES, T)], where=_are_numbers)
def any_or_all(call: Call, items: Items) -> Word:
    """`any(items)` and `all(items)`."""
    m, is_all = call.m, call.function is all
    position = items.search(lambda item: truth(m, item) ^ is_all)
    return (position < items.length) ^ is_all
