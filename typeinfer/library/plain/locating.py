"""Where items are: the positions of true ones, and the bins that numbers fall in."""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import flat
from typeinfer.library.plain.declaring import (
    AnyArray,
    Flag,
    Int,
    Integer,
    RealVector,
    Sample,
    arrays,
    implements,
    is_array,
    is_double,
    is_vector_like,
    or_none,
    values,
)
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import INT, Tuple

LONGEST_HISTOGRAM = 20_000
"""Beyond this, NumPy's sort of the items is quicker than a search for each."""

_Edges = Annotated[Any, Accepts(lambda kind: is_vector_like(kind, "iuf"))]
_Interval = Annotated[
    Any,
    Accepts(or_none(lambda k: is_sequence(k) and [*map(is_double, k.items)] == [True, True])),
]
_Shape = Annotated[Any, Accepts(lambda k: type(k) is Tuple and {*k.items} == {INT})]


@implements(np.flatnonzero)
def flatnonzero(a: AnyArray) -> Any:
    """The positions of the true items, in C order."""
    items, count = flat(a), 0
    found = np.empty(np.count_nonzero(items) + 1, np.intp)
    for i in range(len(items)):
        found[count] = i  # the next overwrites it unless it counts, so there is no branch
        count += bool(items[i])
    return found[:count]


@implements(np.argwhere)
def argwhere(a: AnyArray) -> Any:
    """A row of indices for each true item."""
    found = np.empty((np.count_nonzero(a) + 1, a.ndim), np.intp)
    return found[: _list_true(a, (), found, 0)]


def _list_true(a: Any, outer: Any, found: Any, count: int) -> int:
    for i in range(len(a)):
        if a.ndim > 1:
            count = _list_true(a[i], (*outer, i), found, count)
        else:
            for axis, index in enumerate((*outer, i)):
                found[count, axis] = index
            count += bool(a[i])
    return count


@implements(np.nonzero, method("nonzero"), np.where)
def nonzero(a: AnyArray, /) -> Any:
    """For each axis, the indices of the true items."""
    return (flatnonzero(a),) if a.ndim == 1 else _columns(argwhere(a), a.shape)


def _columns(found: Any, left: Any) -> Any:
    first = (found[:, -len(left)],)
    return first if len(left) == 1 else first + _columns(found, left[1:])


@implements(np.unravel_index)
def unravel_index(indices: Int, shape: _Shape) -> Any:
    """The index of the item at a position in C order."""
    if min(shape) <= 0:
        raise NotImplementedError
    return _digits(np.intp(indices), shape)


def _digits(position: Any, shape: Any) -> Any:
    if len(shape) > 1:
        return (*_digits(position // shape[-1], shape[:-1]), position % shape[-1])
    if not 0 <= position < shape[0]:
        raise ValueError("the index is out of bounds for an array of this shape")
    return (position,)


@implements(np.bincount)
def bincount(
    x: Annotated[Any, arrays("iu", 1)],
    /,
    weights: Annotated[Any, Accepts(or_none(lambda kind: is_array(kind, "biuf", 1)))] = None,
    minlength: Integer = 0,
) -> Any:
    """How often each number comes, or the sum of its weights."""
    if x.dtype == np.uint64:
        raise NotImplementedError
    least, greatest = int(minlength), int(minlength) - 1
    for number in x:
        least, greatest = min(least, int(number)), max(greatest, int(number))
    if least < 0:
        raise ValueError("bincount takes no negative number")
    if weights is not None and len(weights) != len(x):
        raise ValueError("the weights and list don't have the same length")
    totals = np.zeros(greatest + 1, np.intp if weights is None else np.float64)
    for i in range(len(x)):
        totals[x[i]] += 1 if weights is None else weights[i]
    return totals


def _rising(edges: Any) -> Any:
    """The edges of some bins. Any that are not in order are declined."""
    is_rising = np.True_
    for i in range(1, len(edges)):
        is_rising &= edges[i - 1] <= edges[i]
    if not is_rising:
        raise NotImplementedError
    return edges


@implements(np.digitize)
def digitize(
    x: Annotated[Any, values("iuf")],
    bins: _Edges,
    right: Flag = False,
) -> Any:
    """The number of the bin that each item is in."""
    return np.searchsorted(_rising(np.asarray(bins)), x, "left" if right else "right")


@implements(np.histogram)
def histogram(a: Sample, bins: Int = 10, range: _Interval = None) -> Any:
    """How many items are in each of some equal bins, and their edges."""
    if bins < 1 or a.size == 0:
        raise NotImplementedError
    given = (a.min(), a.max()) if range is None else range
    low, high = np.float64(given[0]), np.float64(given[1])
    if low == high:
        low, high = low - 0.5, high + 0.5
    if not (high - low) / bins > max(abs(low), abs(high), 1e-290) * 1e-12 or high - low > 2.0**40:
        raise NotImplementedError  # rounding may decide the bins
    edges, counts = np.linspace(low, high, bins + 1), np.zeros(bins, np.intp)
    last, scale = int(bins) - 1, bins / (high - low)
    for item in flat(a):
        if low <= item <= high:
            at = min(int((item - low) * scale), last)
            at -= bool(item < edges[at])
            counts[min(at + bool(item >= edges[at + 1]), last)] += 1
    return counts, edges


@implements(np.histogram)
def histogram_between(a: RealVector, bins: _Edges) -> Any:
    """How many items are between each pair of edges. The last bin includes both of its own."""
    edges = _rising(np.asarray(bins))
    if len(edges) < 2 or len(a) > LONGEST_HISTOGRAM:
        raise NotImplementedError
    counts = np.zeros(len(edges) - 1, np.intp)
    for item in a:
        if edges[0] <= item <= edges[-1]:
            counts[np.searchsorted(edges[1:-1], item, "right")] += 1
    return counts, edges
