"""Conversions to and from the scalars that are held as an integer code: `float16`, and times.

Each is a record of one word, so that no expansion can take the code for the number by mistake.
"""

from functools import cache
from typing import TYPE_CHECKING, Any

from typeinfer.machine.checks import OVERFLOW, Check
from typeinfer.machine.machine import Machine
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import Record
from typeinfer.machine.words import Word
from typeinfer.types import FLOAT32, INT64, Scalar, numpy_scalar
from typeinfer.types.model import FLOAT16, UINT16, Encoded

if TYPE_CHECKING:
    from fractions import Fraction

NOT_A_TIME = INT64.min

_UINT32 = numpy_scalar("u", 32)
_SIGN, _INFINITY, _NAN = 0x8000, 0x7C00, 0x7E00
_FRACTION_BITS, _BIAS = 10, 15
_LEAST_NORMAL, _LEAST_STEP, _ROUNDS_TO_INFINITY = 2.0**-14, 2.0**-24, 65520.0

_ATTOSECONDS = {
    **{unit: n * 1000**6 for unit, n in {"W": 604_800, "D": 86_400, "h": 3600, "m": 60}.items()},
    **{unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])},
}
_LARGEST_FACTOR = 2**55
"""NumPy refuses to convert between units that are much further apart."""


def widened(half: Record) -> Word:
    """A `float16` as a `float32`, which is exact."""
    code = half.fields[0].cast(_UINT32)
    magnitude = code & _SIGN - 1
    rebias = (magnitude >= _INFINITY).select(code.like(255 - 31 << 23), 127 - _BIAS << 23)
    normal = (magnitude << 23 - _FRACTION_BITS) + rebias
    subnormal = (magnitude.cast(numpy_scalar("i", 32)).cast(FLOAT32) * _LEAST_STEP).reinterpret(
        _UINT32
    )
    bits: Word = (magnitude >> _FRACTION_BITS).equals(0).select(subnormal, normal)
    signed: Word = bits | (code & _SIGN) << 16
    return signed.reinterpret(FLOAT32)


def narrowed(number: Word) -> Record:
    """The nearest `float16` to a float, with ties to even."""
    width = number.type.bits
    fraction_bits, bias = (23, 127) if width == 32 else (52, 1023)
    unsigned, dropped, size = numpy_scalar("u", width), fraction_bits - _FRACTION_BITS, abs(number)
    bits = size.reinterpret(unsigned)
    rounded = bits + (bits >> dropped & 1) + (2 ** (dropped - 1) - 1) >> dropped
    normal = rounded - (bias - _BIAS << _FRACTION_BITS)
    # Adding a float whose last place is the least step lets the processor do the rounding.
    subnormal = (size + _LEAST_STEP * 2.0**fraction_bits).reinterpret(unsigned) & 0x7FF
    finite = (size < _LEAST_NORMAL).select(subnormal, normal)
    special = number.is_nan().select(bits.like(_NAN), _INFINITY)
    sign = number.reinterpret(unsigned) >> width - 16 & _SIGN
    return Record(
        FLOAT16, [((size < _ROUNDS_TO_INFINITY).select(finite, special) | sign).cast(UINT16)]
    )


def is_time(kind: object) -> bool:
    """Whether a type is a `datetime64` or a `timedelta64`."""
    return type(kind) is Encoded and kind is not FLOAT16


@cache
def times_raise_on_overflow() -> bool:
    """They do from NumPy 2.5 on. Before, they wrapped."""
    import numpy

    try:
        numpy.timedelta64(INT64.max, "s") * 2
    except OverflowError:
        return True
    return False


def time_arithmetic(m: Machine, primitive: Primitive, a: Word, b: Word, is_time: Word) -> Word:
    """The result of one of the primitives that tell overflow, or NaT unless `is_time`."""
    result, wrapped = m.overflowing(primitive, a, b)
    if times_raise_on_overflow():
        message = "Overflow in arithmetic on datetime64 or timedelta64"
        m.check(OVERFLOW, lambda: is_time & (wrapped | result.equals(NOT_A_TIME)), message)
    return is_time.select(result, NOT_A_TIME)


def _factor(source: Scalar, to: Scalar) -> "Fraction | None":
    """How many of one time's unit make the other's. None where that takes a calendar."""
    from fractions import Fraction

    import numpy

    (unit, count), (new_unit, new_count) = map(numpy.datetime_data, (source.dtype, to.dtype))
    if source is to or unit == "generic":
        return Fraction(1)
    if unit not in _ATTOSECONDS or new_unit not in _ATTOSECONDS:
        return None
    factor = Fraction(_ATTOSECONDS[unit]) * count / (_ATTOSECONDS[new_unit] * new_count)
    is_whole = 1 in factor.as_integer_ratio()
    return factor if is_whole and max(factor.as_integer_ratio()) < _LARGEST_FACTOR else None


def casts_natively(source: Scalar, to: Scalar) -> bool:
    """Whether `cast` can convert from the one type to the other."""
    if is_time(source) and is_time(to):
        return source.kind == to.kind and _factor(source, to) is not None
    return all(is_time(kind) or kind.kind in "biu" for kind in (source, to)) or not (
        is_time(source) or is_time(to)
    )


def cast_checks(source: Scalar, to: Scalar) -> tuple[Check, ...]:
    """The checks of a native cast, which only a change of unit can have."""
    is_rescaled = is_time(source) and is_time(to) and _factor(source, to) != 1
    return (OVERFLOW,) if is_rescaled and times_raise_on_overflow() else ()


def always_casts(source: Scalar, to: Scalar) -> bool:
    """Whether the cast is native and cannot fail, as that of a whole array must."""
    return casts_natively(source, to) and not cast_checks(source, to)


def rescaled(m: Machine, time: Any, to: Scalar) -> Record:
    """A time in another unit. A coarser one rounds down."""
    factor, [count] = _factor(time.type, to), time.fields
    assert factor
    is_time = count.differs(NOT_A_TIME)
    if factor > 1:
        count = time_arithmetic(
            m, Primitive.MULTIPLY_OVERFLOWS, count, count.like(int(factor)), is_time
        )
    elif factor < 1:
        below = (count < 0).select(count.like(factor.denominator - 1), 0)
        lowered = time_arithmetic(m, Primitive.SUBTRACT_OVERFLOWS, count, below, is_time)
        count = is_time.select(lowered / factor.denominator, NOT_A_TIME)
    return Record(to, [count])
