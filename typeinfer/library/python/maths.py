"""The `math` module, with CPython's errors."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import ANY_ERROR, Request, Table
from typeinfer.library.python.floats import c_remainder, divide, libm
from typeinfer.library.python.powers import c_power
from typeinfer.machine import Check, Machine, NativeFunction, Record, Word
from typeinfer.machine.checks import DOMAIN, OVERFLOW, ZERO_DIVISION
from typeinfer.machine.conversions import truncate
from typeinfer.types import BOOL, FLOAT, FLOAT64, INT, INT32, Compound, Scalar, Tuple, Type, leaves

table = Table()
DOMAIN_ERROR, RANGE_ERROR = "math domain error", "math range error"


def declare(
    name: str, expand: Callable[..., Any], *checks: Check, arity: int = 1, result: Type = FLOAT
) -> None:
    """A function that takes any real numbers, as floats."""

    @table.resolves(getattr(math, name))
    def resolve(request: Request) -> Operation | None:
        if not request.are_scalars("biuf", arity):
            return None
        return request.operation(result, expand, *checks, operands=[FLOAT] * arity)


def _declare_libm(name: str, outside: Callable[[Word], Word] | None = None) -> None:
    """`outside` tells the arguments that are no part of the domain. NaN always is."""

    def expand(m: Machine, x: Word) -> Word:
        if outside:
            m.check(DOMAIN, lambda: outside(x), DOMAIN_ERROR)
        return x.intrinsic("sqrt") if name == "sqrt" else libm(name, x)

    declare(name, expand, *([DOMAIN] if outside else []))


def _declare_growing(name: str) -> None:
    def expand(m: Machine, x: Word) -> Word:
        result = libm(name, x)
        m.check(OVERFLOW, lambda: result.is_infinite() & x.is_finite(), RANGE_ERROR)
        return result

    declare(name, expand, OVERFLOW)


for _names, _outside in [
    ("atan asinh tanh erf erfc cbrt", None),
    ("sin cos tan", Word.is_infinite),
    ("asin acos", lambda x: abs(x) > 1),
    ("acosh", lambda x: x < 1),
    ("atanh", lambda x: abs(x) >= 1),
    ("sqrt", lambda x: x < 0),
    ("log log2 log10", lambda x: x <= 0),
    ("log1p", lambda x: x <= -1),
]:
    for _name in _names.split():
        _declare_libm(_name, _outside)
for _name in ("exp", "exp2", "expm1", "sinh", "cosh"):
    _declare_growing(_name)


def _log_to_base(m: Machine, x: Word, base: Word) -> Word:
    m.check(DOMAIN, lambda: (x <= 0) | (base <= 0), DOMAIN_ERROR)
    return divide(m, libm("log", x), libm("log", base))


def _fmod(m: Machine, x: Word, y: Word) -> Word:
    result = c_remainder(x, y)
    m.check(DOMAIN, lambda: result.is_nan() & ~x.is_nan() & ~y.is_nan(), DOMAIN_ERROR)
    return result


def _pow(m: Machine, x: Word, y: Word) -> Any:
    def checked(power: Word) -> Word:
        with m.when(~power.is_finite(), rarely=True), m.when(x.is_finite() & y.is_finite()):
            m.fail_if(power.is_nan() | x.equals(0), ValueError, DOMAIN_ERROR)
            m.fail_if(m.constant(BOOL, True), OverflowError, RANGE_ERROR)
        return power

    return c_power(m, x, y, checked)


declare("log", _log_to_base, DOMAIN, ZERO_DIVISION, arity=2)
declare("fmod", _fmod, DOMAIN, arity=2)
declare("pow", _pow, DOMAIN, OVERFLOW, arity=2)
declare("atan2", lambda m, y, x: libm("atan2", y, x), arity=2)
declare("copysign", lambda m, x, y: x.intrinsic("copysign", y), arity=2)
declare("fabs", lambda m, x: abs(x))
declare("degrees", lambda m, x: x * (180 / math.pi))
declare("radians", lambda m, x: x * (math.pi / 180))
declare("isnan", lambda m, x: x.is_nan(), result=BOOL)
declare("isinf", lambda m, x: x.is_infinite(), result=BOOL)
declare("isfinite", lambda m, x: x.is_finite(), result=BOOL)


@table.resolves(math.floor, math.ceil, math.trunc)
def resolve_rounding(request: Request) -> Operation | None:
    if request.are_scalars("bi", 1, numpy=False):
        return request.operation(INT, lambda m, n: n, operands=[INT])
    if not request.are_scalars("biuf", 1):
        return None
    if request.function is math.trunc and request.types[0] not in (FLOAT, FLOAT64):
        return None  # NumPy's other scalars have no __trunc__
    name = request.name
    return request.operation(
        INT, lambda m, x: truncate(m, x.intrinsic(name)), DOMAIN, OVERFLOW, operands=[FLOAT]
    )


@table.resolves(math.hypot, math.dist)
def resolve_length(request: Request) -> Operation | None:
    """CPython rounds these correctly unless it is a very close call, and is then asked."""
    is_distance, types = request.function is math.dist, request.types
    sides = [getattr(kind, "items", ()) for kind in types] if is_distance else [types]
    if len(sides) != 1 + is_distance or len(sides[0]) != len(sides[-1]) or not sides[0]:
        return None
    if not all(type(kind) is Scalar and kind.kind != "c" for side in sides for kind in side):
        return None
    point = Tuple((FLOAT,) * len(sides[0]))

    def expand(m: Machine, *operands: Any) -> Any:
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


@table.resolves(math.ldexp)
def resolve_ldexp(request: Request) -> Operation | None:
    if not request.are_scalars("biuf", 2) or request.types[1] is not INT:
        return None

    def expand(m: Machine, x: Word, exponent: Word) -> Any:
        scaled = m.call(_LDEXP, x, exponent.at_least(-9999).at_most(9999).cast(INT32))
        m.check(OVERFLOW, lambda: scaled.is_infinite() & x.is_finite(), RANGE_ERROR)
        return scaled

    return request.operation(FLOAT, expand, OVERFLOW, operands=(FLOAT, INT))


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
    count, defaults = len(request.keywords) + 2, {"rel_tol": 1e-9, "abs_tol": 0.0}
    if not request.are_scalars("biuf", count) or not defaults.keys() >= set(request.keywords):
        return None

    def expand(m: Machine, a: Word, b: Word, *given: Word) -> Word:
        tolerances = {**defaults, **dict(zip(request.keywords, given, strict=True))}
        return _isclose(m, a, b, *map(a.like, tolerances.values()))  # type: ignore[arg-type]

    return request.operation(BOOL, expand, DOMAIN, operands=[FLOAT] * count)


declare("modf", _modf, result=Tuple((FLOAT, FLOAT)))
_LDEXP = NativeFunction("ldexp", (FLOAT, INT32), FLOAT, pure=True)

# CPython has algorithms of its own for these, so it is asked. Some are new in 3.12 or 3.13.
_RESULTS: dict[Any, Type] = {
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
    items = set(leaves(request.types))
    if not all(isinstance(kind, Compound) for kind in request.types) or items - {BOOL, INT, FLOAT}:
        return None
    return request.in_python(FLOAT if FLOAT in items else INT)


@table.resolves(*_RESULTS, keywords=True)
def resolve_in_python(request: Request) -> Operation | None:
    return request.in_python(_RESULTS[request.function])
