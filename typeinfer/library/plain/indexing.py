"""Loads and stores whose index holds an array: of positions, or a mask.

As in NumPy, a store checks every position before it changes any item.
"""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import get_item, method, set_item
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.declaring import (
    AnyArray,
    Integer,
    Matrix,
    Number,
    Vector,
    arrays,
    implements,
    is_array,
    is_number,
    when_compiling,
)
from typeinfer.library.plain.intrinsics import may_overlap
from typeinfer.types import Slice

_MISFIT = "boolean index did not match indexed array"
_OUTSIDE = "an index is out of bounds"

_Positions = Annotated[Any, arrays("iu")]
_Line = Annotated[Any, arrays("iu", 1)]
_Mask = Annotated[Any, arrays("b")]
_Choice = Annotated[Any, arrays("biu", 1)]
_Slice = Annotated[Any, Accepts(lambda kind: type(kind) is Slice)]
_Basic = Annotated[Any, Accepts(lambda kind: type(kind) is Slice or is_number(kind, "iu"))]
_Value = Annotated[Any, Accepts(lambda kind: is_number(kind) or is_array(kind))]


@implements(get_item)
def take(a: AnyArray, index: _Positions) -> Any:
    """`a[index]`: the items or rows at some positions."""
    out = np.empty(index.shape + a.shape[1:], a.dtype)
    _gather(a, index, out)
    return out


def _gather(a: Any, index: Any, out: Any) -> None:
    for i in range(len(index)):
        if index.ndim > 1:
            _gather(a, index[i], out[i])
        elif a.ndim == 1:
            out[i] = a[np.intp(index[i])]
        else:
            copy_items(a[np.intp(index[i])], out[i])


def copy_items(source: Any, target: Any) -> None:
    """`target[...] = source`, for arrays of one shape that share no memory."""
    for i in range(len(source)):
        if source.ndim == 1:
            target[i] = source[i]
        else:
            copy_items(source[i], target[i])


@implements(np.take, method("take"))
def take_from_vector(a: Vector, indices: _Positions) -> Any:
    """`np.take(a, indices)`."""
    if indices.dtype == np.uint64:
        raise NotImplementedError
    return a[indices]


@implements(get_item)
def rows_where(a: AnyArray, mask: Annotated[Any, arrays("b", 1)]) -> Any:
    """`a[mask]`, where the mask picks rows. One with all the axes has an expansion."""
    return a[_positions(mask, len(a))]


def _positions(index: Any, length: int) -> Any:
    """The positions that a vector stands for, along an axis of this length."""
    if index.dtype.kind != "b":
        return index
    if len(index) != length and len(index) != 0:
        raise IndexError(_MISFIT)
    found, count = np.empty(len(index), np.intp), 0
    for i in range(len(index)):
        found[count] = i
        count += int(index[i])
    return found[:count]


@implements(get_item)
def take_rows(a: AnyArray, rows: _Choice, columns: _Basic) -> Any:
    """`a[rows, j]` and `a[rows, j:k]`."""
    return a[:, columns][rows]


@implements(get_item)
def take_from_row(a: AnyArray, row: Integer, columns: _Choice) -> Any:
    """`a[i, columns]`."""
    if a.ndim == 1:
        raise NotImplementedError
    return a[row][columns]


@implements(get_item)
def take_columns(a: Matrix, rows: _Slice, columns: _Choice) -> Any:
    """`a[i:j, columns]`, which NumPy too lays out by columns."""
    return a[rows].T[columns].T


@implements(get_item)
def take_pairs(a: Matrix, rows: _Line, columns: _Line) -> Any:
    """`a[rows, columns]`: one item for each pair."""
    if len(rows) != len(columns):
        raise NotImplementedError
    out = np.empty(len(rows), a.dtype)
    for i in range(len(rows)):
        out[i] = a[np.intp(rows[i]), np.intp(columns[i])]
    return out


@when_compiling
def _changes_kind(source: Any, target: Any) -> bool:
    return not np.can_cast(source, target, "same_kind") and (source, target.kind) != (int, "u")


