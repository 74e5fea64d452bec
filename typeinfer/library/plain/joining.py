"""Arrays made of other arrays: joined, repeated, rotated, or with an item more or less."""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import flat
from typeinfer.library.plain.declaring import (
    AnyArray,
    ArrayLike,
    Axis,
    Count,
    Integer,
    Real,
    Vector,
    arrays,
    common_dtype,
    implements,
    is_array,
    is_array_like,
    is_count,
    is_number,
    when_compiling,
)
from typeinfer.library.plain.indexing import copy_items
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import INT, Slice, Tuple, Type

MOST_PARTS = 16


def _is_piece(kind: Type) -> bool:
    return is_array_like(kind) or is_number(kind)


def _several(test: Any) -> Accepts:
    return Accepts(
        lambda kind: is_sequence(kind) and 0 < len(kind.items) <= MOST_PARTS and test(kind.items)
    )


def _are_alike(kinds: Any) -> bool:
    return all(map(is_array, kinds)) and len({kind.family for kind in kinds}) == 1


_Parts = Annotated[Any, _several(lambda kinds: all(map(is_array_like, kinds)))]
_Pieces = Annotated[Any, _several(lambda kinds: all(map(_is_piece, kinds)))]
_Piece = Annotated[Any, Accepts(_is_piece)]
_Repetitions = Annotated[Any, Accepts(lambda kind: is_count(kind) or kind == Tuple((INT, INT)))]
_Places = Annotated[Any, Accepts(lambda kind: type(kind) is Slice or is_array(kind, "i", 1))]


# An axis is passed as the slices that come before it, so that its type tells each helper which.


@when_compiling
def slices_before(axis: int, ndim: int) -> Any:
    """An index that keeps all of each axis before this one. An error here declines the call."""
    return (slice(None),) * range(ndim)[axis]


def _each(change: Any, parts: Any, before: Any = ()) -> Any:
    first = (change(parts[0], before),)
    return first if len(parts) == 1 else first + _each(change, parts[1:], before)


def _joined(parts: Any, before: Any) -> Any:
    shape, axis = parts[0].shape, len(before)
    total = sum(_each(_length, parts, before))
    out = np.empty((*shape[:axis], total, *shape[axis + 1 :]), common_dtype(*_each(_dtype, parts)))
    _place(parts, out, before)
    return out


def _length(part: Any, before: Any) -> Any:
    return part.shape[len(before)] if len(before) < part.ndim else 0


def _dtype(part: Any, before: Any) -> Any:
    return part.dtype


def _place(parts: Any, out: Any, before: Any) -> None:
    part = parts[0]
    if part.ndim != out.ndim:
        raise NotImplementedError
    length = part.shape[len(before)]
    target = out[(*before, slice(length))]
    if part.ndim > 1 and part.shape != target.shape:
        raise ValueError("the arrays' shapes must match, except along the axis that joins them")
    copy_items(part, target)
    if len(parts) > 1:
        _place(parts[1:], out[(*before, slice(length, None))], before)


def _with_an_axis(part: Any, before: Any) -> Any:
    return np.asarray(part) if isinstance(part, (np.ndarray, tuple, list)) else np.array((part,))


def _as_vector(part: Any, before: Any) -> Any:
    return flat(_with_an_axis(part, before))


def _as_rows(part: Any, before: Any) -> Any:
    return np.atleast_2d(_with_an_axis(part, before))


def _as_columns(part: Any, before: Any) -> Any:
    array = _with_an_axis(part, before)
    return array[:, None] if array.ndim == 1 else array


def _with_new_axis(part: Any, before: Any) -> Any:
    return np.asarray(part)[(*before, None)]


@implements(np.concatenate)
def concatenate(arrays: _Parts, /, axis: Axis = 0) -> Any:
    """The parts, one after another along an axis."""
    if axis is None:
        return _joined(_each(_as_vector, tuple(arrays)), ())
    parts = _each(_with_an_axis, tuple(arrays))
    return _joined(parts, slices_before(axis, parts[0].ndim))


@implements(np.stack)
def stack(arrays: _Parts, axis: Axis = 0) -> Any:
    """The parts, side by side along a new axis."""
    before = slices_before(axis, np.asarray(arrays[0]).ndim + 1)
    return _joined(_each(_with_new_axis, tuple(arrays), before), before)


@implements(np.array, np.asarray)
def array_of_rows(rows: Annotated[Any, _several(_are_alike)], /) -> Any:
    """`np.array((a, b))`."""
    return np.stack(rows)


@implements(np.hstack)
def hstack(tup: _Pieces) -> Any:
    """Vectors end to end, and other arrays along their second axis."""
    parts = _each(_with_an_axis, tuple(tup))
    return _joined(parts, () if parts[0].ndim == 1 else (slice(None),))


