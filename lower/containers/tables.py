"""The operations of unboxed dicts and sets."""

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable, KeysView
from functools import partial
from typing import Any

from cfg.ir import intrinsics
from cfg.ir.intrinsics import method
from lower.containers.forms import (
    FIRST,
    MAPPING,
    SET,
    Binding,
    Call,
    Default,
    Each,
    Fields,
    K,
    Of,
    Pattern,
    Sought,
    Source,
    V,
    form,
)
from lower.containers.hashing import Lookup
from lower.containers.keys import are_equal, key_of, signature
from lower.containers.storage import discard, taken
from lower.containers.values import MAPPINGS, Entries, Unboxed
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import require
from typeinfer.machine import Datum, Record, Word, convert
from typeinfer.types import INT, NONE, PYTHON_SCALARS, Object, Static, Tuple, Type
from typeinfer.types.model import INT_OVERFLOW

DICT, COUNTER = partial(Of, [dict]), partial(Of, [Counter])
DEFAULTING, NOT_COUNTER = partial(Of, [defaultdict]), partial(Of, [dict, defaultdict])
KEYED = Of([*MAPPINGS, set], K)

_FACTORIES = bool, int, float, list, deque, set, dict, Counter


# Making dicts


@form(dict, gives=DICT(K, V))
@form(set, gives=SET(K))
def empty(call: Call) -> Any:
    """`{}` and `set()`."""
    return call.new()


def _is_factory(kind: Type) -> bool:
    return isinstance(kind, Static) and any(kind.value is each for each in _FACTORIES)


def _with_factory(binding: Binding, call: PythonCall) -> None:
    """A `defaultdict` makes values of its own."""
    [factory] = (kind.value for kind in call.types if isinstance(kind, Static))
    values = binding.places[V].root
    assert binding.result
    binding.result.root.makers[defaultdict, factory] = None
    values.stored[PYTHON_SCALARS.get(factory, Object(factory))] = None
    if factory not in PYTHON_SCALARS:
        values.makers[factory, None] = None
        binding.made.append(values)
    if factory is Counter:
        values.part(1).root.stored[INT] = None


def _with_counts(binding: Binding, _call: PythonCall) -> None:
    binding.places[V].root.stored[INT] = None


def _only_counts(binding: Binding, call: PythonCall) -> None:
    _with_counts(binding, call)
    values = binding.places[V]
    binding.conditions.append(lambda: require(values.held() is INT, "its counts are ints"))


@form(defaultdict, on=[Pattern(_is_factory)], gives=DEFAULTING(K, V), where=_with_factory)
@form(Counter, gives=COUNTER(K, V), where=_with_counts)
def empty_with_default(call: Call, *_factory: Datum) -> Any:
    """`defaultdict(list)` and `Counter()`."""
    return call.new()


@form(Counter, on=[Each(K, but=MAPPINGS)], gives=COUNTER(K, V), where=_only_counts)
def counted(call: Call, source: Source) -> Entries:
    """`Counter(items)`."""
    count(call, made := call.new(), source)
    return made  # type: ignore[no-any-return]


@form(method("update"), on=[COUNTER(K, V), Each(K, but=MAPPINGS)], where=_only_counts)
def count(call: Call, table: Entries, source: Source) -> None:
    """`counter.update(items)`."""

    def tally(key: Datum) -> None:
        position = _find_or_add(table, key, lambda: call.m.constant(INT, 0))
        total = table.entry(position)[1]
        assert isinstance(total, Word)
        call.m.fail_if(total.equals(INT.max), OverflowError, INT_OVERFLOW)
        table.replace(position, total + 1)

    source.each(tally)


@form(dict, on=[MAPPING(K, V)], gives=DICT(K, V))
@form(method("copy"), on=[Of([dict, Counter], K, V)], gives=MAPPING(K, V))
@form(method("copy"), on=[SET(K)], gives=SET(K))
def copy(call: Call, table: Entries) -> Entries:
    """`dict(table)` and `table.copy()`."""
    update(call, made := call.new(), table)
    return made  # type: ignore[no-any-return]


