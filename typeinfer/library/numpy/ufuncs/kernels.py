"""What each ufunc does to one item of each operand, once they have its loop's types."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from typeinfer.ir import opcodes as op
from typeinfer.library.numpy.ufuncs import complex_kernels
from typeinfer.library.python import floats, integers, powers
from typeinfer.library.python.arithmetic import libm
from typeinfer.library.python.comparisons import compare
from typeinfer.machine import Machine, Word
from typeinfer.machine.conversions import truth
from typeinfer.types import BOOL, INT, Scalar

Kernel = Callable[..., Any]


def _divmod(m: Machine, a: Word, b: Word) -> tuple[Word, Word]:
    by_zero = b.equals(0)
    if a.type.kind == "f":
        quotient, remainder = floats.floor_divmod(m, a, b)
        return by_zero.select(a / b, quotient), remainder
    quotient, remainder = integers.floor_divmod(m, a, by_zero.select(1, b))
    return by_zero.select(0, quotient), remainder


def require_natural(m: Machine, exponent: Word) -> None:
    """Raise `ValueError` for a negative exponent of an integer."""
    if exponent.type.kind == "i":
        m.fail_if(exponent < 0, ValueError, "Integers to negative integer powers are not allowed.")


def repeated_product(m: Machine, base: Word, exponent: Word) -> Word:
    """A power by multiplication, which wraps."""
    return integers.power_by_squaring(m, base, exponent, operator.mul)


def _integer_power(m: Machine, base: Word, exponent: Word) -> Word:
    require_natural(m, exponent)
    return repeated_product(m, base, exponent)


def _shift_left(m: Machine, a: Word, count: Word) -> Word:
    return (count.unsigned() < a.type.bits).select(a << count, 0)


def _shift_right(m: Machine, a: Word, count: Word) -> Word:
    shifted_out = a >> a.type.bits - 1 if a.type.kind == "i" else 0
    return (count.unsigned() < a.type.bits).select(a >> count, shifted_out)


def _comparison(function: Callable[[Word, Word], Word]) -> Kernel:
    def kernel(m: Machine, a: Word, b: Word) -> Word:
        if a.type.kind == "b":
            a, b = (word.cast(INT) for word in (a, b))
        return compare(function, m, a, b)

    return kernel


COMPARISONS = {getattr(np, opcode.ufunc): opcode.functions[0] for opcode in op.COMPARISONS}
_IN_LIBM = {getattr(np, row.ufunc): row for row in op.OPCODES.values() if row.libm and row.ufunc}


def _extreme(ufunc: np.ufunc, beats: Callable[[Word, Word], Word]) -> Kernel:
    def kernel(m: Machine, a: Word, b: Word) -> Word:
        wins = beats(a, b)
        if a.type.kind == "f":
            wins = floats.or_wins_tie(wins, partial(ufunc, dtype=a.type.dtype), a, b) | a.is_nan()
        return wins.select(a, b)

    return kernel


def _extreme_number(ufunc: np.ufunc, beats: Callable[[Word, Word], Word]) -> Kernel:
    def kernel(m: Machine, a: Word, b: Word) -> Word:
        wins = floats.or_wins_tie(beats(a, b), partial(ufunc, dtype=a.type.dtype), a, b)
        return (wins | b.is_nan()).select(a, b)

    return kernel


def _scaling(ufunc: np.ufunc) -> Kernel:
    return lambda m, a: a * float(ufunc(1, dtype=a.type.dtype))


def _sign(m: Machine, a: Word) -> Word:
    otherwise = a.equals(0).select(0, a)  # NaN stays
    return (a > 0).select(1, (a < 0).select(-1, otherwise))


def _calling(name: str) -> Kernel:
    return lambda m, *items: libm(name, *items)


def _identity(m: Machine, a: Word) -> Word:
    return a


_ANY: dict[np.ufunc, Kernel] = {
    np.logical_and: lambda m, a, b: truth(m, a) & truth(m, b),
    np.logical_or: lambda m, a, b: truth(m, a) | truth(m, b),
    np.logical_xor: lambda m, a, b: truth(m, a) ^ truth(m, b),
    np.logical_not: lambda m, a: ~truth(m, a),
}

_REAL: dict[np.ufunc, Kernel] = {
    **_ANY,
    **{ufunc: _comparison(function) for ufunc, function in COMPARISONS.items()},
    np.add: lambda m, a, b: a + b,
    np.subtract: lambda m, a, b: a - b,
    np.multiply: lambda m, a, b: a * b,
    np.square: lambda m, a: a * a,
    np.floor_divide: lambda m, a, b: _divmod(m, a, b)[0],
    np.remainder: lambda m, a, b: _divmod(m, a, b)[1],
    np.divmod: _divmod,
    np.negative: lambda m, a: -a,
    np.positive: _identity,
    np.conjugate: _identity,
    np.absolute: lambda m, a: abs(a),
    np.sign: _sign,
    np.maximum: _extreme(np.maximum, operator.gt),
    np.minimum: _extreme(np.minimum, operator.lt),
}

_INTEGRAL: dict[np.ufunc, Kernel] = {
    **_REAL,
    **dict.fromkeys((np.floor, np.ceil, np.trunc), _identity),
    **dict.fromkeys((np.isnan, np.isinf), lambda m, a: m.constant(BOOL, False)),
    np.isfinite: lambda m, a: m.constant(BOOL, True),
    np.power: _integer_power,
    np.left_shift: _shift_left,
    np.right_shift: _shift_right,
    np.bitwise_and: lambda m, a, b: a & b,
    np.bitwise_or: lambda m, a, b: a | b,
    np.bitwise_xor: lambda m, a, b: a ^ b,
    np.invert: lambda m, a: ~a,
}

_BOOLEAN = {**_INTEGRAL, np.add: _ANY[np.logical_or], np.multiply: _ANY[np.logical_and]}

_FLOATING: dict[np.ufunc, Kernel] = {
    **_REAL,
    **{ufunc: _calling(opcode.libm) for ufunc, opcode in _IN_LIBM.items() if opcode.exact},
    np.rint: _calling("roundeven"),
    **{ufunc: _scaling(ufunc) for ufunc in (np.deg2rad, np.radians, np.rad2deg, np.degrees)},
    np.fmax: _extreme_number(np.fmax, operator.gt),
    np.fmin: _extreme_number(np.fmin, operator.lt),
    np.fmod: floats.c_remainder,
    np.true_divide: lambda m, a, b: a / b,
    np.reciprocal: lambda m, a: 1 / a,
    np.isnan: lambda m, a: a.is_nan(),
    np.isinf: lambda m, a: a.is_infinite(),
    np.isfinite: lambda m, a: a.is_finite(),
    np.signbit: lambda m, a: floats.is_negative(a),
}

_EXACT: dict[str, dict[np.ufunc, Kernel]] = {
    "b": _BOOLEAN,
    "i": _INTEGRAL,
    "u": _INTEGRAL,
    "f": _FLOATING,
    "c": {**_ANY, **complex_kernels.EXACT},
}

_OF_SCALAR_OPERATORS: dict[str, dict[np.ufunc, Kernel]] = {
    "f": {np.power: powers.c_power},
    "c": complex_kernels.OF_SCALARS,
}


def exact_kernel(ufunc: np.ufunc, item: Scalar) -> Kernel | None:
    """The kernel that gives the same bits as the ufunc's own loop."""
    return _EXACT.get(item.kind, {}).get(ufunc)


