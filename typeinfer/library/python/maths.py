"""The `math` module, with CPython's errors."""

import math
import operator
import sys
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.arithmetic import DOMAIN_ERROR, RANGE_ERROR, expands, libm
from typeinfer.library.python.floats import c_remainder, divide, is_negative, or_wins_tie
from typeinfer.library.python.powers import c_power
from typeinfer.machine import Machine, NativeFunction, Record, Word
from typeinfer.machine.checks import ANY_ERROR, DOMAIN, OVERFLOW
from typeinfer.machine.conversions import truncate
from typeinfer.types import BOOL, FLOAT, INT, INT32, Compound, Scalar, Tuple, Type, leaves

table = Table()


@expands(op.LOG, "ff")
def _log_to_base(m: Machine, x: Word, base: Word) -> Word:
    m.check(DOMAIN, lambda: (x <= 0) | (base <= 0), DOMAIN_ERROR)
    return divide(m, libm("log", x), libm("log", base))


@expands(op.FMOD, "ff")
def _fmod(m: Machine, x: Word, y: Word) -> Word:
    result = c_remainder(m, x, y)
    m.check(DOMAIN, lambda: result.is_nan() & ~x.is_nan() & ~y.is_nan(), DOMAIN_ERROR)
    return result


@expands(op.REAL_POW, "ff")
def _pow(m: Machine, x: Word, y: Word) -> Word:
    def checked(power: Word) -> Word:
        with m.when(~power.is_finite(), rarely=True), m.when(x.is_finite() & y.is_finite()):
            m.fail_if(power.is_nan() | x.equals(0), ValueError, DOMAIN_ERROR)
            m.fail_if(m.constant(BOOL, True), OverflowError, RANGE_ERROR)
        return power

    return c_power(m, x, y, checked)


expands(op.DEGREES, "f")(lambda m, x: x * (180 / math.pi))
expands(op.RADIANS, "f")(lambda m, x: x * (math.pi / 180))
expands(op.ISNAN, "f")(lambda m, x: x.is_nan())
expands(op.ISINF, "f")(lambda m, x: x.is_infinite())
expands(op.ISFINITE, "f")(lambda m, x: x.is_finite())
expands(op.ISNORMAL, "f")(lambda m, x: x.is_finite() & (abs(x) >= sys.float_info.min))
expands(op.ISSUBNORMAL, "f")(lambda m, x: x.differs(0) & (abs(x) < sys.float_info.min))
expands(op.SIGNBIT, "f")(lambda m, x: is_negative(x))


def _extreme(opcode: op.Opcode, beats: op.Function, m: Machine, x: Word, y: Word) -> Word:
    return (or_wins_tie(beats(x, y), opcode.functions[0], x, y) | y.is_nan()).select(x, y)


expands(op.FMIN, "ff")(partial(_extreme, op.FMIN, operator.lt))
expands(op.FMAX, "ff")(partial(_extreme, op.FMAX, operator.gt))


def _round_to_int(name: str, m: Machine, x: Word) -> Word:
    return truncate(m, libm(name, x)) if x.type is FLOAT else x


for _opcode in op.FLOOR, op.CEIL, op.TRUNC:
    expands(_opcode, "i", "f")(partial(_round_to_int, _opcode.libm))


@table.resolves(math.hypot, math.dist)
def resolve_length(request: Request) -> Operation | None:
    """`hypot` and `dist`, correctly rounded. In a very close call, CPython is asked."""
    is_distance, types = request.function is math.dist, request.types
    sides = [getattr(kind, "items", ()) for kind in types] if is_distance else [types]
    if len(sides) != 1 + is_distance or len(sides[0]) != len(sides[-1]) or not sides[0]:
        return None
    if not all(type(kind) is Scalar and kind.kind != "c" for side in sides for kind in side):
        return None
    point = Tuple((FLOAT,) * len(sides[0]))

    def expand(m: Machine, *operands: Any) -> Word:
        legs = list(map(operator.sub, *(p.fields for p in operands))) if is_distance else operands
        length, is_sure = _euclidean_length(legs)
        return m.choose(
            ~is_sure, lambda: m.call_python(math.hypot, legs, FLOAT), lambda: length, rarely=True
        )

    operands = (point, point) if is_distance else point.items
    return request.operation(FLOAT, expand, ANY_ERROR, operands=operands)


