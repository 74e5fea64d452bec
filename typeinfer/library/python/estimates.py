"""C's `exp`, `log`, `pow`, `sin` and `cos` to the bit, in arithmetic that vectors can do.

The library works a result out to some extra bits, and then rounds it. So does an *estimate* here,
by a series with no table and no branch. Wherever both are too close to the true value to round
differently, the estimate is the library's result. For the few other arguments, the library is
called. This is Ziv's rounding test, with the library as the second try.
"""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import NamedTuple

from typeinfer.machine import Word
from typeinfer.machine.words import Number
from typeinfer.types import UINT64

_U = 2.0**-53
"""The greatest relative error of one rounding."""
_SHIFT = 1.5 * 2.0**52
"""Adding this rounds to a whole number, which is then in the low bits."""
_LOG_2 = math.log(2), 2.3190468138462996e-17
_HALF_PI = math.pi / 2, 6.123233995736766e-17
_SIXTH = 1 / 6, 2.0**-54 / 6
"""Each is a float, and what that lacks."""


class Estimate(NamedTuple):
    """A number that is within `doubt` of the exact sum of `high` and the smaller `low`."""

    high: Word
    low: Word
    doubt: Word

    def normalised(self) -> "Estimate":
        """The same number, with `high` rounded to nearest."""
        high = self.high + self.low
        return Estimate(high, (self.high - high) + self.low, self.doubt)

    def rounded(self, library_error: float) -> tuple[Word, Word]:
        """The nearest float, and whether a library that errs by so many ulps must give it too."""
        high, low, doubt = self.normalised()
        farthest = low + doubt.intrinsic("copysign", low)
        return high, _fma(farthest, 0.5 / (1 - library_error), high).equals(high)


def _fma(a: Word, b: Number, c: Number) -> Word:
    return a.intrinsic("fma", b, c)


def _polynomial(x: Word, coefficients: Sequence[float]) -> Word:
    """The constant term is first. Terms are paired, so that the chain of products is short."""
    first, *rest = coefficients
    pairs = [
        _fma(x, rest[at + 1], rest[at]) if rest[at + 1 :] else x.like(rest[at])
        for at in range(0, len(rest), 2)
    ]
    square = x * x
    return _fma(x, reduce(lambda total, pair: _fma(square, total, pair), pairs[::-1]), first)


def _reduced(x: Word, period: tuple[float, float]) -> tuple[Word, Word, Word]:
    """The bits of `k + _SHIFT`, and two parts of `x - k * period`, for the nearest whole `k`."""
    shifted = _fma(x, 1 / period[0], _SHIFT)
    k = shifted - _SHIFT
    return shifted.reinterpret(UINT64), _fma(k, -period[0], x), k * -period[1]


def _exp(x: Word, x_low: Word | None = None, x_doubt: Word | None = None) -> tuple[Word, Word]:
    """`2**k * (1 + r + r**2 / 2 + ...)`. Only the terms from the cube on are rounded."""
    k, r, r_low = _reduced(x, _LOG_2)
    linear, half = 1 + r, r * 0.5
    high = _fma(half, r, linear)
    lost = ((1 - linear) + r) + _fma(half, r, linear - high)
    cube = r * r * r
    low = _fma(cube, _polynomial(r, [1 / math.factorial(n) for n in range(3, 15)]), lost)
    low = _fma(r_low if x_low is None else r_low + x_low, high + low, low)
    doubt = abs(cube) * (1.3 * _U)
    doubt = doubt if x_doubt is None else _fma(x_doubt, 1.5, doubt)
    mantissa, is_sure = Estimate(high, low, doubt).rounded(0.512)
    result = (mantissa.reinterpret(UINT64) + (k << 52)).reinterpret(x.type)
    vanishes = x < -750
    return vanishes.select(0, result), vanishes | (is_sure & (abs(x) < 700))


