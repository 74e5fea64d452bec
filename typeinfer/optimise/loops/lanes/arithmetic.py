"""Forms of the primitives that could trap or be undefined, or that have no vector instruction.

Each is right for the usual operands, and makes any others suspect.
"""

from collections.abc import Callable
from operator import add, mul, sub
from typing import cast

from typeinfer.legality import Declined
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive
from typeinfer.optimise.loops.lanes.words import LaneEmitter, Lanes, is_large, varies
from typeinfer.types import BOOL, FLOAT, INT, Scalar

P = Primitive
_PLAIN = {P.ADD_OVERFLOWS: add, P.SUBTRACT_OVERFLOWS: sub, P.MULTIPLY_OVERFLOWS: mul}
_EXACT, _LARGEST_PRODUCT = 2**51, 2**62
_BIAS, _BIAS_BITS = 1.5 * 2**52, 0x4338 << 48
"""Added to an integer within `_EXACT` of zero, it gives a float whose low bits are that integer."""


def _as_float(n: Word) -> Word:
    return (n + _BIAS_BITS).reinterpret(FLOAT) - _BIAS


def _as_integer(whole: Word, kind: Scalar) -> Word:
    return ((whole + _BIAS).reinterpret(INT) - _BIAS_BITS).cast(kind)


def _overflowing(
    lanes: LaneEmitter, primitive: Primitive, kind: Scalar, a: Word, b: Word
) -> list[Word]:
    if not (varies(a) or varies(b)):
        return [*map(lanes.lifted, lanes.m.overflowing(primitive, lanes.held(a), lanes.held(b)))]
    if kind.kind != "i" or kind.bits != 64:
        raise Declined("its operations have vector forms")
    if (lines := [*filter(None, map(lanes.as_line, (a, b)))])[1:]:
        # Evenly spaced lanes are small if their ends are, which scalar code can test.
        limit = 2**31 if primitive is P.MULTIPLY_OVERFLOWS else 2**61
        for first, step in lines:
            is_far = abs(first).unsigned() >= limit // 2
            is_far |= abs(step).unsigned() >= limit // 2 // lanes.width
            lanes.suspect(lanes.lifted(is_far))
        return [_PLAIN[primitive](a, b), lanes.constant(BOOL, False)]
    if primitive is P.SUBTRACT_OVERFLOWS:
        return [difference := a - b, ((a ^ b) & (a ^ difference)) < 0]
    if a.constant is not None:
        a, b = b, a
    if primitive is P.ADD_OVERFLOWS:
        if b.constant is not None and cast(Lanes, a).limit + abs(b.constant) <= INT.max:
            return [a + b, lanes.constant(BOOL, False)]
        if b.constant is not None:
            return [
                a + b,
                a > INT.max - b.constant if b.constant >= 0 else a < INT.min - b.constant,
            ]
        return [total := a + b, ((a ^ total) & (b ^ total)) < 0]
    if b.constant is not None and abs(b.constant) < _LARGEST_PRODUCT:
        bits = min(63 - abs(b.constant).bit_length(), 61)
        lanes.suspect_beyond(a, bits)
        limit = abs(b.constant) << bits
    else:
        lanes.suspect_beyond(a, 31)
        lanes.suspect_beyond(b, 31)
        a, b = ((each << 32) >> 32 for each in (a, b))  # one instruction multiplies these
        limit = _LARGEST_PRODUCT
    if (product := a * b) is not a:
        cast(Lanes, product).limit = limit
    return [product, lanes.constant(BOOL, False)]


def _divide(lanes: LaneEmitter, primitive: Primitive, kind: Scalar, a: Word, b: Word) -> list[Word]:
    """Of natural numbers that floats hold, the rounded quotient has the right whole part."""
    if kind.kind == "f":
        if primitive is P.REMAINDER:
            raise Declined("its operations have vector forms")
        return [lanes.plain(primitive, kind, a, b)]
    if (b.constant or 0) > 0 and (kind.bits < 64 or not varies(a)):
        return [lanes.plain(primitive, kind, a, b)]
    if is_large(a):
        return [_divide_large(lanes, a.cast(INT), b.cast(INT))[primitive is P.REMAINDER].cast(kind)]
    a, b = a.cast(INT), b.cast(INT)
    lanes.suspect_bits(a | (b - 1), -_EXACT)
    x, y = _as_float(a), _as_float(b)
    quotient = (x / y).intrinsic("trunc")
    return [_as_integer(quotient if primitive is P.DIVIDE else x - quotient * y, kind)]


def _divide_large(lanes: LaneEmitter, a: Word, b: Word) -> tuple[Word, Word]:
    """A quotient of floats that is not too large is out by one at most."""
    high = (a.unsigned() >> 32).cast(INT)
    estimate = (_as_float(high) * 2.0**32 + _as_float(a & 2**32 - 1)) / _as_float(b)
    lanes.suspect_bits((a & INT.min) | (b - 1), -_EXACT)
    lanes.suspect(estimate >= _EXACT / 2)
    quotient = _as_integer(estimate.intrinsic("trunc"), INT)
    remainder = a - quotient * b
    is_over, is_under = remainder < 0, remainder >= b
    return (
        quotient - is_over.cast(INT) + is_under.cast(INT),
        remainder + is_over.select(b, 0) - is_under.select(b, 0),
    )


def _shift(
    lanes: LaneEmitter, primitive: Primitive, kind: Scalar, a: Word, count: Word
) -> list[Word]:
    return [lanes.plain(primitive, kind, a, count & (kind.bits - 1))]


def _cast(lanes: LaneEmitter, primitive: Primitive, to: Scalar, a: Word) -> list[Word]:
    """Few processors convert between vectors of floats and of 64-bit integers."""
    if a.type.kind == "f" and to.is_integer:
        wide = a.cast(FLOAT)
        lanes.suspect(~((wide >= max(to.min, 1 - _EXACT)) & (wide <= min(to.max, _EXACT - 1))))
        return [_as_integer(wide.intrinsic("trunc"), to)]
    if a.type.is_integer and a.type.bits == 64 and to.kind == "f" and varies(a):
        lanes.suspect_beyond(a, _EXACT.bit_length() - 1)
        return [_as_float(a).cast(to)]
    return [lanes.plain(primitive, to, a)]


TOTAL_FORMS: dict[Primitive, Callable[..., list[Word]]] = {
    P.ADD_OVERFLOWS: _overflowing,
    P.SUBTRACT_OVERFLOWS: _overflowing,
    P.MULTIPLY_OVERFLOWS: _overflowing,
    P.DIVIDE: _divide,
    P.REMAINDER: _divide,
    P.SHIFT_LEFT: _shift,
    P.SHIFT_RIGHT: _shift,
    P.CAST: _cast,
}
