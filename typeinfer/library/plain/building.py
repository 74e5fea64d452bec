"""Arrays made by a rule: even steps, diagonals and triangles."""

import math
from typing import Annotated, Any

import numpy as np

from typeinfer.library.implementations import Accepts
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.plain.declaring import (
    Double,
    Flag,
    Int,
    Matrix,
    Real,
    Vector,
    implements,
    is_double,
    or_none,
    when_compiling,
)
from typeinfer.types import INT, INT32, INT64

_IntOrNone = Annotated[Any, Accepts(or_none(lambda kind: kind in (INT, INT64)))]
_Bound = Annotated[Any, Accepts(lambda kind: is_double(kind) or kind is INT32)]
_Dtype = Annotated[Any, Accepts(or_none(named_dtype))]
_RealDtype = Annotated[Any, Accepts(or_none(lambda kind: _names_real_dtype(named_dtype(kind))))]


def _names_real_dtype(named: Any) -> bool:
    return bool(named) and not named.swapped and named.item.kind in "iuf"


@when_compiling
def _dtype_of_range(dtype: Any, *classes: Any) -> Any:
    return np.arange(*(each(1) for each in classes), dtype=dtype).dtype


@when_compiling
def _largest(dtype: Any) -> int:
    return min(int(np.iinfo(dtype).max), INT.max)


@implements(np.arange)
def count_up(stop: _Bound, /, *, dtype: _RealDtype = None) -> Any:
    """`np.arange(stop)`."""
    return arange(0, stop, 1, _dtype_of_range(dtype, type(stop)))


@implements(np.arange)
def arange(start: _Bound, stop: _Bound, step: _Bound = 1, dtype: _RealDtype = None) -> Any:
    """As in NumPy, the difference of the first two items, as stored, gives the rest."""
    if step == 0 or abs(float(stop) - start) > 2.0**62:
        raise NotImplementedError
    kind = _dtype_of_range(dtype, type(start), type(stop), type(step))
    if kind.kind != "f" and kind != np.int64 and not 0 <= start <= stop <= _largest(kind):
        raise NotImplementedError
    out = np.empty(_count(stop - start, step), kind)
    if len(out) > 0:
        out[0] = start
    if len(out) > 1:
        out[1] = start + step
        first, difference = out[0], out[1] - out[0]
        for i in range(2, len(out)):
            out[i] = first + kind.type(i) * difference
    return out


def _count(distance: Any, step: Any) -> int:
    if not isinstance(distance, float) and not isinstance(step, float) and step == 1:
        return max(int(distance), 0)
    steps = distance / step
    if not abs(steps) < 2.0**60 or (steps == 0 and distance != 0):
        raise NotImplementedError
    return max(math.ceil(steps), 0)


@implements(np.linspace)
def linspace(start: Double, stop: Double, num: Int = 50, endpoint: Flag = True) -> Any:
    """Evenly spaced numbers."""
    if num < 0:
        raise ValueError("the number of samples must not be negative")
    out, first, intervals = np.empty(num), np.float64(start), max(num - 1 if endpoint else num, 1)
    distance = np.float64(stop) - first
    step = distance / intervals
    for i in range(num):
        out[i] = (i / intervals * distance if step == 0 else i * step) + first
    if endpoint and num > 1:
        out[-1] = stop
    return out


@implements(np.eye)
def eye(N: Int, M: _IntOrNone = None, k: Int = 0, dtype: _Dtype = float) -> Any:
    """Ones on a diagonal, and zeros elsewhere."""
    columns = N if M is None else M
    out = np.zeros((N, columns), dtype)
    if -N < k < columns:
        for i in range(max(-int(k), 0), min(int(N), int(columns - k))):
            out[i, i + k] = True
    return out


@implements(np.identity)
def identity(n: Int, dtype: _Dtype = None) -> Any:
    """The square matrix with ones on its diagonal."""
    return eye(n, None, 0, dtype)


@implements(np.diag)
def diagonal_matrix(v: Vector, k: Int = 0) -> Any:
    """The square matrix that has the vector on a diagonal."""
    row, column = max(-int(k), 0), max(int(k), 0)
    out = np.zeros((len(v) + row + column,) * 2, v.dtype)
    for i in range(len(v)):
        out[row + i, column + i] = v[i]
    return out


@implements(np.diag)
def diagonal_of(v: Matrix, k: Int = 0) -> Any:
    """A read-only view of a diagonal."""
    return v.diagonal(int(k))


@implements(np.fill_diagonal)
def fill_diagonal(a: Matrix, val: Real) -> None:
    """Store one number all along the diagonal."""
    if a.dtype.kind != "f" and not isinstance(val, int):
        raise NotImplementedError
    a[:0] = val  # which raises if it is read-only, or the number does not fit
    for i in range(min(a.shape)):
        a[i, i] = val


@implements(np.tril)
def tril(m: Matrix, k: Int = 0) -> Any:
    """A copy with zeros above a diagonal."""
    return _triangle(m, k, True)


@implements(np.triu)
def triu(m: Matrix, k: Int = 0) -> Any:
    """A copy with zeros below a diagonal."""
    return _triangle(m, k, False)


@implements(np.tril_indices)
def tril_indices(n: Int, k: Int = 0) -> Any:
    """The rows and columns of the items that `tril` keeps."""
    return _triangle_indices(n, k, True)


@implements(np.triu_indices)
def triu_indices(n: Int, k: Int = 0) -> Any:
    """The rows and columns of the items that `triu` keeps."""
    return _triangle_indices(n, k, False)


def _triangle_indices(n: int, k: int, is_lower: bool) -> Any:
    if n < 0:
        raise NotImplementedError
    rows, columns = np.nonzero(_triangle(np.ones((n, n), np.bool_), k, is_lower))
    return rows.copy(), columns.copy()


def _triangle(m: Any, k: int, is_lower: bool) -> Any:
    out, zero = np.empty(m.shape, m.dtype), m.dtype.type(0)
    for i in range(len(m)):
        for j in range(m.shape[1]):
            out[i, j] = m[i, j] if (j - i <= k if is_lower else j - i >= k) else zero
    return out
