"""Equality strict enough for constants."""

from struct import pack
from typing import Any

_TUPLE_EQUALITY: object = tuple.__eq__


def same(one: Any, other: Any) -> bool:
    """Whether two values have the same type and the same bits.

    Unlike `==`, it tells 1, True and 1.0 apart, and 0.0 from -0.0, and finds a NaN the same
    as itself. It looks inside tuples and frozensets; other containers decide by their `==`.
    """
    if one is other:
        return True
    kind = type(one)
    if kind is not type(other):
        return False
    if kind is int or kind is str:
        return bool(one == other)
    if isinstance(one, (float, complex)):
        return pack("dd", one.real, one.imag) == pack("dd", other.real, other.imag)
    if isinstance(one, tuple) and kind.__eq__ is _TUPLE_EQUALITY:
        return len(one) == len(other) and all(map(same, one, other))
    if kind is frozenset:
        twins = {member: member for member in other}
        return bool(one == other) and all(same(member, twins[member]) for member in one)
    if hasattr(kind, "tobytes") and hasattr(kind, "dtype"):  # NumPy's, without importing it
        is_scalar = kind.__hash__ is not None  # an array can change, so it is only itself
        return is_scalar and (one.dtype, one.tobytes()) == (other.dtype, other.tobytes())
    return bool(one == other)
