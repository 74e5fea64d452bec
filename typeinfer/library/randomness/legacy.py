"""The algorithms that `RandomState` keeps for itself, and that NumPy does not export.

Its stream is frozen, so these hold for every version, down to the order of the roundings.
"""

from typing import Any

import numpy as np

from typeinfer.library.randomness.bit_generators import (
    exported,
    from_libm,
    has_spare,
    next_double,
    swap_spare,
)
from typeinfer.types import FLOAT, INT

_exp, _log, _log1p, _sqrt = map(from_libm, ("exp", "log", "log1p", "sqrt"))
_pow = from_libm("pow", 2)
_poisson = exported("poisson", INT, FLOAT)
_binomial_by_rejection = exported("binomial_btpe", INT, INT, FLOAT)

MOST_EXPECTED_BY_INVERSION = 30.0


def _over(a: float, b: float) -> float:
    """C's quotient, which is infinite or NaN where Python's raises."""
    return float(np.float64(a) / b)


def standard_normal(source: Any) -> Any:
    """Marsaglia's polar method, which makes two at a time."""
    if has_spare(source):
        return swap_spare(source, False, 0.0)
    while True:
        x, y = 2.0 * next_double(source) - 1.0, 2.0 * next_double(source) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            stretch = _sqrt(-2.0 * _log(square) / square)
            swap_spare(source, True, stretch * x)
            return stretch * y


def normal(source: Any, loc: float, scale: float) -> Any:
    """A standard normal, moved and scaled."""
    return loc + scale * standard_normal(source)


def lognormal(source: Any, mean: float, sigma: float) -> Any:
    """The exponential of a normal."""
    return _exp(normal(source, mean, sigma))


def standard_exponential(source: Any) -> Any:
    """By inversion."""
    return -_log(1.0 - next_double(source))


def exponential(source: Any, scale: float) -> Any:
    """A standard exponential, scaled."""
    return scale * standard_exponential(source)


def standard_gamma(source: Any, shape: float) -> Any:
    """Marsaglia and Tsang's method, for a shape above one."""
    if shape == 1.0:
        return standard_exponential(source)
    if shape < 1.0:
        return _gamma_below_one(source, shape)
    centre = shape - 1.0 / 3.0
    spread = 1.0 / _sqrt(9.0 * centre)
    while True:
        x = standard_normal(source)
        root = 1.0 + spread * x
        if root > 0.0:
            cube, u = root * root * root, next_double(source)
            is_well_inside = u < 1.0 - 0.0331 * (x * x) * (x * x)
            if is_well_inside or _log(u) < 0.5 * x * x + centre * (1.0 - cube + _log(cube)):
                return centre * cube


def _gamma_below_one(source: Any, shape: float) -> Any:
    while True:
        u, bound = next_double(source), standard_exponential(source)
        if u > 1.0 - shape:
            tail = -_log((1.0 - u) / shape)
            u, bound = 1.0 - shape + shape * tail, bound + tail
        x = _pow(u, 1.0 / shape)
        if x <= bound:
            return x


def gamma(source: Any, shape: float, scale: float) -> Any:
    """A standard gamma, scaled."""
    return scale * standard_gamma(source, shape)


def beta(source: Any, a: float, b: float) -> Any:
    """A share of two gammas, or Jöhnk's method if both shapes are small."""
    if a > 1.0 or b > 1.0:
        first = standard_gamma(source, a)
        return _over(first, first + standard_gamma(source, b))
    while True:
        u, v = next_double(source), next_double(source)
        x, y = _pow(u, 1.0 / a), _pow(v, 1.0 / b)
        if x + y == 0.0:  # both underflowed
            x, y = _log(u) / a, _log(v) / b
            larger = x if x > y else y
            return _exp(x - larger - _log(_exp(x - larger) + _exp(y - larger)))
        if x + y <= 1.0:
            return x / (x + y)


def chisquare(source: Any, df: float) -> Any:
    """A gamma of scale two."""
    return 2.0 * standard_gamma(source, df / 2.0)


def f(source: Any, dfnum: float, dfden: float) -> Any:
    """A ratio of two chi-squares."""
    return _over(chisquare(source, dfnum) * dfden, chisquare(source, dfden) * dfnum)


def standard_cauchy(source: Any) -> Any:
    """A ratio of two normals."""
    return _over(standard_normal(source), standard_normal(source))


def standard_t(source: Any, df: float) -> Any:
    """A normal over the root of a gamma."""
    top = _sqrt(df / 2.0) * standard_normal(source)
    return _over(top, _sqrt(standard_gamma(source, df / 2.0)))


def pareto(source: Any, a: float) -> Any:
    """By inversion."""
    return _exp(standard_exponential(source) / a) - 1.0


def weibull(source: Any, a: float) -> Any:
    """By inversion."""
    return _pow(standard_exponential(source), 1.0 / a)


def power(source: Any, a: float) -> Any:
    """By inversion."""
    return _pow(1.0 - _exp(-standard_exponential(source)), 1.0 / a)


def rayleigh(source: Any, scale: float) -> Any:
    """By inversion."""
    return scale * _sqrt(-2.0 * _log1p(-next_double(source)))


def negative_binomial(source: Any, n: float, p: float) -> Any:
    """A Poisson whose mean is a gamma."""
    return _poisson(source, gamma(source, n, (1.0 - p) / p))


def geometric(source: Any, p: float) -> Any:
    """By inversion, or by adding up the probabilities if few will do."""
    u = next_double(source)
    if p < 1.0 / 3.0:
        return int(np.ceil(_log1p(-u) / _log(1.0 - p)))
    count, term, total = 1, p, p
    while u > total:
        term *= 1.0 - p
        count, total = count + 1, total + term
    return count


def binomial(source: Any, p: float, n: int) -> Any:
    """The count of the rarer outcome is what is drawn."""
    rarer = p if p <= 0.5 else 1.0 - p
    if rarer * n <= MOST_EXPECTED_BY_INVERSION:
        count = _binomial_by_inversion(source, n, rarer)
    else:
        count = _binomial_by_rejection(source, n, rarer)
    return count if p <= 0.5 else n - count


def _binomial_by_inversion(source: Any, n: int, p: float) -> int:
    q, mean = 1.0 - p, n * p
    of_none, most = _exp(n * _log(q)), min(n, int(mean + 10.0 * _sqrt(mean * q + 1.0)))
    count, probability, u = 0, of_none, next_double(source)
    while u > probability:
        count += 1
        if count > most:
            count, probability, u = 0, of_none, next_double(source)
        else:
            u -= probability
            probability = (n - count + 1) * p * probability / (count * q)
    return count
