"""NumPy's draws of integers, and its ways to choose and to shuffle."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.random import Generator

from typeinfer.ir.table import is_among
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import require_writable
from typeinfer.library.plain.declaring import (
    AnyArray,
    Count,
    Flag,
    Real,
    is_array,
    is_count,
    is_double,
    is_vector_like,
    or_none,
)
from typeinfer.library.randomness import legacy
from typeinfer.library.randomness.bit_generators import (
    exported,
    fuses_products,
    is_free,
    next_double,
    up_to,
)
from typeinfer.library.randomness.distributions import MOST_AT_ONCE, Size, sampled
from typeinfer.library.randomness.steps import Methods, decline_unless
from typeinfer.types import FLOAT, INT, Static, Type

LONGEST_SHUFFLE = 2**16
"""A much longer one would poll, and so let another thread take the lock."""
MOST_SCANNED = 64
"""Among more weights or earlier choices, NumPy's binary search or hash table is quicker."""

_lemire = exported("bounded_uint64", INT, INT, INT, INT, INT)
_binomial = exported("binomial", INT, FLOAT, INT)
_gamma = exported("standard_gamma", FLOAT, FLOAT)
_SHARES_REJECTION = np.lib.NumpyVersion(np.__version__) < "2.5.0.dev0"
"""NumPy 2.5 corrected the exported method for large binomials, and `RandomState` kept the old."""
_IS_LEGACY_EXACT = not fuses_products()

methods = Methods()


def _is_integer_class(kind: Type) -> bool:
    return type(kind) is Static and is_among(kind.value, (int, np.int64, np.int32))


def _is_weights(kind: Type) -> bool:
    return is_array(kind, "f", 1) or (is_vector_like(kind) and all(map(is_double, kind.fields)))


Bound: TypeAlias = Annotated[Any, Accepts(or_none(is_count))]
IntegerClass: TypeAlias = Annotated[Any, Accepts(_is_integer_class)]
Population: TypeAlias = Annotated[Any, Accepts(lambda kind: is_count(kind) or is_vector_like(kind))]
Reals: TypeAlias = Annotated[Any, Accepts(_is_weights)]
Weights: TypeAlias = Annotated[Any, Accepts(or_none(_is_weights))]


def _between(source: Any, least: int, most: int) -> Any:
    if isinstance(source, Generator):
        return _lemire(source, least, most - least, 0, 0)
    return least + up_to(source, most - least)


@methods.add
def integers(
    source: Any,
    low: Count,
    high: Bound = None,
    size: Size = None,
    dtype: IntegerClass = np.int64,
    endpoint: Flag = False,
) -> Any:
    """Integers from a range whose width fits in 64 bits. A narrow one is drawn alike in 32."""
    least, bound = (0, int(low)) if high is None else (int(low), int(high))
    decline_unless(least <= bound if endpoint else least < bound)
    decline_unless(least >= 0 or (least > -(2**62) and bound < 2**62))
    most = bound if endpoint else bound - 1
    decline_unless(dtype is not np.int32 or (least >= -(2**31) and most < 2**31))
    drawn = sampled(source, _between, (least, most), dtype, size)
    return dtype(drawn) if size is None else drawn


@methods.add
def randint(
    source: Any, low: Count, high: Bound = None, size: Size = None, dtype: IntegerClass = int
) -> Any:
    """The legacy spelling of `integers`."""
    return integers(source, low, high, size, dtype)


@methods.add
def binomial(source: Any, n: Count, p: Real, size: Size = None) -> Any:
    """A count of successes."""
    trials, chance = int(n), float(p)
    decline_unless(0 <= trials < 2**53 and 0.0 <= chance <= 1.0)
    if isinstance(source, Generator):
        return sampled(source, _binomial, (chance, trials), int, size)
    is_small = min(chance, 1.0 - chance) * trials <= legacy.MOST_EXPECTED_BY_INVERSION
    decline_unless(_IS_LEGACY_EXACT and (is_small or _SHARES_REJECTION))
    return sampled(source, legacy.binomial, (chance, trials), int, size)


