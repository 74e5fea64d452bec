"""Loads and stores whose index holds an array: of positions, or a mask.

As in NumPy, a store checks every position before it changes any item.
"""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import get_item, method, set_item
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import flat, require_writable
from typeinfer.library.plain.declaring import (
    AnyArray,
    Axis,
    Count,
    Integer,
    Matrix,
    Number,
    Vector,
    arrays,
    implements,
    is_array,
    is_count,
    is_number,
    values,
    when_compiling,
)
from typeinfer.library.plain.intrinsics import may_overlap
from typeinfer.types import Slice, Tuple, Type

_MISFIT = "boolean index did not match indexed array"
_OUTSIDE = "an index is out of bounds"

_Positions = Annotated[Any, arrays("iu")]
_Indices = Annotated[Any, Accepts(lambda kind: is_count(kind.item if is_array(kind) else kind))]
_Line = Annotated[Any, arrays("iu", 1)]
_Mask = Annotated[Any, arrays("b")]
_Choice = Annotated[Any, arrays("biu", 1)]
_Slice = Annotated[Any, Accepts(lambda kind: type(kind) is Slice)]
_Basic = Annotated[Any, Accepts(lambda kind: type(kind) is Slice or is_number(kind, "iu"))]
_Value = Annotated[Any, values()]


def _is_coordinates(kind: Type) -> bool:
    """Whether it is what `np.nonzero` gives for a vector or a matrix."""
    lines = kind.items if type(kind) is Tuple else ()
    return 0 < len(lines) <= 2 and all(is_array(each, "iu", 1) for each in lines)


_Coordinates = Annotated[Any, Accepts(_is_coordinates)]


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
def take_along(a: AnyArray, indices: _Indices, axis: Axis = None) -> Any:
    """`np.take`: of all the items, of rows, or of a matrix's columns, always as a copy."""
    if a.size == 0:  # NumPy may then leave the indices unchecked
        raise NotImplementedError
    if axis is None:
        return flat(a)[indices]
    if axis == 0 or axis == -a.ndim:
        return a[indices].copy() if np.ndim(indices) == 0 and a.ndim > 1 else a[indices]
    if a.ndim != 2 or (axis != 1 and axis != -1) or np.ndim(indices) > 1:
        raise NotImplementedError
    return a[:, indices].copy()


@implements(np.take_along_axis)
def take_from_vector(arr: Vector, indices: Annotated[Any, arrays("i", 1)], axis: Axis) -> Any:
    """Of a vector, the same."""
    return take_along(arr, indices, axis)


@implements(np.extract)
def extract(condition: _Mask, arr: AnyArray) -> Any:
    """The items that a mask of the same shape selects."""
    if condition.ndim != arr.ndim or condition.shape != arr.shape:
        raise NotImplementedError
    return arr[condition]


@implements(method("item"))
def item_at(a: AnyArray, position: Count, /) -> Any:
    """The item at a position in C order, as a Python number."""
    return a.flat[position].item()


@implements(method("item"))
def only_item(a: AnyArray, /) -> Any:
    """The same, of an array that has only one."""
    if a.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    return item_at(a, 0)


@implements(np.copyto)
def copyto(dst: AnyArray, src: AnyArray) -> None:
    """`dst[...] = src`, for arrays of one dtype."""
    if src.dtype != dst.dtype:
        raise NotImplementedError
    dst[...] = src


@implements(get_item)
def take_at(a: AnyArray, index: _Coordinates) -> Any:
    """`a[np.nonzero(mask)]`."""
    return a[index[0]] if len(index) == 1 else a[index[0], index[1]]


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
        require_writable(a)
        return value if value.dtype == a.dtype else value.astype(a.dtype)
    if _changes_kind(type(value), a.dtype):
        raise NotImplementedError
    require_writable(a)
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
    """`a[index] = value`, with one number or row for all, or an item or row for each position."""
    if may_overlap(index, a) or (index.dtype.kind == "b" and len(index) != len(a)):
        raise NotImplementedError
    positions = _positions(index, len(a))
    if isinstance(value, np.ndarray):
        shape = a.shape[1:] if value.ndim < a.ndim else positions.shape + a.shape[1:]
        if value.ndim != len(shape) or value.shape != shape:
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
            copy_items(items if items.ndim < a.ndim else items[i], a[position])


@implements(set_item)
def put_at(a: AnyArray, value: _Value, index: _Coordinates) -> None:
    """`a[np.nonzero(mask)] = value`."""
    if len(index) == 1:
        a[index[0]] = value
    else:
        a[index[0], index[1]] = value


@implements(set_item)
def put_rows(a: Matrix, value: _Value, rows: _Choice, columns: _Basic) -> None:
    """`a[rows, j] = value` and `a[rows, j:k] = value`."""
    require_writable(a)
    put(a[:, columns], value, rows)


@implements(set_item)
def put_in_row(a: Matrix, value: _Value, row: Integer, columns: _Choice) -> None:
    """`a[i, columns] = value`."""
    require_writable(a)
    put(a[row], value, columns)


@implements(set_item)
def put_columns(a: Matrix, value: _Value, rows: _Slice, columns: _Choice) -> None:
    """`a[i:j, columns] = value`."""
    if np.ndim(value) == 1:  # it goes along each row
        raise NotImplementedError
    require_writable(a)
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