def _euclidean_length(legs: Sequence[Word]) -> tuple[Word, Word]:
    """Sums the squares in twice the precision, and improves their root by a step of Newton's."""
    high = low = legs[0].like(0)
    for leg in legs:
        square = leg * leg
        total = high + square
        added = total - high
        low += leg.intrinsic("fma", leg, -square) + ((high - (total - added)) + (square - added))
        high = total
    root = high.intrinsic("sqrt")
    step = ((-root).intrinsic("fma", root, high) + low) / (root + root)
    length, doubt = root + step, root * 2.0**-70
    is_clear = (root + (step - doubt)).equals(root + (step + doubt))
    is_zero = reduce(operator.and_, (leg.equals(0) for leg in legs))
    return is_zero.select(0, length), is_zero | (is_clear & (high > 2.0**-800) & (high < 2.0**800))


_LDEXP = NativeFunction("ldexp", (FLOAT, INT32), FLOAT, pure=True)


@expands(op.LDEXP, "fi")
def _ldexp(m: Machine, x: Word, exponent: Word) -> Word:
    scaled: Word = m.call(_LDEXP, x, exponent.at_least(-9999).at_most(9999).cast(INT32))
    m.check(OVERFLOW, lambda: scaled.is_infinite() & x.is_finite(), RANGE_ERROR)
    return scaled


@expands(op.FREXP, "f")
def _frexp(m: Machine, x: Word) -> Record:
    is_tiny = abs(x) < sys.float_info.min
    bits = is_tiny.select(x * 2.0**64, x).reinterpret(INT)
    mantissa = (bits & ~(0x7FF << 52) | 1022 << 52).reinterpret(FLOAT)
    exponent = (bits >> 52 & 0x7FF) - is_tiny.select(1022 + 64, 1022)
    is_usual = x.is_finite() & x.differs(0)
    parts = is_usual.select(mantissa, x), is_usual.select(exponent, 0)
    return Record(Tuple((FLOAT, INT)), parts)


@expands(op.MODF, "f")
def _modf(m: Machine, x: Word) -> Record:
    whole = x.intrinsic("trunc")
    fraction = x.is_infinite().select(0, x - whole).intrinsic("copysign", x)
    return Record(Tuple((FLOAT, FLOAT)), (fraction, whole))


def _isclose(m: Machine, a: Word, b: Word, relative: Word, absolute: Word) -> Word:
    m.check(DOMAIN, lambda: (relative < 0) | (absolute < 0), "tolerances must be non-negative")
    gap = abs(b - a)
    is_near = (gap <= abs(relative * b)) | (gap <= abs(relative * a)) | (gap <= absolute)
    return a.equals(b) | (is_near & ~a.is_infinite() & ~b.is_infinite())


@table.resolves(math.isclose, keywords=True)
def resolve_isclose(request: Request) -> Operation | None:
    """`math.isclose`."""
    count, defaults = len(request.keywords) + 2, {"rel_tol": 1e-9, "abs_tol": 0.0}
    if not request.are_scalars("biuf", count) or not defaults.keys() >= set(request.keywords):
        return None

    def expand(m: Machine, a: Word, b: Word, *given: Word) -> Word:
        tolerances = {**defaults, **dict(zip(request.keywords, given, strict=True))}
        return _isclose(m, a, b, *map(a.like, tolerances.values()))  # type: ignore[arg-type]

    return request.operation(BOOL, expand, DOMAIN, operands=[FLOAT] * count)


# CPython has algorithms of its own for these, so it is asked. Some are new in 3.12 or 3.13.
_RESULTS: dict[object, Type] = {
    getattr(math, name): result
    for names, result in [
        ("dist fma fsum gamma hypot ldexp lgamma nextafter remainder ulp", FLOAT),
        ("comb factorial lcm perm", INT),
        ("frexp", Tuple((FLOAT, INT))),
    ]
    for name in names.split()
    if hasattr(math, name)
}


@table.resolves(*filter(None, [getattr(math, "sumprod", None)]))
def resolve_sum_of_products(request: Request) -> Operation | None:
    """`math.sumprod` of tuples, by the interpreter."""
    items = set(leaves(request.types))
    if not all(isinstance(kind, Compound) for kind in request.types) or items - {BOOL, INT, FLOAT}:
        return None
    return request.in_python(FLOAT if FLOAT in items else INT)


@table.resolves(*_RESULTS, keywords=True)
def resolve_in_python(request: Request) -> Operation | None:
    """The rest of `math`, by the interpreter."""
    return request.in_python(_RESULTS[request.function])