@methods.add
def multinomial(source: Any, n: Count, pvals: Reals) -> Any:
    """A count for each outcome: each is a binomial of the trials that are left."""
    chances, left, total = np.asarray(pvals), int(n), 0.0
    decline_unless(0 < len(chances) <= MOST_AT_ONCE and 0 <= left < 2**53)
    for chance in chances:
        decline_unless(0.0 <= chance <= 1.0)
        total += float(chance)
    decline_unless(isinstance(source, Generator) or _SHARES_REJECTION)
    counts, rest = np.zeros(len(chances), np.int64), np.float64(1)
    decline_unless(total - float(chances[-1]) <= 1.0 and is_free(source))
    for i in range(len(chances) - 1):
        counts[i] = drawn = _binomial(source, float(chances[i] / rest), left)
        left, rest = left - drawn, rest - chances[i]
        if left <= 0:
            return counts
    counts[-1] = left
    return counts


@methods.add
def dirichlet(source: Any, alpha: Reals) -> Any:
    """Gammas, as shares of their sum. A `Generator` has another method if all shapes are small."""
    shares, is_modern = np.asarray(alpha).astype(np.float64), isinstance(source, Generator)
    decline_unless(0 < len(shares) <= MOST_AT_ONCE and (is_modern or _IS_LEGACY_EXACT))
    decline_unless(shares.min() > 1e-300 and 0.1 <= shares.max() < 1e300 and is_free(source))
    total = np.float64(0)
    for i in range(len(shares)):
        shape = float(shares[i])
        shares[i] = _gamma(source, shape) if is_modern else legacy.standard_gamma(source, shape)
        total += shares[i]
    shares *= 1.0 / total
    return shares


@methods.add
def choice(
    source: Any, a: Population, size: Size = None, replace: Flag = True, p: Weights = None
) -> Any:
    """Choices with replacement, or a few without."""
    is_range = isinstance(a, (int, np.integer))
    if not replace:
        if p is not None or not isinstance(size, (int, np.integer)):
            raise NotImplementedError
        positions = _distinct(source, int(a) if is_range else len(a), int(size))
        return positions if is_range else np.asarray(a)[positions]
    if is_range:
        return _choice(source, None, int(a), int, size, p)
    items = np.asarray(a)
    return _choice(source, items, len(items), items.dtype, size, p)


def _choice(source: Any, items: Any, count: int, dtype: Any, size: Any, p: Any) -> Any:
    decline_unless(count > 0)
    if p is None:
        return sampled(source, _any_item, (items, count), dtype, size)
    weights, total = np.asarray(p), 0.0
    decline_unless(len(weights) == count and (size is None or count <= MOST_SCANNED))
    for weight in weights:
        decline_unless(weight >= 0.0)
        total += float(weight)
    decline_unless(abs(total - 1.0) < 1e-8)  # well within NumPy's tolerance
    return sampled(source, _weighted_item, (items, weights, total), dtype, size)


def _distinct(source: Any, count: int, size: int) -> Any:
    """Different positions. A `Generator` finds them by Floyd's method, and then shuffles them."""
    decline_unless(0 < size <= count)
    if not isinstance(source, Generator):
        return permutation(source, count)[:size]
    decline_unless(size <= MOST_SCANNED)
    chosen = np.empty(size, np.int64)
    decline_unless(is_free(source))
    for i in range(size):
        last = count - size + i
        drawn = _between(source, 0, last)
        chosen[i] = last if any(chosen[k] == drawn for k in range(i)) else drawn
    for i in range(size - 1, 0, -1):
        _swap(chosen, i, _between(source, 0, i))
    return chosen


def _any_item(source: Any, items: Any, count: int) -> Any:
    position = _between(source, 0, count - 1)
    return position if items is None else items[position]


def _weighted_item(source: Any, items: Any, weights: Any, total: float) -> Any:
    u, position, so_far = next_double(source), 0, float(weights[0])
    while so_far / total <= u:
        position += 1
        so_far += float(weights[position])
    return position if items is None else items[position]


@methods.add
def shuffle(source: Any, x: AnyArray) -> None:
    """Fisher and Yates's shuffle, from the end."""
    decline_unless(0 < x.size <= LONGEST_SHUFFLE)
    require_writable(x)
    decline_unless(is_free(source))
    for i in range(len(x) - 1, 0, -1):
        _swap(x, i, up_to(source, i))


def _swap(x: Any, i: int, j: int) -> None:
    if x.ndim == 1:
        x[i], x[j] = x[j], x[i]
    else:
        for k in range(x.shape[1]):
            _swap(x[:, k], i, j)


@methods.add
def permutation(source: Any, x: Population) -> Any:
    """A shuffled copy."""
    if isinstance(x, (int, np.integer)):
        decline_unless(0 < x <= LONGEST_SHUFFLE)
        items = np.arange(int(x))
    else:
        items = np.asarray(x).copy()
    shuffle(source, items)
    return items
