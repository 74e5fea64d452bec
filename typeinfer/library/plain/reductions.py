"""Reductions and running totals. Most are formulas over `sum`, `min` and `max`, which fuse."""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import is_in, is_not_in, method
from typeinfer.library.implementations import Accepts
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.plain.axes import (
    along,
    dtype_given,
    flat,
    reduction,
    scanned,
    with_axis_kept,
)
from typeinfer.library.plain.declaring import (
    Absent,
    AnyArray,
    AnyAxis,
    Flag,
    Real,
    RealArray,
    implements,
    when_compiling,
)
from typeinfer.types import BOOL_, FLOAT64, INT64

LONGEST_SEARCH, LONGEST_LINE = 2000, 64
"""Beyond these, NumPy's vector instructions make up for a call: for one search, and for many."""

_FIRST_BLOCK = 32
_Count = type(np.count_nonzero([1]))
_WideDtype = Annotated[
    Any, Accepts(lambda kind: getattr(named_dtype(kind), "item", None) in (INT64, FLOAT64))
]


@when_compiling
def zero_of_sum(dtype: Any) -> Any:
    """The sum of no items of a dtype."""
    return np.zeros(0, dtype).sum()


def as_floats(a: Any) -> Any:
    """The items as NumPy's statistics take them: bools and integers become floats."""
    return a if a.dtype.kind == "f" or a.dtype.kind == "c" else a.astype(np.float64)


def squared_magnitudes(a: Any) -> Any:
    """The square of each item's absolute value."""
    return a.real * a.real + a.imag * a.imag if a.dtype.kind == "c" else a * a


# These three of a whole array have expansions, which are asked first.


@reduction(np.sum, method("sum"))
def total(a: AnyArray) -> Any:
    """The sum of the items."""
    return a.sum()


@reduction(np.min, np.amin, method("min"))
def least(a: RealArray) -> Any:
    """The least item, or NaN if there is one."""
    return a.min()


@reduction(np.max, np.amax, method("max"))
def greatest(a: RealArray) -> Any:
    """The greatest item, or NaN if there is one."""
    return a.max()


@implements(np.sum, method("sum"))
def total_as(
    a: RealArray, axis: AnyAxis = None, *, dtype: _WideDtype, keepdims: Flag = False
) -> Any:
    """The sum in a dtype of 64 bits."""
    return a.astype(dtype).sum(axis, keepdims=keepdims)


@reduction(np.ptp)
def spread(a: RealArray) -> Any:
    """The greatest item less the least."""
    return np.subtract(a.max(), a.min())


@reduction(np.count_nonzero)
def count_nonzero(a: AnyArray) -> Any:
    """How many items are true."""
    return _Count(a.sum() if a.dtype.kind == "b" else (a != 0).sum())


@reduction(np.prod, method("prod"))
def product(a: RealArray) -> Any:
    """The product of the items, taken in order."""
    items, result = flat(a), dtype_given(np.prod, a.dtype).type(1)
    for i in range(len(items)):
        result *= items[i]
    return result


@reduction(np.any, method("any"))
def any_true(a: AnyArray) -> Any:
    """Whether some item is true."""
    return np.bool_(_holds(a, True))


@reduction(np.all, method("all"))
def all_true(a: AnyArray) -> Any:
    """Whether every item is true."""
    return np.bool_(not _holds(a, False))


@implements(np.any, np.all, method("any"), method("all"))
def is_true(a: Annotated[Any, Accepts(lambda kind: kind is BOOL_)]) -> Any:
    """Of one of NumPy's bools, both give that."""
    return a


@implements(is_in)
def contains(item: Real, a: RealArray) -> Any:
    """`item in a`."""
    return bool((a == item).any())


@implements(is_not_in)
def lacks(item: Real, a: RealArray) -> Any:
    """`item not in a`."""
    return not contains(item, a)


def _holds(a: Any, truth: bool) -> Any:
    """Whether some item has this truth value."""
    if a.ndim > 1:
        if a.size > LONGEST_SEARCH:
            raise NotImplementedError
        return np.count_nonzero(a) != (0 if truth else a.size)
    stop = min(len(a), _FIRST_BLOCK)
    if any(bool(a[i]) == truth for i in range(stop)):
        return True
    while stop < len(a):  # blocks with no early exit vectorise, and doubling bounds the waste
        start, stop, found = stop, min(2 * stop, len(a)), False
        for i in range(start, stop):
            found |= bool(a[i]) == truth
        if found:
            return True
    return False


@reduction(np.argmin, method("argmin"), longest_line=LONGEST_LINE)
def argmin(a: RealArray) -> Any:
    """The position of the first NaN, or else of the first least item."""
    return _position_of_best(flat(a), False)


@reduction(np.argmax, method("argmax"), longest_line=LONGEST_LINE)
def argmax(a: RealArray) -> Any:
    """The position of the first NaN, or else of the first greatest item."""
    return _position_of_best(flat(a), True)


def _position_of_best(a: Any, is_greatest: bool) -> Any:
    if len(a) == 0:
        raise ValueError("attempt to get argmin or argmax of an empty sequence")
    if len(a) > LONGEST_SEARCH:
        raise NotImplementedError
    best, position = a[0], 0
    for i in range(len(a)):
        item = a[i]
        if item != item:
            return np.intp(i)
        if item > best if is_greatest else item < best:
            best, position = item, i
    return np.intp(position)


