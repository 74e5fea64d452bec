"""Equality strict enough for constants."""

from collections.abc import ItemsView, Iterable, Iterator, KeysView
from struct import pack
from types import MappingProxyType
from typing import Any

from hoopl.reflection import attributes, compared_fields, is_numpy

_TUPLE_EQUALITY: object = tuple.__eq__
_NUMBER_EQUALITY: tuple[object, ...] = (float.__eq__, complex.__eq__)
_IDENTITY: object = object.__eq__


def same(one: Any, other: Any) -> bool:
    """Whether two values have the same type and the same bits, and so have their parts.

    Unlike `==`, it tells 1, True and 1.0 apart, and 0.0 from -0.0, and finds a NaN the same
    as itself. It looks inside containers and objects, at whatever their `==` looks at.
    """
    if one is other:
        return True
    kind = type(one)
    if kind is not type(other):
        return False
    if kind is int or kind is str:
        return bool(one == other)
    return _same(one, other, ())


def _same(one: Any, other: Any, within: tuple[tuple[int, int], ...]) -> bool:
    """`within` holds the pairs that are being compared, since an object may refer to its owner."""
    kind: Any = type(one)
    if one is other or other.__class__ is not kind or kind.__eq__ is _IDENTITY:
        return one is other
    if kind is int or kind is str or kind is bytes:
        return bool(one == other)
    if is_numpy(kind):
        is_scalar = kind.__hash__ is not None  # an array can change, so it is only itself
        return is_scalar and (one.dtype, one.tobytes()) == (other.dtype, other.tobytes())
    if kind.__eq__ in _NUMBER_EQUALITY and isinstance(one, (float, complex)):
        return pack("dd", one.real, one.imag) == pack("dd", other.real, other.imag)
    if (id(one), id(other)) in within:
        return True
    within = (*within, (id(one), id(other)))
    parts: Iterable[tuple[object, object]]
    if kind is list or kind.__eq__ is _TUPLE_EQUALITY:
        if len(one) != len(other):
            return False
        parts = zip(one, other, strict=True)
    elif (fields := compared_fields(kind)) is not None:
        parts = [(getattr(one, name), getattr(other, name)) for name in fields]
        # A NaN explains an inequality. Otherwise `==` is handwritten, and knows of more than these.
        if not _equal(one, other) and all(_equal(*both) for both in parts):
            return False
    elif _equal(one, other):
        parts = _corresponding_parts(one, other)
    else:
        return False
    return all(_same(mine, theirs, within) for mine, theirs in parts)


def _equal(one: object, other: object) -> bool:
    try:
        return bool(one == other)
    except ValueError:  # an array is neither true nor false
        return False


def _corresponding_parts(one: Any, other: Any) -> Iterator[tuple[object, object]]:
    """The parts that `==` may have matched with each other, of two values that it finds equal."""
    if isinstance(one, ItemsView):
        one, other = dict(one), dict(other)
    if isinstance(one, (frozenset, set, KeysView, dict, MappingProxyType)):
        twins = {member: member for member in other}
        for member in one:
            yield member, twins.get(member)
            if isinstance(one, (dict, MappingProxyType)):
                yield one[member], other[member]
        return
    if mine := attributes(one):
        theirs = attributes(other)
        for name, part in mine.items():
            # An attribute that is unequal, such as a position or a cache, is no part of the value.
            kind: type = type(part)
            if name in theirs and (is_numpy(kind) or _equal(part, theirs[name])):
                yield part, theirs[name]
    if not mine or isinstance(one, (float, complex, list, tuple)):
        yield _contents(one), _contents(other)


def _contents(value: object) -> object:
    """What `pickle` would make the value from: the digits of a `Decimal`, the ends of a `range`."""
    try:
        _, arguments, *rest = tuple(value.__reduce_ex__(4))
    except (TypeError, ValueError):
        return None
    return [arguments, *(list(items or ()) for items in rest[1:3])]
