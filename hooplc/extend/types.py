"""Types as a declaration spells them, and which values each may be given."""

import sys
from typing import Any

from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, convert
from typeinfer.types import (
    ADDRESS,
    NONE,
    PYTHON_SCALARS,
    Array,
    Scalar,
    Tuple,
    Type,
    scalar_for,
)

_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def scalar(kind: object) -> Scalar:
    """The compiler's type for `int`, `np.uint8` and the like, a dtype, or `ctypes.c_void_p`."""
    if isinstance(kind, Scalar):
        return kind
    if kind is getattr(sys.modules.get("ctypes"), "c_void_p", ...):
        return ADDRESS
    found = PYTHON_SCALARS.get(kind) if isinstance(kind, type) else None
    if numpy := sys.modules.get("numpy"):
        if isinstance(kind, type) and kind in numpy.sctypeDict.values():
            kind = numpy.dtype(kind)
        if isinstance(kind, numpy.dtype) and kind.isnative:
            found = scalar_for(kind)
    if found is None:
        raise TypeError(f"{kind!r} is not a type of number that compiles, such as int or np.uint8")
    return found


def array(item: Any, ndim: int = 1, *, contiguous: bool = False, writable: bool = False) -> Array:
    """The type of arrays with this dtype and rank.

    contiguous: only those whose last axis steps one item at a time.
    writable:   only those that are known to be writable. An expansion that stores needs this.
    """
    import numpy

    if type(ndim) is not int or ndim < 0:
        raise ValueError(f"ndim must be a whole number that is not negative, not {ndim!r}")
    layout: Any = "C" if contiguous or ndim == 0 else "A"
    return Array(scalar(numpy.dtype(item)), ndim, layout, writable=writable)


def declared_type(spelling: Any) -> Type:
    """None stands for itself, and a tuple for a tuple of such values."""
    if spelling is None or spelling is type(None):
        return NONE
    if type(spelling) is tuple:
        return Tuple(tuple(map(declared_type, spelling)))
    return spelling if isinstance(spelling, Type) else scalar(spelling)


def accepts(declared: Type, actual: Type) -> bool:
    """A Python number goes to its own kind or a wider one, and NumPy's where it casts safely."""
    if declared == actual:
        return True
    if type(declared) is Scalar and type(actual) is Scalar:
        if "p" in (declared.kind, actual.kind):
            return False
        if not actual.is_numpy:
            return _RANKS[actual.kind] <= _RANKS[declared.kind]
        return bool(sys.modules["numpy"].can_cast(actual.dtype, declared.dtype))
    if isinstance(declared, Array) and isinstance(actual, Array):
        fits = declared.unit_axis in (None, actual.unit_axis)
        return declared.family == actual.family and fits and actual.writable >= declared.writable
    if isinstance(declared, Tuple) and declared.family == actual.family:
        return all(map(accepts, declared.fields, actual.fields))
    return False


class _ReadOnlyArray(ArrayValue):
    __slots__ = ()

    def store(self, indices: object, item: object) -> None:
        raise TypeError("an expansion stores into an array that is not declared `writable=True`")


def as_declared(datum: Datum, declared: Type) -> Datum:
    """An operand, allowing only what its declaration does."""
    if isinstance(datum, ArrayValue) and not getattr(declared, "writable", True):
        return _ReadOnlyArray(datum.type, datum.fields)
    if isinstance(datum, Record) and isinstance(declared, Tuple):
        return Record(datum.type, list(map(as_declared, datum.fields, declared.fields)))
    return datum


def as_result(m: Machine, given: object, declared: Type, owner: str) -> Datum:
    """What an expansion gave, as the type that it promised. Python values are constants."""
    if type(given) is tuple and isinstance(declared, Tuple) and len(given) == len(declared.items):
        pairs = zip(given, declared.items, strict=True)
        return Record(declared, [as_result(m, item, kind, owner) for item, kind in pairs])
    datum = given if isinstance(given, (Word, Record)) else m.literal(given)
    if not accepts(declared, datum.type):
        hint = "; use `.cast(type)`" if isinstance(datum, Word) else ""
        raise TypeError(f"the expansion of {owner} gives {datum.type}, not {declared}{hint}")
    converted: Datum = convert(m, datum, declared)
    return converted
