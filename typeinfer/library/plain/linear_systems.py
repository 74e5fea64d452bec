"""Small systems of equations, inverses, determinants and factors.

LAPACK gets a large matrix, and one so nearly singular that rounding may decide whether it is. So
`LinAlgError` comes just when NumPy raises it. Like NumPy, these work in double precision.
"""

from typing import Annotated, Any

import numpy as np

from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.declaring import (
    Matrix,
    VectorOrMatrix,
    arrays,
    common_dtype,
    implements,
    when_compiling,
)
from typeinfer.types import INT

LARGEST = 16
LEAST_PIVOT = 1e-5
"""As a share of the largest item in its column."""

_RealMatrix = Annotated[Any, arrays("biuf", 2)]


@when_compiling
def _result_dtype(*dtypes: Any) -> Any:
    return np.result_type(*(each if each.kind in "fc" else float for each in dtypes))


def _workspace(a: Any, more_columns: int, dtype: Any) -> Any:
    """A copy of a small square matrix, with columns of zeros to its right."""
    if a.shape[1] != len(a) or not 0 < len(a) <= LARGEST or more_columns > 4 * LARGEST:
        raise NotImplementedError
    work = np.zeros((len(a), len(a) + more_columns), common_dtype(dtype, np.float64))
    for i in range(len(a)):
        for j in range(len(a)):
            work[i, j] = a[i, j]
    return work


def _magnitude(x: Any) -> Any:
    return abs(x.real) + abs(x.imag) if x.dtype.kind == "c" else abs(np.float64(x))


def _eliminate(work: Any, a: Any) -> Any:
    """Make `work` triangular, with partial pivoting, and give the determinant of `a`."""
    determinant = work.dtype.type(1)
    for k in range(len(work)):
        best, scale = k, np.float64(1e-290)
        for i in range(len(work)):
            scale = max(scale, np.float64(_magnitude(a[i, k])))
            if i > k and _magnitude(work[i, k]) > _magnitude(work[best, k]):
                best = i
        pivot = work[best, k]
        determinant *= pivot if best == k else -pivot
        if not (
            _magnitude(pivot) > LEAST_PIVOT * scale and 1e-290 < _magnitude(determinant) < 1e290
        ):
            raise NotImplementedError
        for j in range(k, work.shape[1]):
            work[k, j], work[best, j] = work[best, j], work[k, j]
        for i in range(k + 1, len(work)):
            factor = work[i, k] / pivot
            for j in range(k + 1, work.shape[1]):
                work[i, j] -= factor * work[k, j]
    return determinant


def _solutions(work: Any, a: Any, dtype: Any) -> Any:
    """Solve for each column of `work` that is to the right of its copy of `a`."""
    _eliminate(work, a)
    size = len(work)
    out = np.empty((size, work.shape[1] - size), dtype)
    for i in range(size - 1, -1, -1):
        for j in range(size, work.shape[1]):
            rest = work[i, j]
            for k in range(i + 1, size):
                rest -= work[i, k] * work[k, j]
            work[i, j] = out[i, j - size] = x = rest / work[i, i]
            if not np.isfinite(x):
                raise NotImplementedError
    return out


@implements(np.linalg.solve)
def solve(a: Matrix, b: VectorOrMatrix) -> Any:
    """The `x` for which `a @ x` is `b`."""
    if len(b) != len(a):
        raise NotImplementedError
    columns, dtype = b[:, None] if b.ndim == 1 else b, _result_dtype(a.dtype, b.dtype)
    work = _workspace(a, columns.shape[1], dtype)
    for i in range(len(a)):
        for j in range(columns.shape[1]):
            work[i, len(a) + j] = columns[i, j]
    x = _solutions(work, a, dtype)
    return x.ravel() if b.ndim == 1 else x


@implements(np.linalg.inv)
def inv(a: Matrix) -> Any:
    """The inverse."""
    work = _workspace(a, len(a), a.dtype)
    for i in range(len(a)):
        work[i, len(a) + i] = 1
    return _solutions(work, a, _result_dtype(a.dtype))


@implements(np.linalg.det)
def det(a: Matrix) -> Any:
    """The determinant: the product of the pivots."""
    return _result_dtype(a.dtype).type(_eliminate(_workspace(a, 0, a.dtype), a))


@implements(np.linalg.cholesky)
def cholesky(a: _RealMatrix, /) -> Any:
    """The lower triangle whose product with its transpose is `a`."""
    lower = _workspace(a, 0, a.dtype)
    for i in range(len(a)):
        for j in range(i + 1):
            rest = lower[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j], lower[j, i] = rest / lower[j, j], 0.0
            elif LEAST_PIVOT * _magnitude(a[i, i]) < rest:
                lower[i, i] = np.sqrt(rest)
            else:
                raise NotImplementedError
    return np.asarray(lower, _result_dtype(a.dtype))


@implements(np.linalg.matrix_power)
def matrix_power(
    a: Annotated[Any, arrays("fc", 2)], n: Annotated[int, Accepts(lambda kind: kind is INT)]
) -> Any:
    """The product of `n` copies, by repeated squaring."""
    if a.shape[1] != len(a) or n < 1:
        raise NotImplementedError
    while n & 1 == 0:
        a, n = a @ a, n >> 1
    product = a
    while n := n >> 1:
        a = a @ a
        if n & 1:
            product = product @ a
    return product


@implements(np.linalg.matrix_power)
def known_power(a: Matrix, n: Annotated[int, Accepts(lambda kind: kind is INT, known=True)]) -> Any:
    """The same for integers, whose power is of floats unless it is known not to be negative."""
    return matrix_power(a, n)
