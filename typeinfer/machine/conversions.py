"""Conversions between types, as Python and NumPy make them."""

from functools import cache
from typing import Any

from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.encodings import casts_natively, is_time, narrowed, rescaled, widened
from typeinfer.machine.machine import Machine
from typeinfer.machine.records import ArrayValue, Datum, Record
from typeinfer.machine.unions import by_tag, tagged
from typeinfer.machine.words import Word, is_too_large
from typeinfer.types import (
    BOOL,
    FLOAT,
    FLOAT32,
    INT,
    INT32,
    INT64,
    UINT64,
    Array,
    Object,
    Scalar,
    Static,
    Type,
    Union,
    numpy_scalar,
)
from typeinfer.types.model import FLOAT16, INT_OVERFLOW, Encoded


def convert(m: Machine, datum: Any, to: Type) -> Any:
    """The conversion that a join or NumPy's promotion implies.

    It is NumPy's cast, except that a Python int must fit an integer type.
    """
    source = datum.type
    if source is to or source == to:
        return datum
    if type(source) is Union and not isinstance(to, Object):
        if source.shared is to:
            return datum.fields[1]
        return by_tag(m, datum, lambda tag: convert(m, member(m, datum, tag), to))
    if type(to) is Union:
        held = convert(m, datum, to.members[tag := to.tag_for(source)])
        return tagged(m, to, tag, _recast(m, held, to.shared) if to.shared else held)
    if not isinstance(to, Scalar):
        if isinstance(to, Object) and isinstance(source, Static):
            return Record(to, [m.borrow(source.value)])
        if isinstance(to, Object):
            return Record(to, datum.fields) if isinstance(source, Object) else m.boxed(datum, to)
        if isinstance(to, Array):
            if not isinstance(datum, ArrayValue):  # a deferred one, whose class does not matter
                return datum
            return ArrayValue.of(
                to, datum.owner, datum.data, datum.flags, datum.shape, datum.strides
            )
        return Record(to, [convert(m, *pair) for pair in zip(datum.fields, to.fields, strict=True)])
    if source is INT and to.is_integer:
        return fit(m, datum, to)
    if source is INT and to.kind in "efc":
        datum = _int_to_float(m, datum)
    return cast(m, datum, to)


def member(m: Machine, datum: Record, tag: int) -> Any:
    """The value of a union that is known to have this tag."""
    union = datum.type
    assert isinstance(union, Union)
    return (
        _recast(m, datum.fields[1], union.members[tag]) if union.shared else datum.fields[1 + tag]
    )


def _recast(m: Machine, datum: Any, to: Any) -> Any:
    """A number as another type that is known to hold it."""
    if datum.type is to:
        return datum
    return datum.cast(to) if isinstance(datum, Word) and not to.fields else cast(m, datum, to)


def narrow(m: Machine, datum: Any, to: Type) -> Any:
    """The value of a union, or of a tuple with some, as the members that a test has left."""
    if (source := datum.type) == to:
        return datum
    if not isinstance(source, Union):
        return Record(to, [narrow(m, *pair) for pair in zip(datum.fields, to.fields, strict=True)])
    if not isinstance(to, Union):
        return narrow(m, member(m, datum, source.tag_for(to)), to)
    tags = list(map(source.tag_for, to.members))
    return by_tag(m, datum, lambda tag: convert(m, member(m, datum, tag), to), tags)


def cast(m: Machine, datum: Any, to: Scalar) -> Any:
    """NumPy's unchecked cast between scalars."""
    if to.kind == "b":
        return truth(m, datum).cast(to)
    if Encoded in (type(datum.type), type(to)):
        return _cast_encoded(m, datum, to)
    if to.kind == "c":
        parts = datum.fields if isinstance(datum, Record) else (datum, datum.like(0))
        return Record(to, [cast(m, *pair) for pair in zip(parts, to.fields, strict=True)])  # type: ignore[arg-type]
    word = datum.fields[0] if isinstance(datum, Record) else datum
    if word.type.kind == "f" and to.kind == "f" and word.constant is not None:
        return m.constant(to, word.constant)
    return (
        _truncate_unchecked(word, to) if word.type.kind == "f" and to.is_integer else word.cast(to)
    )