@implements(np.vstack)
def vstack(tup: _Pieces) -> Any:
    """The rows of all the parts. A vector is one row."""
    return _joined(_each(_as_rows, tuple(tup)), ())


@implements(np.column_stack)
def column_stack(tup: _Pieces) -> Any:
    """The columns of all the parts. A vector is one column."""
    return _joined(_each(_as_columns, tuple(tup)), (slice(None),))


@implements(np.append)
def append(arr: _Piece, values: _Piece, axis: Axis = None) -> Any:
    """The array, and then the values."""
    if axis is None:
        return _joined((_as_vector(arr, ()), _as_vector(values, ())), ())
    return np.concatenate((arr, values), axis)


@implements(np.roll)
def roll(a: AnyArray, shift: Count, axis: Axis = None) -> Any:
    """The items, moved on by `shift` places, with the last coming round to the front."""
    if axis is None:
        out = _rotated(flat(a), int(shift), ())
        return out if a.ndim == 1 else out.reshape(a.shape)
    return _rotated(a, int(shift), slices_before(axis, a.ndim))


def _rotated(a: Any, shift: int, before: Any) -> Any:
    out, length = np.empty_like(a), a.shape[len(before)]
    moved = shift % max(length, 1)
    if a.ndim == 1:
        for i in range(moved):
            out[i] = a[length - moved + i]
        for i in range(moved, length):
            out[i] = a[i - moved]
    else:
        cut = length - moved
        _place((a[(*before, slice(cut, None))], a[(*before, slice(cut))]), out, before)
    return out


@implements(np.repeat, method("repeat"))
def repeat(a: _Piece, repeats: Count) -> Any:
    """Each item, so many times over."""
    items = _as_vector(a, ())
    return _spread(items[:, None], len(items), int(repeats)).ravel()


def _spread(source: Any, rows: int, columns: int) -> Any:
    if rows < 0 or columns < 0:
        raise NotImplementedError
    out = np.empty((rows, columns), source.dtype)
    out[:] = source
    return out


@implements(np.repeat, method("repeat"))
def repeat_each(a: Vector, repeats: Annotated[Any, arrays("i", 1)]) -> Any:
    """Each item, as many times as its own count says."""
    if len(repeats) != len(a):
        raise NotImplementedError
    total = 0
    for count in repeats:
        if not 0 <= count < 2**31:
            raise NotImplementedError
        total += int(count)
    out, end = np.empty(total, a.dtype), 0
    for i in range(len(a)):
        for _ in range(repeats[i]):
            out[end] = a[i]
            end += 1
    return out


@implements(np.tile)
def tile(A: Vector, reps: _Repetitions) -> Any:
    """The whole vector so many times over, or so many rows of that."""
    if not isinstance(reps, tuple):
        return _spread(A, int(reps), len(A)).ravel()
    row = _spread(A, reps[1], len(A)).ravel()
    return _spread(row, reps[0], len(row))


@implements(np.delete)
def delete(arr: AnyArray, obj: Integer, axis: Axis = None) -> Any:
    """The array without one item, or one row or column."""
    a = flat(arr) if axis is None else arr
    before = () if axis is None else slices_before(axis, a.ndim)
    at, length = int(obj), a.shape[len(before)]
    if not -length <= at < length:
        raise IndexError("the index to delete is out of bounds")
    at += length if at < 0 else 0
    return _joined((a[(*before, slice(at))], a[(*before, slice(at + 1, None))]), before)


@implements(np.delete)
def delete_several(arr: Vector, obj: _Places) -> Any:
    """The vector without the items of a slice, or those at some positions."""
    is_kept = np.ones(len(arr), np.bool_)
    is_kept[obj] = False
    return arr[is_kept]


@implements(np.insert)
def insert(arr: Vector, obj: Integer, values: Real) -> Any:
    """The vector with one more item, before this position."""
    if arr.dtype.kind != "f" and common_dtype(arr.dtype, type(values)) != arr.dtype:
        raise NotImplementedError
    item = np.array((arr.dtype.type(values),))
    if not -len(arr) <= int(obj) <= len(arr):
        raise IndexError("the index to insert at is out of bounds")
    return _joined((arr[:obj], item, arr[obj:]), ())


@implements(np.kron)
def kron(a: ArrayLike, b: ArrayLike) -> Any:
    """A block for each item of `a`: its product with `b`."""
    x, y = np.asarray(a), np.asarray(b)
    if x.ndim == y.ndim == 1:
        return (x[:, None] * y).ravel()
    if not x.ndim == y.ndim == 2:
        raise NotImplementedError
    (rows, columns), (height, width) = x.shape, y.shape
    out = np.empty((rows * height, columns * width), common_dtype(x.dtype, y.dtype))
    for i in range(rows):
        for k in range(height):
            for j in range(columns):
                for n in range(width):
                    out[i * height + k, j * width + n] = x[i, j] * y[k, n]
    return out