def _storable(value: Any, a: Any) -> Any:
    """A number as an item of the array, or an array as it is. The rest is declined."""
    if isinstance(value, np.ndarray):
        if _changes_kind(value.dtype, a.dtype) or may_overlap(value, a):
            raise NotImplementedError
        a[:0] = False  # which raises if it is read-only
        return value if value.dtype == a.dtype else value.astype(a.dtype)
    if _changes_kind(type(value), a.dtype):
        raise NotImplementedError
    a[:0] = False
    return a.dtype.type(value)


def _check_positions(index: Any, length: int) -> None:
    is_outside = False
    for i in range(len(index)):
        position = np.intp(index[i])
        is_outside |= bool((position < -length) | (position >= length))
    if is_outside:
        raise IndexError(_OUTSIDE)


@implements(set_item)
def fill_where(a: AnyArray, value: Number, mask: _Mask) -> None:
    """`a[mask] = x`."""
    if mask.ndim > a.ndim or mask.shape != a.shape[: mask.ndim] or may_overlap(mask, a):
        raise NotImplementedError
    _fill_where(a, _storable(value, a), mask)


def _fill_where(a: Any, item: Any, mask: Any) -> None:
    for i in range(len(mask)):
        if mask.ndim > 1:
            _fill_where(a[i], item, mask[i])
        elif mask[i]:
            a[i] = item


@implements(set_item)
def put_where(a: AnyArray, value: Vector, mask: _Mask) -> None:
    """`a[mask] = values`, where the mask has all of the array's axes."""
    if mask.ndim != a.ndim or mask.shape != a.shape or may_overlap(mask, a):
        raise NotImplementedError
    if len(value) != mask.sum():
        raise NotImplementedError
    _put_where(a, _storable(value, a), mask, 0)


def _put_where(a: Any, items: Any, mask: Any, used: int) -> int:
    for i in range(len(mask)):
        if mask.ndim > 1:
            used = _put_where(a[i], items, mask[i], used)
        elif mask[i]:
            a[i] = items[used]
            used += 1
    return used


@implements(set_item)
def put(a: AnyArray, value: _Value, index: _Choice) -> None:
    """`a[index] = value`, with one number for all, or an item or row for each position."""
    if may_overlap(index, a) or (index.dtype.kind == "b" and len(index) != len(a)):
        raise NotImplementedError
    positions = _positions(index, len(a))
    if isinstance(value, np.ndarray) and (
        value.ndim != a.ndim or value.shape != positions.shape + a.shape[1:]
    ):
        raise NotImplementedError
    items = _storable(value, a)
    _check_positions(positions, len(a))
    for i in range(len(positions)):
        position = np.intp(positions[i])
        if not isinstance(items, np.ndarray):
            a[position] = items
        elif a.ndim == 1:
            a[position] = items[i]
        else:
            copy_items(items[i], a[position])


@implements(set_item)
def put_rows(a: Matrix, value: _Value, rows: _Choice, columns: _Basic) -> None:
    """`a[rows, j] = value` and `a[rows, j:k] = value`."""
    a[:0] = False
    put(a[:, columns], value, rows)


@implements(set_item)
def put_in_row(a: Matrix, value: _Value, row: Integer, columns: _Choice) -> None:
    """`a[i, columns] = value`."""
    a[:0] = False
    put(a[row], value, columns)


@implements(set_item)
def put_columns(a: Matrix, value: _Value, rows: _Slice, columns: _Choice) -> None:
    """`a[i:j, columns] = value`."""
    a[:0] = False
    put(a[rows].T, value.T if isinstance(value, np.ndarray) else value, columns)


@implements(set_item)
def put_pairs(a: Matrix, value: _Value, rows: _Line, columns: _Line) -> None:
    """`a[rows, columns] = value`."""
    if len(rows) != len(columns) or may_overlap(rows, a) or may_overlap(columns, a):
        raise NotImplementedError
    if isinstance(value, np.ndarray) and (value.ndim != 1 or len(value) != len(rows)):
        raise NotImplementedError
    items = _storable(value, a)
    _check_positions(rows, len(a))
    _check_positions(columns, a.shape[1])
    for i in range(len(rows)):
        item = items[i] if isinstance(items, np.ndarray) else items
        a[np.intp(rows[i]), np.intp(columns[i])] = item