def operator_kernel(ufunc: np.ufunc, item: Scalar) -> Kernel | None:
    """The kernel of an operator on scalars, which need not round as the ufunc does."""
    return exact_kernel(ufunc, item) or _OF_SCALAR_OPERATORS.get(item.kind, {}).get(ufunc)


def array_kernel(ufunc: np.ufunc, item: Scalar) -> Kernel | None:
    """The kernel for a whole array, which may round a complex product otherwise than NumPy."""
    rounded = complex_kernels.ROUNDED.get(ufunc) if item.kind == "c" else None
    return exact_kernel(ufunc, item) or rounded


def libm_kernel(ufunc: np.ufunc, item: Scalar) -> Kernel | None:
    """The C library's function. It is quicker on one item, but the last bit may differ."""
    opcode = _IN_LIBM.get(ufunc) if item.kind == "f" else None
    return _calling(opcode.libm) if opcode else None


@cache
def loop_calls_libm(ufunc: np.ufunc, item: Scalar) -> bool:
    """Whether the ufunc's loop is the C library's function, as it is on some processors.

    Two algorithms would round some of this sample differently, even if both were very accurate.
    """
    if ufunc not in _IN_LIBM or ufunc.nin != 1 or item.dtype != np.float64:
        return False
    sample = np.linspace(0.01, 0.99, 2**13)
    if ufunc not in (np.arcsin, np.arccos, np.arctanh):
        sample = np.concatenate([sample + (ufunc is np.arccosh), 1 / sample])
    return bool(ufunc(sample).tolist() == [*map(_IN_LIBM[ufunc].functions[0], sample.tolist())])


@cache
def squares_by_multiplying(item: Scalar) -> bool:
    """Whether the loop of `np.power` multiplies if its one exponent is 2, which `pow` does not."""
    sample = np.linspace(0.5, 2, 2**14, dtype=item.dtype)
    return bool(item.kind == "f" and (np.power(sample, 2) == sample * sample).all())
