"""Functions of the order of items: medians, searches of sorted arrays, and clipping."""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import dtype_given, flat, reduction
from typeinfer.library.plain.declaring import (
    Real,
    RealArray,
    RealVector,
    Text,
    common_dtype,
    implements,
    or_none,
    values,
    when_compiling,
)
from typeinfer.types import INT

LONGEST_SELECTION = 2000
"""Beyond this NumPy selects, which also bounds the harm of pivots that are all bad."""

_Ordered = Annotated[Any, values("iuf")]
_Bound = Annotated[Any, Accepts(or_none(values("iuf").test), known=None)]


@reduction(np.median)
def median(a: RealArray) -> Any:
    """The middle item, or the mean of the middle two. It is NaN if any item is."""
    count, as_result = a.size, dtype_given(np.median, a.dtype).type
    if count > LONGEST_SELECTION:
        raise NotImplementedError
    items, work, is_nan = flat(a), np.empty(count, as_result), count == 0
    for i in range(count):
        item = as_result(items[i])
        work[i] = item
        is_nan |= bool(item != item)
    if is_nan:
        return as_result(np.nan)
    upper = select(work, count // 2)
    if count % 2:
        return upper
    lower = work[0]
    for i in range(1, count // 2):
        lower = max(lower, work[i])
    return (lower + upper) / 2


@reduction(np.nanmedian)
def nanmedian(a: RealArray) -> Any:
    """The median of the items that are numbers."""
    return median(a[a == a])


def select(work: Any, rank: int) -> Any:
    """The item of this rank, which is moved there, after all that are less. None may be NaN."""
    low, high = 0, len(work)
    while high - low > 1:
        first, middle, last = work[low], work[(low + high) >> 1], work[high - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        split = _partition(work, low, high, pivot, False)
        if split == low:  # the pivot is the least, so set its equals aside
            split = _partition(work, low, high, pivot, True)
            if rank < split:
                break
        if rank < split:
            high = split
        else:
            low = split
    return work[rank]


def _partition(work: Any, low: int, high: int, pivot: Any, or_equal: bool) -> int:
    """Move the items below the pivot to the front, with no branch, and give where they end."""
    split = low
    for i in range(low, high):
        item = work[i]
        work[i] = work[split]
        work[split] = item
        split += int(item <= pivot if or_equal else item < pivot)
    return split


@implements(np.searchsorted, method("searchsorted"))
def search_for_one(a: RealVector, v: Real, side: Text = "left") -> Any:
    """Where a number would go in a sorted vector, in which NaN comes last."""
    if side != "left" and side != "right":
        raise NotImplementedError
    common = common_dtype(a.dtype, type(v)).type
    key, low, high = common(v), 0, len(a)
    while low < high:
        middle = low + ((high - low) >> 1)
        item = common(a[middle])
        if _precedes(item, key) if side == "left" else not _precedes(key, item):
            low = middle + 1
        else:
            high = middle
    return np.intp(low)


@implements(np.searchsorted, method("searchsorted"))
def search_for_each(a: RealVector, v: RealArray, side: Text = "left") -> Any:
    """Where each number would go."""
    if side != "left" and side != "right":
        raise NotImplementedError
    keys, out = flat(v), np.empty(v.size, np.intp)
    for i in range(len(keys)):
        out[i] = search_for_one(a, keys[i], side)
    return out if v.ndim == 1 else out.reshape(v.shape)


def _precedes(x: Any, y: Any) -> bool:
    return bool(x == x) & (not x >= y)


@implements(np.clip)
def clip(a: _Ordered, a_min: _Bound, a_max: _Bound) -> Any:
    """Each item, moved to the nearer bound if it is outside them. The upper bound wins."""
    a = a if isinstance(a, np.ndarray) else common_dtype(type(a)).type(a)
    if not _promotes_in_steps(a.dtype, _kind(a_min), _kind(a_max)):
        raise NotImplementedError
    if a.dtype.kind != "f" and a.dtype != np.int64:
        least, greatest = _limits(a.dtype)  # NumPy's versions differ on an int beyond them
        if type(a_min) is int and not least <= a_min <= greatest:
            raise NotImplementedError
        if type(a_max) is int and not least <= a_max <= greatest:
            raise NotImplementedError
    raised = a if a_min is None else np.maximum(a, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


@implements(np.clip)
def clip_into(a: RealArray, a_min: _Bound, a_max: _Bound, out: RealArray) -> Any:
    """The same, stored in an array of the same shape and dtype."""
    clipped = np.clip(a, a_min, a_max)
    if clipped.dtype != out.dtype or clipped.ndim != out.ndim or clipped.shape != out.shape:
        raise NotImplementedError
    out[...] = clipped
    return out


@implements(method("clip"))
def clip_method(a: RealArray, min: _Bound = None, max: _Bound = None) -> Any:
    """The method has other names for its bounds."""
    return np.clip(a, min, max)


def _kind(operand: Any) -> Any:
    return operand.dtype if isinstance(operand, np.ndarray) else type(operand)


@when_compiling
def _limits(dtype: Any) -> tuple[int, int]:
    return np.iinfo(dtype).min, min(np.iinfo(dtype).max, INT.max)


@when_compiling
def _promotes_in_steps(dtype: Any, *bounds: Any) -> bool:
    """Whether there is a bound, and the first already gives the dtype that both do."""
    weak = [kind() if kind is int or kind is float else kind for kind in bounds]
    weak = [each for each in weak if each is not type(None)]
    return bool(weak) and np.result_type(dtype, *weak) == np.result_type(dtype, weak[0])
