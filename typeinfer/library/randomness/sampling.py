"""NumPy's draws of integers, and its ways to choose and to shuffle."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.random import Generator

from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.declaring import Flag, Real, Vector, is_array, is_number, or_none
from typeinfer.library.randomness import legacy
from typeinfer.library.randomness.bit_generators import (
    exported,
    fuses_products,
    is_free,
    next_double,
    up_to,
)
from typeinfer.library.randomness.distributions import Size, is_count, sampled
from typeinfer.library.randomness.steps import Methods, decline_unless
from typeinfer.types import FLOAT, FLOAT64, INT, Compound, Static, Type

LONGEST_SHUFFLE = 2**16
"""A much longer one would poll, and so let another thread take the lock."""
MOST_WEIGHTS_SCANNED = 64
"""For several choices among more, NumPy's binary search is quicker."""

_lemire = exported("bounded_uint64", INT, INT, INT, INT, INT)
_binomial = exported("binomial", INT, FLOAT, INT)
_SHARES_REJECTION = np.lib.NumpyVersion(np.__version__) < "2.5.0.dev0"
"""NumPy 2.5 corrected the exported method for large binomials, and `RandomState` kept the old."""
_IS_LEGACY_EXACT = not fuses_products()

methods = Methods()


def _is_display(kind: Type) -> bool:
    is_sequence = isinstance(kind, Compound) and kind.python_class in (tuple, list)
    return is_sequence and bool(kind.fields) and all(map(is_number, kind.fields))


def _is_integer_class(kind: Type) -> bool:
    return type(kind) is Static and any(kind.value is each for each in (int, np.int64))


def _is_weights(kind: Type) -> bool:
    if _is_display(kind):
        return all(each in (INT, FLOAT, FLOAT64) for each in kind.fields)
    return is_array(kind, "f", 1)


Count: TypeAlias = Annotated[Any, Accepts(is_count)]
Bound: TypeAlias = Annotated[Any, Accepts(or_none(is_count))]
IntegerClass: TypeAlias = Annotated[Any, Accepts(_is_integer_class)]
Population: TypeAlias = Annotated[
    Any, Accepts(lambda kind: is_count(kind) or is_array(kind, ndim=1) or _is_display(kind))
]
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
    """Integers of 64 bits, from a range whose width fits in as many."""
    least, bound = (0, int(low)) if high is None else (int(low), int(high))
    decline_unless(least <= bound if endpoint else least < bound)
    decline_unless(least >= 0 or (least > -(2**62) and bound < 2**62))
    drawn = sampled(source, _between, (least, bound if endpoint else bound - 1), int, size)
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
def choice(
    source: Any, a: Population, size: Size = None, replace: Flag = True, p: Weights = None
) -> Any:
    """Choices with replacement."""
    if not replace:
        raise NotImplementedError
    if isinstance(a, (int, np.integer)):
        return _choice(source, None, int(a), int, size, p)
    items = _as_array(a)
    return _choice(source, items, len(items), items.dtype, size, p)


def _as_array(sequence: Any) -> Any:
    return sequence if isinstance(sequence, np.ndarray) else np.array(sequence)


def _choice(source: Any, items: Any, count: int, dtype: Any, size: Any, p: Any) -> Any:
    decline_unless(count > 0)
    if p is None:
        return sampled(source, _any_item, (items, count), dtype, size)
    weights, total = _as_array(p), 0.0
    decline_unless(len(weights) == count and (size is None or count <= MOST_WEIGHTS_SCANNED))
    for weight in weights:
        decline_unless(weight >= 0.0)
        total += float(weight)
    decline_unless(abs(total - 1.0) < 1e-8)  # well within NumPy's tolerance
    return sampled(source, _weighted_item, (items, weights, total), dtype, size)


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
def shuffle(source: Any, x: Vector) -> None:
    """Fisher and Yates's shuffle, from the end."""
    decline_unless(0 < len(x) <= LONGEST_SHUFFLE and is_free(source))
    x[0] = x[0]  # a read-only array raises before anything is drawn
    for i in range(len(x) - 1, 0, -1):
        j = up_to(source, i)
        x[i], x[j] = x[j], x[i]


@methods.add
def permutation(source: Any, x: Population) -> Any:
    """A shuffled copy."""
    if isinstance(x, (int, np.integer)):
        decline_unless(0 < x <= LONGEST_SHUFFLE)
        items = np.empty(x, np.int64)
        for i in range(len(items)):
            items[i] = i
    else:
        items = _as_array(x).copy()
    shuffle(source, items)
    return items