@form(method("update"), intrinsics.update_dict, on=[NOT_COUNTER(K, V), MAPPING(K, V)])
def update(call: Call, table: Entries, other: Entries) -> None:
    """`table.update(other)`."""
    with other.entries() as (key, value):
        table.put(key, value)


@form(dict, on=[Each(Fields(K, V), but=MAPPINGS)], gives=DICT(K, V))
def from_pairs(call: Call, pairs: Source) -> Entries:
    """`dict(pairs)`."""
    update_with_pairs(call, made := call.new(), pairs)
    return made  # type: ignore[no-any-return]


@form(method("update"), on=[NOT_COUNTER(K, V), Each(Fields(K, V), but=MAPPINGS)])
def update_with_pairs(call: Call, table: Entries, pairs: Source) -> None:
    """`table.update(pairs)`."""
    pairs.each(lambda pair: table.put(*pair.fields))  # type: ignore[union-attr]


@form(dict.fromkeys, on=[Each(K), V], gives=DICT(K, V))
def from_keys(call: Call, keys: Source, value: Datum) -> Entries:
    """`dict.fromkeys(keys, value)`."""
    made: Entries = call.new()
    keys.each(lambda key: made.put(key, value))
    return made


# Entries by key


def _find_or_add(table: Entries, key: Datum, make: Callable[[], Datum]) -> Word:
    """The position of a key's entry, which is added if there is none."""
    lookup = table.find(key)
    return table.m.choose(
        lookup.is_found, lambda: lookup.position, lambda: table.insert(lookup, key, make())
    )


def _value_at(table: Entries, position: Word) -> Datum:
    return table.shared(table.entry(position)[1])


def _required(call: Call, table: Entries, key: Datum) -> Word:
    """The position of a key's entry, or `KeyError`."""
    lookup = table.find(key)
    with call.m.when(~lookup.is_found, rarely=True):
        call.m.raise_with([call.m.literal(KeyError), key])
    return lookup.position


@form(intrinsics.get_item, on=[DICT(K, V), Sought(K)], gives=V)
def get_item(call: Call, table: Entries, key: Datum) -> Datum:
    """`table[key]`."""
    return _value_at(table, _required(call, table, key))


@form(intrinsics.get_item, on=[COUNTER(K, V), Sought(K)], gives=V)
def get_count(call: Call, table: Entries, key: Datum) -> Any:
    """`counter[key]`."""
    return get(call, table, key, call.m.constant(INT, 0))


@form(intrinsics.get_item, on=[DEFAULTING(K, V), K], gives=V)
def get_or_make(call: Call, table: Entries, key: Datum) -> Datum:
    """`table[key]` of a `defaultdict`."""
    m, factory, kind = call.m, table.kind.factory, table.kind.items[1]
    assert factory

    def make() -> Any:
        if factory in PYTHON_SCALARS:
            return convert(m, m.literal(factory()), kind)
        if isinstance(kind, Unboxed):
            return Record(kind, [kind.new(m).owner])
        return m.call_python(factory, [], kind)

    return _value_at(table, _find_or_add(table, key, make))


@form(method("get"), on=[MAPPING(K, V), Sought(K)], gives=V)
@form(method("get"), on=[MAPPING(K, V), Sought(K), Default(V)], gives=V)
def get(call: Call, table: Entries, key: Datum, default: Datum | None = None) -> Any:
    """`table.get(key, default)`."""
    lookup = table.find(key)
    return call.m.choose(
        lookup.is_found,
        lambda: call.as_result(_value_at(table, lookup.position)),
        lambda: call.as_result(call.m.literal(None) if default is None else default),
    )


@form(method("setdefault"), on=[MAPPING(K, V), K, V], gives=V)
def set_default(call: Call, table: Entries, key: Datum, value: Datum) -> Datum:
    """`table.setdefault(key, value)`."""
    return _value_at(table, _find_or_add(table, key, lambda: value))


@form(intrinsics.set_item, on=[MAPPING(K, V), V, K])
def set_item(call: Call, table: Entries, value: Datum, key: Datum) -> None:
    """`table[key] = value`."""
    table.put(key, value)