def _cast_encoded(m: Machine, datum: Any, to: Scalar) -> Any:
    source = datum.type
    assert casts_natively(source, to), f"no native cast from {source} to {to}"
    if source is to:
        return datum
    if source is FLOAT16:
        return cast(m, widened(datum), to)
    if to is FLOAT16:
        return narrowed(cast(m, datum, FLOAT32 if source is FLOAT32 else FLOAT))
    if is_time(source):
        return rescaled(m, datum, to) if is_time(to) else datum.fields[0].cast(to)
    return Record(to, [datum.cast(INT64)])


def truth(m: Machine, number: Datum) -> Word:
    """Whether a number is not zero."""
    if isinstance(number, Record) and type(number.type) is Union:
        if number.type.shared:
            return truth(m, number.fields[1])
        return by_tag(m, number, lambda tag: truth(m, member(m, number, tag)))
    if isinstance(number, Record) and type(number.type) is Encoded:
        return truth(m, widened(number) if number.type is FLOAT16 else number.fields[0])
    if isinstance(number, Record):
        real, imaginary = number.fields
        return truth(m, real) | truth(m, imaginary)
    return number.cast(BOOL) if number.type.kind == "b" else number.differs(0)


def fit(m: Machine, word: Word, to: Scalar) -> Word:
    """An integer as another type, or `OverflowError`."""
    source = word.type
    if word.constant is not None and to.min <= word.constant <= to.max:
        return m.constant(to, word.constant)
    if not m.needs(OVERFLOW):
        return word.cast(to)
    outside = m.constant(BOOL, False)
    if source.min < to.min:
        outside |= word < to.min
    if source.max > to.max:
        outside |= word > to.max
    if source is UINT64:
        m.fail_if(outside, OverflowError, INT_OVERFLOW if to is INT else f"int too large for {to}")
    else:
        message = f"Python integer {{}} out of bounds for {to}"
        m.fail_if(outside, OverflowError, message, word.cast(INT))
    return word.cast(to)


def truncate(m: Machine, word: Word, to: Scalar = INT) -> Word:
    """Python's `int(x)` of a float, which must then fit `to`."""
    word = word.cast(FLOAT)
    if not m.needs(OVERFLOW):  # and so it is not NaN either
        return word.cast(to) if to is UINT64 else word.cast(INT).cast(to)
    # One comparison lets through all the floats that fit an int but the least.
    is_usual = (word > -1.0) & (word < 2.0**64) if to is UINT64 else abs(word) < 2.0**63
    with m.when(~is_usual, rarely=True):
        m.fail_if(word.is_nan(), ValueError, "cannot convert float NaN to integer")
        m.fail_if(word.is_infinite(), OverflowError, "cannot convert float infinity to integer")
        m.fail_if(word.differs(INT.min) | (to is UINT64), OverflowError, INT_OVERFLOW)
    return word.cast(to) if to is UINT64 else fit(m, word.cast(INT), to)


def _int_to_float(m: Machine, word: Word) -> Word:
    if is_too_large(word) and abs(word.constant) < 2**1024 - 2**970:
        return m.constant(FLOAT, word.constant)
    return word.cast(FLOAT)


@cache
def _casts_saturate() -> bool:
    """They do on aarch64. On x86-64 a float that does not fit gives the least integer."""
    import numpy

    with numpy.errstate(invalid="ignore"):
        return bool(numpy.float64("inf").astype(numpy.int64) > 0)


def _truncate_unchecked(word: Word, to: Scalar) -> Word:
    """C leaves a float that does not fit undefined. This gives what NumPy does with a scalar."""
    if _casts_saturate():
        wide = numpy_scalar(to.kind, max(to.bits, 32))
        within = (word >= wide.max + 1.0).select(wide.max, word.cast(wide))
        return word.is_nan().select(0, (word <= wide.min).select(wide.min, within)).cast(to)
    if to is UINT64:
        high = word >= 2.0**63
        low_bits = _truncate_unchecked(high.select(word - 2.0**63, word), INT64).cast(to)
        return high.select(low_bits ^ 2**63, low_bits)
    wide = INT32 if to.max <= INT32.max else INT64
    fits = abs(word) < -float(wide.min)
    return fits.select(word.cast(wide), wide.min).cast(to)
