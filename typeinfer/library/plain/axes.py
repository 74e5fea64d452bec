"""The one way to work along an axis: a function of a vector is applied to each line."""

from collections.abc import Callable
from typing import Any

import numpy as np

from typeinfer.library.implementations import Function
from typeinfer.library.plain.declaring import AnyAxis, Flag, implements, when_compiling
from typeinfer.library.plain.intrinsics import lines_of, with_new_axis

CACHE_LINE, CACHED_BYTES = 64, 2**17


def reduction(*functions: Any, longest_line: int | None = None) -> Callable[[Function], Function]:
    """Implement NumPy's functions, with `axis` and `keepdims`, by a whole-array reduction.

    NumPy is left a large array whose lines are longer than `longest_line`.
    """

    def add(reduce: Function) -> Function:
        model = functions[0]

        def with_axis(a: Any, axis: AnyAxis = None, *, keepdims: Flag = False) -> Any:
            is_limited = longest_line is not None and axis is not None
            if is_limited and _is_large(a) and a.shape[checked_axis(a, axis)] > longest_line:
                raise NotImplementedError
            result = along(reduce, model, a, axis)
            return with_axis_kept(result, a, axis) if keepdims else result

        with_axis.__annotations__["a"] = reduce.__annotations__["a"]
        with_axis.__module__ = reduce.__module__
        implements(*functions)(reduce)
        implements(*functions)(with_axis)
        return reduce

    return add


def along(reduce: Any, model: Any, a: Any, axis: Any) -> Any:
    """Reduce each line along an axis, or all the items if it is None. `model` gives the dtype."""
    if axis is None:
        return reduce(a)
    if a.ndim == 1:
        if axis != 0 and axis != -1:
            raise NotImplementedError
        return reduce(a)
    lines = lines_of(a, checked_axis(a, axis))
    out = np.empty(lines.shape[:-1], dtype_given(model, a.dtype))
    _reduce_lines(reduce, lines, out)
    return out


def with_axis_kept(result: Any, a: Any, axis: Any) -> Any:
    """The result of `along` as `keepdims=True` has it."""
    if axis is None or a.ndim == 1:
        return np.full(_ones(a.ndim), result)
    return with_new_axis(result, int(axis) % a.ndim)


def scanned(scan: Any, model: Any, a: Any, axis: Any) -> Any:
    """A new array, each line of which `scan(line, out)` fills. With no axis, there is one line."""
    if axis is None:
        out = np.empty(a.size, dtype_given(model, a.dtype))
        scan(flat(a), out)
        return out
    out, axis = np.empty(a.shape, dtype_given(model, a.dtype)), checked_axis(a, axis)
    each_line(scan, lines_of(a, axis), lines_of(out, axis))
    return out


def flat(a: Any) -> Any:
    """The items as a vector, in C order."""
    return a if a.ndim == 1 else a.ravel()


def require_writable(a: Any) -> None:
    """Raise as a store does if the array is read-only."""
    a[:0] = False


def checked_axis(a: Any, axis: Any) -> Any:
    """The axis, counted from the first. This declines what NumPy may refuse, or does better.

    NumPy works row by row, whereas each item of a line across a wide array is a miss of the cache.
    """
    if not -a.ndim <= axis < a.ndim or a.size == 0:
        raise NotImplementedError
    axis = int(axis) % a.ndim
    if _is_large(a) and abs(a.strides[axis]) > CACHE_LINE:
        raise NotImplementedError
    return axis


def _is_large(a: Any) -> Any:
    return a.size > CACHED_BYTES // a.itemsize


@when_compiling
def dtype_given(function: Any, dtype: Any) -> Any:
    """The dtype of what one of NumPy's functions gives for a vector of this dtype."""
    return np.asarray(function(np.ones(1, dtype))).dtype


@when_compiling
def _ones(ndim: int) -> tuple[int, ...]:
    return (1,) * ndim


def _reduce_lines(reduce: Any, lines: Any, out: Any) -> None:
    for i in range(len(lines)):
        if out.ndim == 1:
            out[i] = reduce(lines[i])
        else:
            _reduce_lines(reduce, lines[i], out[i])


def each_line(step: Any, lines: Any, out: Any) -> None:
    """Call `step(line, out)` for each line along the last axis of two arrays of one shape."""
    if out.ndim == 1:
        step(lines, out)
    else:
        for i in range(len(lines)):
            each_line(step, lines[i], out[i])