@form(intrinsics.is_in, intrinsics.is_not_in, on=[Sought(K), Of([*MAPPINGS, set, KeysView], K)])
def contains(call: Call, key: Datum, table: Entries) -> Word:
    """`key in table`."""
    return table.find(key).is_found ^ (call.function is intrinsics.is_not_in)


@form(*map(method, ["keys", "values", "items"]), on=[MAPPING(K, V)], gives=FIRST)
def view(call: Call, table: Entries) -> Entries:
    """A view is held as its dict is."""
    return table


def _values_compare(binding: Binding, _call: PythonCall) -> None:
    values = binding.places[V]
    binding.conditions.append(lambda: require(signature(values.held()), "its values compare"))


@form(operator.eq, operator.ne, on=[NOT_COUNTER(K, V)] * 2, where=_values_compare)
def equals(call: Call, left: Entries, right: Entries) -> Word:
    """`a == b`."""
    m = call.m

    def agrees(key: Datum, value: Datum) -> Word:
        lookup = right.find(key)
        other = partial(right.entry, lookup.position)
        return m.both(
            lookup.is_found, lambda: are_equal(m, key_of(m, value), key_of(m, other()[1]))
        )

    equal = m.both(left.size.equals(right.size), lambda: left.all_pass(agrees))
    return equal ^ (call.function is operator.ne)


# Removing


def _drop(table: Entries, position: Word) -> None:
    for part in table.remove(position):
        discard(table.m, part)
    if table.kind.python_class is set:
        table.trim()


def _drop_if_found(table: Entries, lookup: Lookup) -> None:
    with table.m.when(lookup.is_found):
        _drop(table, lookup.position)


@form(operator.delitem, on=[NOT_COUNTER(K, V), Sought(K)])
@form(method("remove"), on=[SET(K), Sought(K)])
def remove(call: Call, table: Entries, key: Datum) -> None:
    """`del table[key]` and `items.remove(key)`."""
    _drop(table, _required(call, table, key))


@form(operator.delitem, on=[COUNTER(K, V), Sought(K)])
@form(method("discard"), on=[SET(K), Sought(K)])
def remove_if_there(call: Call, table: Entries, key: Datum) -> None:
    """`del counter[key]` and `items.discard(key)`."""
    _drop_if_found(table, table.find(key))


@form(method("pop"), on=[MAPPING(K, V), Sought(K)], gives=V)
@form(method("pop"), on=[MAPPING(K, V), Sought(K), Default(V)], gives=V)
def pop(call: Call, table: Entries, key: Datum, default: Datum | None = None) -> Any:
    """`table.pop(key, default)`."""

    def value_at(position: Word) -> Any:
        old_key, value = table.remove(position)
        discard(call.m, old_key)
        return call.as_result(taken(call.m, value))

    if default is None:
        return value_at(_required(call, table, key))
    lookup = table.find(key)
    return call.m.choose(
        lookup.is_found, lambda: value_at(lookup.position), lambda: call.as_result(default)
    )


@form(method("popitem"), on=[MAPPING(K, V)], gives=Fields(K, V))
@form(method("pop"), on=[SET(K)], gives=K)
def pop_last(call: Call, table: Entries) -> Datum:
    """`table.popitem()` and `items.pop()`."""
    call.fail_like(table.size.equals(0), partial(call.function, table.kind.python_class()))
    key, value = table.remove_last()
    pair = Record(Tuple((key.type, value.type)), (key, value))
    return taken(call.m, key if table.kind.python_class is set else pair)


@form(method("clear"), on=[KEYED])
def clear(call: Call, table: Entries) -> None:
    """`table.clear()`."""
    table.clear()


# Sets


@form(method("add"), on=[SET(K), K])
def add(call: Call, items: Entries, key: Datum) -> None:
    """`items.add(key)`."""
    _find_or_add(items, key, lambda: Record(NONE))


@form(method("update"), on=[SET(K)], rest=Each(K))
def add_all(call: Call, items: Entries, *sources: Source) -> None:
    """`items.update(others)`."""
    for source in sources:
        source.each(partial(add, call, items))


