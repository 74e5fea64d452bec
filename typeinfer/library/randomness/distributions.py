"""NumPy's distributions of real parameters, as a table, and the way to draw one value or a few."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.random import Generator

from cfg import Const
from typeinfer.ir.table import Request
from typeinfer.library.implementations import Accepts
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.plain.declaring import is_count, is_number, or_none
from typeinfer.library.randomness import legacy
from typeinfer.library.randomness.bit_generators import (
    exported,
    fuses_products,
    is_exported,
    is_free,
    next_double,
)
from typeinfer.library.randomness.steps import decline_unless
from typeinfer.types import FLOAT, FLOAT32, FLOAT64, INT, Tuple, Type

MOST_AT_ONCE = 4096
"""NumPy fills a larger array as quickly, and lets other threads run meanwhile."""


def _is_scale(x: float) -> bool:
    return math.copysign(1.0, x) > 0.0  # NumPy refuses -0.0, but not NaN


def _is_shape(x: float) -> bool:
    return 1e-300 < x < 1e300


DOMAINS: dict[str, Callable[..., bool]] = {
    "random": lambda: True,
    "standard_normal": lambda: True,
    "standard_exponential": lambda: True,
    "standard_cauchy": lambda: True,
    "uniform": lambda low=0.0, high=1.0: 0.0 < high - low < math.inf,
    "normal": lambda loc=0.0, scale=1.0: _is_scale(scale),
    "laplace": lambda loc=0.0, scale=1.0: _is_scale(scale),
    "gumbel": lambda loc=0.0, scale=1.0: _is_scale(scale),
    "logistic": lambda loc=0.0, scale=1.0: _is_scale(scale),
    "lognormal": lambda mean=0.0, sigma=1.0: _is_scale(sigma),
    "exponential": lambda scale=1.0: _is_scale(scale),
    "rayleigh": lambda scale=1.0: _is_scale(scale),
    "standard_gamma": lambda shape: _is_shape(shape),
    "gamma": lambda shape, scale=1.0: _is_shape(shape) and _is_scale(scale),
    "beta": lambda a, b: _is_shape(a) and _is_shape(b),
    "chisquare": lambda df: _is_shape(df),
    "standard_t": lambda df: _is_shape(df),
    "f": lambda dfnum, dfden: _is_shape(dfnum) and _is_shape(dfden),
    "pareto": lambda a: _is_shape(a),
    "weibull": lambda a: _is_shape(a),
    "power": lambda a: _is_shape(a),
    "wald": lambda mean, scale: _is_shape(mean) and _is_shape(scale),
    "vonmises": lambda mu, kappa: _is_scale(kappa),
    "triangular": lambda left, mode, right: left <= mode <= right and left < right,
    "noncentral_chisquare": lambda df, nonc: _is_shape(df) and _is_scale(nonc),
    "poisson": lambda lam=1.0: 0.0 <= lam < 1e18,
    "geometric": lambda p: 1e-15 < p <= 1.0,
    "negative_binomial": lambda n, p: 0.0 < n < 1e8 and 1e-8 < p <= 1.0,
    "zipf": lambda a: a > 1.0,
    "logseries": lambda p: 0.0 < p < 1.0,
}
"""For each method, its parameters and the values of them that native code takes. The real method
gets the rest, and so raises its own errors."""
_DISCRETE = "poisson", "geometric", "negative_binomial", "zipf", "logseries"
_SAME_IN_LEGACY = "laplace", "gumbel", "logistic", "triangular", "poisson"
_IN_FLOAT32 = {
    "random": "standard_uniform_f",
    "standard_normal": "standard_normal_f",
    "standard_exponential": "standard_exponential_f",
}
_SYNONYMS = {"random_sample": "random", "rand": "random", "randn": "standard_normal"}

_from_low = exported("uniform", FLOAT, FLOAT, FLOAT)
_standard_normal = exported("standard_normal", FLOAT)
_standard_exponential = exported("standard_exponential", FLOAT)


def _fused_uniform(source: Any, low: float, high: float) -> Any:
    return _from_low(source, low, high - low)


def _uniform(source: Any, low: float, high: float) -> Any:
    return low + (high - low) * next_double(source)


def _normal(source: Any, loc: float, scale: float) -> Any:
    return loc + scale * _standard_normal(source)


def _exponential(source: Any, scale: float) -> Any:
    return scale * _standard_exponential(source)


def _is_size(kind: Type) -> bool:
    if type(kind) is Tuple:
        return bool(kind.items) and all(map(is_count, kind.items))
    return is_count(kind)


Size: TypeAlias = Annotated[Any, Accepts(or_none(_is_size))]


def sampled(source: Any, sampler: Any, parameters: Any, dtype: Any, size: Any) -> Any:
    """One value of `sampler(source, *parameters)`, or an array of them."""
    if size is None:
        decline_unless(is_free(source))
        return sampler(source, *parameters)
    values = np.empty(size, dtype)
    decline_unless(values.size <= MOST_AT_ONCE and is_free(source))
    _fill(values, source, sampler, parameters)
    return values


def _fill(values: Any, source: Any, sampler: Any, parameters: Any) -> None:
    for i in range(len(values)):
        if values.ndim == 1:
            values[i] = sampler(source, *parameters)
        else:
            _fill(values[i], source, sampler, parameters)


def _draw(
    source: Any, sampler: Any, accepts: Any, dtype: Any, size: Size, a: Any, b: Any, c: Any
) -> Any:
    parameters = _as_floats(a, b, c)
    decline_unless(accepts(*parameters))
    drawn = sampled(source, sampler, parameters, dtype, size)
    return float(drawn) if size is None and dtype is np.float32 else drawn


def _as_floats(a: Any, b: Any, c: Any) -> tuple[float, ...]:
    if a is None:
        return ()
    if b is None:
        return (float(a),)
    return (float(a), float(b)) if c is None else (float(a), float(b), float(c))


def _draw_shaped(source: Any, sampler: Any, a: Any, b: Any, c: Any) -> Any:
    if b is None:
        return sampled(source, sampler, (), float, a)
    return sampled(source, sampler, (), float, (a, b) if c is None else (a, b, c))


def _sampler(source_class: type, name: str) -> Any:
    """The function that draws one value from such a source, or None."""
    if name == "random":
        return next_double
    if name == "uniform":
        return _fused_uniform if fuses_products() else _uniform
    if source_class is not Generator and name not in _SAME_IN_LEGACY:
        return None if fuses_products() else vars(legacy).get(name)
    if name in ("normal", "exponential") and not fuses_products():  # this saves a call
        return _normal if name == "normal" else _exponential
    parameters = [FLOAT] * DOMAINS[name].__code__.co_argcount
    result = INT if name in _DISCRETE else FLOAT
    return exported(name, result, *parameters) if is_exported(name) else None


def plan_draw(
    request: Request, source_class: type, name: str, first: int
) -> tuple[Any, list[int | Const]] | None:
    """For a distribution of the table, a function that draws and its operands after the source.

    The method's arguments are the request's operands from `first` on.
    """
    own_name, given = _SYNONYMS.get(name, name), range(first, len(request.types))
    if own_name not in DOMAINS or not (sampler := _sampler(source_class, own_name)):
        return None
    absent = [Const(None)] * 3
    if name in ("rand", "randn"):
        if request.keywords or len(given) > 3 or not all(map(is_count, request.types[first:])):
            return None
        return _draw_shaped, [Const(sampler), *[*given, *absent][:3]]
    accepts: Any = DOMAINS[own_name]
    names = accepts.__code__.co_varnames
    takes_dtype = source_class is Generator and name in _IN_FLOAT32
    options = ("size", "dtype") if takes_dtype else ("size",)
    if (bound := _bind(accepts, options, given, request.keywords)) is None:
        return None
    if not all(is_number(request.types[at], "biuf") for n in names if type(at := bound[n]) is int):
        return None
    dtype: type = int if own_name in _DISCRETE else float
    if takes_dtype and type(bound["dtype"]) is int:
        named = named_dtype(request.types[bound["dtype"]])
        if not named or named.swapped or named.item not in (FLOAT32, FLOAT64):
            return None
        if named.item is FLOAT32:
            sampler, dtype = exported(_IN_FLOAT32[name], FLOAT32), np.float32
    fixed = [Const(sampler), Const(accepts), Const(dtype), bound["size"]]
    return _draw, [*fixed, *[*(bound[n] for n in names), *absent][:3]]


def _bind(
    accepts: Any, options: Sequence[str], given: range, keywords: Sequence[str]
) -> dict[str, int | Const] | None:
    """The operand or default for a row's parameters and the options. None if they do not fit."""
    names, split = accepts.__code__.co_varnames, len(given) - len(keywords)
    operands = dict(zip((*names, *options), given[:split], strict=False))
    operands.update(zip(keywords, given[split:], strict=True))
    defaults = dict(zip(names[::-1], map(Const, (accepts.__defaults__ or ())[::-1]), strict=False))
    bound: dict[str, int | Const] = {**dict.fromkeys(options, Const(None)), **defaults, **operands}
    return bound if len(operands) == len(given) and bound.keys() == {*names, *options} else None