def _logarithm(x: Word) -> tuple[Estimate, Word]:
    """`k * log(2) + 2 * atanh(s)`, with `s = (m - 1) / (m + 1)` for a mantissa `m` near 1."""
    least, one = 0x3FE6A09E << 32, 0x3FF << 52  # the bits of about sqrt(1 / 2), and of 1
    bits = x.reinterpret(UINT64) + (one - least)
    k = (bits >> 52 | 0x433 << 52).reinterpret(x.type) - (2.0**52 + 1023)
    f = ((bits & (1 << 52) - 1) + least).reinterpret(x.type) - 1
    s = f / (f + 2)
    twice, square = s + s, s * s
    residue = _fma(-s, f, f - twice)
    residue = _fma(-s, residue, residue)  # with the next line, it is divided by `1 + s`
    residue = _fma(residue, square, residue)
    log_2 = math.floor(_LOG_2[0] * 2**42) / 2**42  # short, so that its multiples are exact
    high = _fma(k, log_2, twice)
    lost = _fma(k, _LOG_2[0] - log_2 + _LOG_2[1], (_fma(k, log_2, -high) + twice) + residue)
    cube = square * s
    low = _fma(cube, _polynomial(square, [2 / n for n in range(3, 23, 2)]), lost)
    is_normal = (x >= sys.float_info.min) & (x < math.inf)
    return Estimate(high, low, abs(cube) * (6 * _U)), is_normal


def _log(x: Word) -> tuple[Word, Word]:
    estimate, is_normal = _logarithm(x)
    result, is_sure = estimate.rounded(0.521)
    return result, is_sure & is_normal


def _pow(x: Word, y: Word) -> tuple[Word, Word]:
    """The library's logarithm has a relative error too, which the exponent magnifies."""
    estimate, is_normal = _logarithm(abs(x))
    high, low, doubt = estimate.normalised()
    product = high * y
    doubt = _fma(abs(product), 2.0**-67, abs(y) * doubt)
    result, is_sure = _exp(product, _fma(low, y, _fma(high, y, -product)), doubt)
    is_whole, is_even = (each.intrinsic("trunc").equals(each) for each in (y, y * 0.5))
    signed = is_even.select(result, result.intrinsic("copysign", x))
    return signed, is_sure & is_normal & ((x > 0) | is_whole)


def _sine(x: Word, quarter_turns: int) -> tuple[Word, Word]:
    """Both series of the remainder, which a sine and a cosine of one angle can then share."""
    k, r, r_low = _reduced(x, _HALF_PI)
    r, r_low, doubt = Estimate(r, r_low, abs(x) * 2.0**-100).normalised()
    square = r * r
    square_low, fourth = _fma(r, r, -square), square * square
    terms = [(-1) ** (n // 2) / math.factorial(n) for n in range(19)]

    cosine, sixth = _fma(square, -0.5, 1), r * -_SIXTH[0]
    sine = _fma(sixth, square, r)
    sixth_low = _fma(r, -_SIXTH[1], _fma(r, -_SIXTH[0], -sixth))
    lost = _fma(sixth, square_low, _fma(sixth_low, square, _fma(sixth, square, r - sine)))
    fifth = fourth * r
    sine_low = _fma(fifth, _polynomial(square, terms[5::2]), _fma(r_low, cosine, lost))
    lost = _fma(-r_low, sine, _fma(square_low, -0.5, _fma(square, -0.5, 1 - cosine)))
    cosine_low = _fma(fourth, _polynomial(square, terms[4::2]), lost)

    k += quarter_turns
    is_odd = (k & 1).differs(0)
    high, low = is_odd.select(cosine, sine), is_odd.select(cosine_low, sine_low)
    result, is_sure = Estimate(high, low, _fma(fourth, 0.3 * _U, doubt)).rounded(0.53)
    result = (result.reinterpret(UINT64) ^ (k >> 1 << 63)).reinterpret(x.type)
    return x.equals(0).select(1 if quarter_turns else x, result), is_sure & (abs(x) < 2.0**20)


Estimator = Callable[..., tuple[Word, Word]]
"""From a function's arguments to a float, and whether that is sure to be the library's result."""

_ESTIMATORS: dict[str, tuple[Estimator, int]] = {
    "exp": (_exp, 2284923458101120989),
    "log": (_log, -5789825181438075827),
    "pow": (_pow, -6424214833960962832),
    "sin": (lambda x: _sine(x, 0), -1264670998657853870),
    "cos": (lambda x: _sine(x, 1), 3296323470658169484),
}
"""Each with the fingerprint of the library that it allows for: glibc's on x86-64 with FMA."""


def fingerprint(name: str) -> int:
    """A hash of so many results that some are rounded wrongly, as each library does its own way."""
    samples = [n / 1021 for n in range(1, 4096)]
    return hash(tuple(map(getattr(math, name), *[samples] * (2 if name == "pow" else 1))))


@cache
def estimator_for(name: str) -> Estimator | None:
    """The estimator of a function of C's, if this process has the library that it allows for."""
    estimator, known = _ESTIMATORS.get(name, (None, 0))
    return estimator if estimator and fingerprint(name) == known else None
