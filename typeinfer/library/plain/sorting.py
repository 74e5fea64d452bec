"""Sorting, and what is built on it. NumPy's own routines sort, so ties fall as they do there."""

import ctypes
from functools import cache
from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.ir.effects import in_bulk
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.implementations import Accepts
from typeinfer.library.numpy.ufuncs.inner_loops import pointer_at
from typeinfer.library.plain.axes import each_line, flat, require_writable
from typeinfer.library.plain.declaring import (
    AnyArray,
    AnyAxis,
    Double,
    Flag,
    RealArray,
    RealVector,
    Sample,
    implements,
    is_array_like,
    is_double,
    library,
    when_compiling,
)
from typeinfer.library.plain.indexing import copy_items
from typeinfer.library.plain.intrinsics import lines_of
from typeinfer.machine import ArrayValue, Machine, NativeFunction, Word
from typeinfer.machine.checks import MEMORY
from typeinfer.types import ADDRESS, INT, INT32, NONE, Static

LONGEST_COUNTED = 16
"""Up to this length, comparing every pair takes less time than a sort's mispredicted branches."""
LONGEST_QUANTILE = 2000
MOST_COMPARISONS = 20_000

_METHODS = {None: 0, "quicksort": 0, "heapsort": 1, "mergesort": 2, "stable": 2}
_SLOTS_OF_DTYPE = type.__basicsize__ + 32
"""The offset of `dt_slots` in `PyArray_DTypeMeta`."""
_SORT, _ARGSORT = 33, 36
"""Where the three methods of each start in `PyArray_ArrFuncs`, in pointers."""
_GET_ARRFUNCS = 365
"""The place of `PyDataType_GetArrFuncs` in NumPy's C interface."""


@cache
def _offset_of_routines() -> int:
    """Where a dtype's `PyArray_ArrFuncs` is among its slots, which each version may change."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)
    open_capsule = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    interface = open_capsule(np._core._multiarray_umath._ARRAY_API, None)  # type: ignore[attr-defined]
    getter = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object)
    routines = getter(pointer_at(interface + 8 * _GET_ARRFUNCS))(np.dtype(float))
    return int(routines - pointer_at(id(np.dtypes.Float64DType) + _SLOTS_OF_DTYPE))


def sort_packed(items: Any, order: Any, how: int) -> None:
    """Sort a new vector, or else its `order`, which starts as a range, by one of `_METHODS`."""
    kind: Any = ("quicksort", "heapsort", "stable")[how]
    if order is None:
        items.sort(kind=kind)
    else:
        order[:] = items.argsort(kind=kind)


@library.resolves(sort_packed)
def _resolve_sort(request: Request) -> Operation:
    dtype, is_direct = request.types[0].dtype, request.types[1] == NONE
    routine = NativeFunction("", (ADDRESS,) * (3 - is_direct) + (INT, ADDRESS), INT32)

    def expand(m: Machine, items: ArrayValue, order: Any, how: Word) -> None:
        slots = m.load(ADDRESS, m.offset(m.address_of(type(dtype)), _SLOTS_OF_DTYPE))
        methods = m.offset(slots, _offset_of_routines() + 8 * (_SORT if is_direct else _ARGSORT))
        data = [items.data] if is_direct else [items.data, order.data]
        status = m.call(routine, m.load(ADDRESS, m.offset(methods, how, 8)), *data, items.size, 0)
        m.check(MEMORY, lambda: status < 0, "out of memory while sorting")
        m.spend(items.size * 8)

    return request.operation(NONE, expand, MEMORY, effect=in_bulk([0], [0 if is_direct else 1]))


@when_compiling
def _method(kind: Any) -> int:
    return _METHODS[kind]


_Kind = Annotated[Any, Accepts(lambda k: type(k) is Static and k.value in tuple(_METHODS))]


def _lines(a: Any, axis: Any) -> Any:
    if not -a.ndim <= axis < a.ndim:
        raise NotImplementedError
    return a if a.ndim == 1 else lines_of(a, int(axis) % a.ndim)


def _each_line(arrange: Any, lines: Any, out: Any, how: int) -> None:
    each_line(lambda line, target: copy_items(arrange(line, how), target), lines, out)


def _sorted(a: Any, how: int = 0) -> Any:
    items = a.flatten()
    if len(items) > 1:
        sort_packed(items, None, how)
    return items


@implements(np.sort)
def sort(a: AnyArray, axis: AnyAxis = -1, kind: _Kind = None) -> Any:
    """A copy with each line in order, and NaN last."""
    if axis is None:
        return _sorted(a, _method(kind))
    if a.ndim == 1:
        return _sorted(_lines(a, axis), _method(kind))
    out = np.empty_like(a)
    _each_line(_sorted, _lines(a, axis), _lines(out, axis), _method(kind))
    return out


@implements(method("sort"))
def sort_in_place(a: AnyArray, axis: AnyAxis = -1, kind: _Kind = None) -> None:
    """Put each line in order. A long one is left to NumPy, which needs no copy of it."""
    if axis is None:
        raise NotImplementedError
    lines = _lines(a, axis)
    if lines.shape[-1] > LONGEST_QUANTILE:
        raise NotImplementedError
    require_writable(a)
    _each_line(_sorted, lines, lines, _method(kind))


@implements(np.argsort, method("argsort"))
def argsort(a: AnyArray, axis: AnyAxis = -1, kind: _Kind = None) -> Any:
    """The positions that would put each line in order."""
    if axis is None:
        return _order_of(a, _method(kind))
    if a.ndim == 1:
        return _order_of(_lines(a, axis), _method(kind))
    out = np.empty(a.shape, np.intp)
    _each_line(_order_of, _lines(a, axis), _lines(out, axis), _method(kind))
    return out


def _order_of(a: Any, how: int) -> Any:
    items, order = a.flatten(), np.empty(a.size, np.intp)
    if len(items) > LONGEST_COUNTED or not _order_by_counting(items, order):
        for i in range(len(items)):
            order[i] = i
        sort_packed(items, order, how)
    return order


def _order_by_counting(items: Any, order: Any) -> bool:
    """Put each position at its item's rank, and say if that is the order: if nothing ties."""
    if items.dtype.kind == "c":
        return len(items) == 0
    ranks = 0
    for i in range(len(items)):
        item, rank = items[i], np.intp(0)
        for other in items:
            rank += other < item
        order[rank] = i
        ranks += int(rank)
    return 2 * ranks == len(items) * (len(items) - 1)