@form(set, on=[Each(K)], gives=SET(K))
@form(method("union"), on=[Each(K, only=[set])], rest=Each(K), gives=SET(K))
@form(operator.or_, on=[Each(K, only=[set])] * 2, gives=SET(K))
def union(call: Call, *sources: Source) -> Entries:
    """`set(items)` and `a | b`."""
    add_all(call, made := call.new(), *sources)
    return made  # type: ignore[no-any-return]


def _by_size(left: Entries, right: Entries) -> tuple[Entries, Entries]:
    """The smaller set, and then the other."""
    is_smaller = left.size < right.size
    few, many = (
        Entries(left.m, is_smaller.select(a.owner, b.owner), left.kind)
        for a, b in ((left, right), (right, left))
    )
    return few, many


def _add_those(call: Call, made: Entries, items: Entries, other: Entries, *, shared: bool) -> None:
    with items.entries() as (key, _), call.m.when(other.find(key).is_found.equals(shared)):
        add(call, made, key)


@form(operator.and_, method("intersection"), on=[SET(K), SET(K)], gives=SET(K))
def intersection(call: Call, left: Entries, right: Entries) -> Entries:
    """`a & b`, which runs over the smaller."""
    made: Entries = call.new()
    _add_those(call, made, *_by_size(left, right), shared=True)
    return made


@form(operator.sub, method("difference"), on=[SET(K), SET(K)], gives=SET(K))
def difference(call: Call, left: Entries, right: Entries) -> Entries:
    """`a - b`."""
    made: Entries = call.new()
    _add_those(call, made, left, right, shared=False)
    return made


@form(operator.xor, method("symmetric_difference"), on=[SET(K), SET(K)], gives=SET(K))
def symmetric_difference(call: Call, left: Entries, right: Entries) -> Entries:
    """`a ^ b`."""
    _add_those(call, made := difference(call, left, right), right, left, shared=False)
    return made


@form(operator.ior, on=[SET(K), Each(K, only=[set])], gives=FIRST)
def add_in_place(call: Call, items: Entries, source: Source) -> Entries:
    """`a |= b`."""
    add_all(call, items, source)
    return items


@form(operator.isub, on=[SET(K), SET(K)], gives=FIRST)
def subtract_in_place(call: Call, items: Entries, other: Entries) -> Entries:
    """`a -= b`."""
    with other.entries() as (key, _):
        _drop_if_found(items, items.find(key))
    return items


@form(method("difference_update"), on=[SET(K), Each(K)])
def subtract(call: Call, items: Entries, source: Source) -> None:
    """`items.difference_update(others)`."""
    source.each(lambda key: _drop_if_found(items, items.find(key)))


@form(operator.iand, on=[SET(K), SET(K)], gives=FIRST)
def intersect_in_place(call: Call, items: Entries, other: Entries) -> Entries:
    """`a &= b`."""
    with items.entries() as (key, _), call.m.when(~other.find(key).is_found):
        _drop_if_found(items, items.find(key))
    return items


def _all_have(items: Entries, other: Entries, *, shared: bool) -> Word:
    """Whether every item is in another set, or else whether none is."""
    return items.all_pass(lambda key, _: other.find(key).is_found.equals(shared))


_INCLUSIONS: dict[Any, Any] = {
    **{each: each for each in (operator.le, operator.lt, operator.ge, operator.gt, operator.eq)},
    operator.ne: operator.eq,
    method("issubset"): operator.le,
    method("issuperset"): operator.ge,
}
"""For each test of two sets, the relation that their sizes must have."""


@form(*_INCLUSIONS, on=[SET(K), SET(K)])
def includes(call: Call, left: Entries, right: Entries) -> Word:
    """`a <= b` and the like."""
    relation = _INCLUSIONS[call.function]
    few, many = (right, left) if relation in (operator.ge, operator.gt) else (left, right)
    holds = call.m.both(relation(left.size, right.size), lambda: _all_have(few, many, shared=True))
    return holds ^ (call.function is operator.ne)


@form(method("isdisjoint"), on=[SET(K), SET(K)])
def is_disjoint(call: Call, left: Entries, right: Entries) -> Word:
    """`a.isdisjoint(b)`."""
    return _all_have(*_by_size(left, right), shared=False)
