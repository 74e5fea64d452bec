"""The `math` module, with CPython's errors."""

import math
from collections.abc import Callable
from typing import Any

from typeinfer.machine import Check, Machine, Word
from typeinfer.machine.checks import DOMAIN, OVERFLOW, ZERO_DIVISION
from typeinfer.machine.conversions import fit, truncate
from typeinfer.operations.operation import Operation
from typeinfer.operations.python.floats import c_power, divide, libm
from typeinfer.operations.table import Request, Table
from typeinfer.types import BOOL, FLOAT, FLOAT64, INT, Tuple, Type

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
    result = libm("fmod", x, y)
    m.check(DOMAIN, lambda: result.is_nan() & ~x.is_nan() & ~y.is_nan(), DOMAIN_ERROR)
    return result


def _pow(m: Machine, x: Word, y: Word) -> Any:
    power = c_power(m, x, y)
    with m.when(~power.is_finite(), rarely=True), m.when(x.is_finite() & y.is_finite()):
        m.fail_if(power.is_nan() | x.equals(0), ValueError, DOMAIN_ERROR)
        m.fail_if(m.constant(BOOL, True), OverflowError, RANGE_ERROR)
    return power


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


@table.resolves(math.gcd)
def resolve_gcd(request: Request) -> Operation | None:
    if not request.are_scalars("biu") or any(t.kind == "b" and t.is_numpy for t in request.types):
        return None

    def expand(m: Machine, *numbers: Word) -> Word:
        result = m.constant(INT, 0).unsigned()
        for number in numbers:
            magnitude = abs(number.cast(INT)) if number.type.kind != "u" else number
            a, b = m.cell(magnitude.cast(result.type)), m.cell(result)
            with m.while_(lambda: b.get().differs(0), small=True):  # noqa: B023
                remainder = a.get().remainder(b.get())
                a.set(b.get())
                b.set(remainder)
            result = a.get()
        return fit(m, result, INT)

    return request.operation(INT, expand, OVERFLOW)


# CPython has algorithms of its own for these, so it is asked.
_RESULTS: dict[Any, Type] = {
    **dict.fromkeys([math.gamma, math.lgamma, math.hypot, math.ldexp, math.remainder], FLOAT),
    **dict.fromkeys([math.nextafter, math.ulp, math.fsum, math.dist], FLOAT),
    **dict.fromkeys([math.factorial, math.comb, math.perm, math.lcm, math.isqrt], INT),
    math.isclose: BOOL,
    math.modf: Tuple((FLOAT, FLOAT)),
    math.frexp: Tuple((FLOAT, INT)),
}


@table.resolves(*_RESULTS, keywords=True)
def resolve_in_python(request: Request) -> Operation | None:
    return request.in_python(_RESULTS[request.function])