@implements(np.unique)
def unique(ar: RealArray, *, return_counts: Flag = False) -> Any:
    """The different items in order, with one NaN for all, and perhaps how often each comes."""
    items = _sorted(ar)
    counts, found = np.zeros(len(items) if return_counts else 0, np.intp), 0
    for item in items:
        last = items[max(found - 1, 0)]
        if found == 0 or (item != last and last == last):
            items[found] = item
            found += 1
        if return_counts:
            counts[found - 1] += 1
    if 2 * found + 64 < len(items):  # a view would keep all of the memory
        items, counts = items[:found].copy(), counts[:found].copy()
    return (items[:found], counts[:found]) if return_counts else items[:found]


@implements(np.isin)
def isin(
    element: RealArray,
    test_elements: Annotated[Any, Accepts(lambda kind: is_array_like(kind, "biuf"))],
    *,
    invert: Flag = False,
) -> Any:
    """Whether each item is among some others."""
    items, others = flat(element), flat(np.asarray(test_elements))
    if float(len(items)) * len(others) > MOST_COMPARISONS or _rounds(items.dtype, others.dtype):
        raise NotImplementedError
    out = np.empty(len(items), np.bool_)
    for i in range(len(items)):
        is_among = np.False_
        for other in others:
            is_among |= other == items[i]
        out[i] = is_among != invert
    return out.reshape(element.shape)


@when_compiling
def _rounds(*dtypes: Any) -> bool:
    """Whether they are integers that NumPy may compare as floats."""
    return all(each.kind in "iu" for each in dtypes) and np.result_type(*dtypes).kind == "f"


@implements(np.union1d)
def union1d(ar1: RealVector, ar2: RealVector) -> Any:
    """The different items of both."""
    return np.unique(np.concatenate((ar1, ar2)))


@implements(np.intersect1d)
def intersect1d(ar1: RealVector, ar2: RealVector) -> Any:
    """The different items that both have."""
    if ar1.dtype != ar2.dtype:
        raise NotImplementedError
    items = np.unique(ar1)
    return items[np.isin(items, ar2)]


@implements(np.setdiff1d)
def setdiff1d(ar1: RealVector, ar2: RealVector) -> Any:
    """The different items that only the first has."""
    items = np.unique(ar1)
    return items[np.isin(items, ar2, invert=True)]


_Shares = Annotated[Any, Accepts(lambda kind: is_double(kind) or is_array_like(kind, "if"))]


@implements(np.percentile)
def percentile(a: Sample, q: _Shares) -> Any:
    """The quantiles at so many hundredths."""
    return _quantiles(a, np.true_divide(np.asarray(q) if isinstance(q, (tuple, list)) else q, 100))


@implements(np.quantile)
def quantile(a: Sample, q: _Shares) -> Any:
    """The values below which these shares of the items lie, by linear interpolation."""
    return _quantiles(a, np.asarray(q) if isinstance(q, (tuple, list)) else np.positive(q))


@implements(np.nanpercentile)
def nanpercentile(a: Sample, q: Double) -> Any:
    """The percentile of the items that are numbers."""
    return percentile(a[a == a], q)


@implements(np.nanquantile)
def nanquantile(a: Sample, q: Double) -> Any:
    """The quantile of the items that are numbers."""
    return quantile(a[a == a], q)


def _quantiles(a: Any, shares: Any) -> Any:
    if shares.dtype != np.float64 or shares.ndim > 1 or not 0 < a.size <= LONGEST_QUANTILE:
        raise NotImplementedError
    items = _sorted(a)
    if shares.ndim == 0:
        return _quantile(items, shares)
    out = np.empty(len(shares))
    for i in range(len(shares)):
        out[i] = _quantile(items, shares[i])
    return out


def _quantile(items: Any, share: Any) -> Any:
    if not 0 <= share <= 1:
        raise ValueError("quantiles must be from 0 to 1, and percentiles from 0 to 100")
    if items[-1] != items[-1]:
        return np.float64(np.nan)
    place = (len(items) - 1) * share
    below = int(place)
    low, high, part = items[below], items[min(below + 1, len(items) - 1)], place - below
    return high - (high - low) * (1 - part) if part >= 0.5 else low + (high - low) * part