@reduction(np.mean, method("mean"))
def mean(a: AnyArray) -> Any:
    """The mean of the items, which is NaN if there are none."""
    if a.dtype.kind == "f" or a.dtype.kind == "c":
        return a.sum() / a.size
    return a.astype(np.float64).sum() / a.size


def variance(a: Any, ddof: Any) -> Any:
    """The mean squared deviation, found in a second pass so that nothing cancels."""
    deviations = a - np.mean(a)
    if a.dtype.kind == "c":
        squares = squared_magnitudes(deviations).sum()
    else:
        squares = (deviations * deviations).sum()
    return squares / max(a.size - float(ddof), 0.0)


def _spread_statistic(measure: Any, *functions: Any) -> None:
    """Implement NumPy's functions by `measure(a, ddof)`."""
    model = functions[0]

    @implements(*functions)
    def statistic(
        a: AnyArray,
        axis: AnyAxis = None,
        dtype: Absent = None,
        out: Absent = None,
        ddof: Real = 0,
        keepdims: Flag = False,
    ) -> Any:
        if axis is None:
            result = measure(a, ddof)
        else:
            result = along(lambda line: measure(line, ddof), model, a, axis)
        return with_axis_kept(result, a, axis) if keepdims else result


_spread_statistic(variance, np.var, method("var"))
_spread_statistic(lambda a, ddof: np.sqrt(variance(a, ddof)), np.std, method("std"))


@implements(np.cumsum, method("cumsum"))
def cumsum(a: AnyArray, axis: AnyAxis = None) -> Any:
    """The running sums."""
    return scanned(_running_sums, np.cumsum, a, axis)


@implements(np.cumprod, method("cumprod"))
def cumprod(a: RealArray, axis: AnyAxis = None) -> Any:
    """The running products."""
    return scanned(_running_products, np.cumprod, a, axis)


def _running_sums(a: Any, out: Any) -> None:
    running = -out.dtype.type(0)  # adding to -0.0 changes nothing
    for i in range(len(a)):
        running += a[i]
        out[i] = running


def _running_products(a: Any, out: Any) -> None:
    running = out.dtype.type(1)
    for i in range(len(a)):
        running *= a[i]
        out[i] = running


# The forms that skip NaN. A mask that selects the rest is fused into a sum, and gathers nothing.


@reduction(np.nansum)
def nansum(a: AnyArray) -> Any:
    """The sum of the items that are numbers."""
    return a[a == a].sum()


@reduction(np.nanprod)
def nanprod(a: RealArray) -> Any:
    """The product of the items that are numbers."""
    return np.prod(a[a == a])


@reduction(np.nanmean)
def nanmean(a: AnyArray) -> Any:
    """The mean of the items that are numbers."""
    return np.mean(a[a == a])


@reduction(np.nanmin)
def nanmin(a: RealArray) -> Any:
    """The least item that is a number, or NaN if none is."""
    if a.dtype.kind != "f":
        return a.min()
    result = np.where(a == a, a, np.inf).min()
    return a.dtype.type(np.nan) if result == np.inf and _is_all_nan(a) else result


@reduction(np.nanmax)
def nanmax(a: RealArray) -> Any:
    """The greatest item that is a number, or NaN if none is."""
    if a.dtype.kind != "f":
        return a.max()
    result = np.where(a == a, a, -np.inf).max()
    return a.dtype.type(np.nan) if result == -np.inf and _is_all_nan(a) else result


@reduction(np.nanargmin)
def nanargmin(a: RealArray) -> Any:
    """The position of the least item, with infinity for each NaN."""
    return argmin(_without_nan(a, np.inf))


@reduction(np.nanargmax)
def nanargmax(a: RealArray) -> Any:
    """The position of the greatest item, with minus infinity for each NaN."""
    return argmax(_without_nan(a, -np.inf))


def _nanvariance(a: Any, ddof: Any) -> Any:
    numbers = a[a == a]
    result = variance(numbers, ddof)
    is_integral = a.dtype.kind != "f" and a.dtype.kind != "c"
    return result if is_integral or numbers.size > ddof else result.dtype.type(np.nan)


_spread_statistic(_nanvariance, np.nanvar)
_spread_statistic(lambda a, ddof: np.sqrt(_nanvariance(a, ddof)), np.nanstd)


@implements(np.nancumsum)
def nancumsum(a: RealArray, axis: AnyAxis = None) -> Any:
    """The running sums, with 0 for each NaN."""
    return np.cumsum(np.where(a == a, a, a.dtype.type(0)), axis)


@implements(np.nancumprod)
def nancumprod(a: RealArray, axis: AnyAxis = None) -> Any:
    """The running products, with 1 for each NaN."""
    return np.cumprod(np.where(a == a, a, a.dtype.type(1)), axis)


def _is_all_nan(a: Any) -> Any:
    return a.size > 0 and (a == a).sum() == 0


def _without_nan(a: Any, filler: float) -> Any:
    if a.dtype.kind != "f":
        return a
    if _is_all_nan(a):
        raise ValueError("All-NaN slice encountered")
    return np.where(a == a, a, filler)
