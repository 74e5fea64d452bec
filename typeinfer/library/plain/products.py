"""Products of vectors and matrices, and norms. All but small products go to BLAS."""

import operator
from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from hoopl._handling import WrongPresumption
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.implementations import Accepts, library_call
from typeinfer.library.plain.axes import along, with_axis_kept
from typeinfer.library.plain.declaring import (
    AnyArray,
    AnyAxis,
    Flag,
    Integer,
    Matrix,
    Vector,
    VectorOrMatrix,
    arrays,
    implements,
    is_number,
    is_vector_like,
    library,
    or_none,
    or_object,
    when_compiling,
)
from typeinfer.library.plain.intrinsics import add_in_any_order, multiply_with_blas
from typeinfer.library.plain.reductions import as_floats, squared_magnitudes, zero_of_sum
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import FLOAT, INT

LONGEST_DOT = 200
MOST_MULTIPLICATIONS = 100
"""Up to these sizes, a loop is done before BLAS has begun."""

_MISALIGNED = "the shapes of a product's operands are not aligned"
_CROSSES_PLANE_VECTORS = np.lib.NumpyVersion(np.__version__) < "2.5.0"
_PRODUCTS = np.dot, method("dot"), np.matmul, operator.matmul

_Coordinates = Annotated[Any, Accepts(lambda kind: is_vector_like(kind, "iufc"))]
_Order = Annotated[Any, Accepts(or_none(lambda kind: is_number(kind, "if")), known=True)]
_AnyOrder = Annotated[Any, Accepts(lambda kind: kind in (INT, FLOAT))]


@when_compiling
def zero_of(*dtypes: Any) -> Any:
    """The zero that a sum of products of such items starts from."""
    return np.result_type(*dtypes).type(0)


def as_type(a: Any, dtype: Any) -> Any:
    """The array itself if it has the dtype, and otherwise a copy that does."""
    return a if a.dtype == dtype else a.astype(dtype)


@implements(*_PRODUCTS, np.inner)
def vector_by_vector(a: Vector, b: Vector, /) -> Any:
    """The sum of the products of the items."""
    if len(a) != len(b):
        raise ValueError(_MISALIGNED)
    total = zero_of(a.dtype, b.dtype)
    if len(a) > LONGEST_DOT and a.dtype == b.dtype:
        out = np.empty(1, a.dtype)
        if multiply_with_blas(a, b, out):
            return out[0]
    for i in range(len(a)):
        total = add_in_any_order(total, a[i] * b[i])
    return total


@implements(np.vdot)
def vdot(a: Vector, b: Vector, /) -> Any:
    """The same, with the first vector conjugated."""
    return np.dot(np.conjugate(a), b) if a.dtype.kind == "c" else np.dot(a, b)


@implements(*_PRODUCTS)
def matrix_by_vector(a: Matrix, b: Vector, /) -> Any:
    """The product of each row with the vector."""
    if a.shape[1] != len(b):
        raise ValueError(_MISALIGNED)
    zero = zero_of(a.dtype, b.dtype)
    out = np.empty(len(a), zero.dtype)
    if a.size <= MOST_MULTIPLICATIONS or not _by_blas(a, b, out):
        for i in range(len(a)):
            total = zero
            for k in range(len(b)):
                total += a[i, k] * b[k]
            out[i] = total
    return out


@implements(*_PRODUCTS)
def vector_by_matrix(a: Vector, b: Matrix, /) -> Any:
    """The product of the vector with each column."""
    return b.T @ a


@implements(*_PRODUCTS)
def matrix_by_matrix(a: Matrix, b: Matrix, /) -> Any:
    """The product of each row with each column."""
    if a.shape[1] != len(b):
        raise ValueError(_MISALIGNED)
    zero = zero_of(a.dtype, b.dtype)
    out = np.empty((len(a), b.shape[1]), zero.dtype)
    if float(out.size) * len(b) <= MOST_MULTIPLICATIONS or not _by_blas(a, b, out):
        for i in range(len(a)):
            for j in range(b.shape[1]):
                total = zero
                for k in range(len(b)):
                    total += a[i, k] * b[k, j]
                out[i, j] = total
    return out


@implements(np.dot)
def dot_into(a: VectorOrMatrix, b: VectorOrMatrix, out: VectorOrMatrix) -> Any:
    """The product, stored in a packed array of its own shape and dtype."""
    product = a @ b
    if product.dtype != out.dtype or product.ndim != out.ndim or product.shape != out.shape:
        raise NotImplementedError
    if out.strides != product.strides:
        raise NotImplementedError
    out[...] = product
    return out


def _by_blas(a: Any, b: Any, out: Any) -> bool:
    if out.dtype.kind != "f" and out.dtype.kind != "c":
        return False
    return multiply_with_blas(as_type(a, out.dtype), as_type(b, out.dtype), out)


@implements(np.outer, np.linalg.outer)
def outer(a: Vector, b: Vector, /) -> Any:
    """The product of each item of one vector with each of the other."""
    out = np.empty((len(a), len(b)), zero_of(a.dtype, b.dtype).dtype)
    for i in range(len(a)):
        item = a[i]
        for j in range(len(b)):
            out[i, j] = item * b[j]
    return out


def spatial_cross(a: Any, b: Any) -> Any:
    """`np.cross`, where it has been taken to give a vector."""
    if (product := np.cross(a, b)).ndim == 0:
        raise WrongPresumption("the cross product of two 2-vectors is no vector")
    return product


@library.resolves(np.cross)
def resolve_spatial_cross(request: Request) -> Operation | None:
    """The product that is sure to be a vector, or is presumed to be."""
    if len(request.types) != 2 or not all(map(is_vector_like, request.types)):
        return None
    is_sure = any(is_sequence(kind) and len(kind.items) == 3 for kind in request.types)
    if is_sure or not _CROSSES_PLANE_VECTORS or request.context.callees.may_presume_shapes():
        body: Any = cross
        spatial = Request(request.context, spatial_cross, request.facts)
        return library_call(body, [0, 1], spatial, True, library._inlined)
    return None


@implements(np.cross)
def any_cross(a: _Coordinates, b: _Coordinates) -> Any:
    """That of two plane vectors has no axes, and is left to NumPy."""
    if len(a) == 2 and len(b) == 2:
        raise NotImplementedError
    return or_object(cross(a, b))


def cross(a: _Coordinates, b: _Coordinates) -> Any:
    """The cross product. One of the vectors may be in the plane, where NumPy still allows that."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):  # which can then be streamed
        return _cross(a, b)
    return _cross(np.asarray(a), np.asarray(b))


def _cross(a: Any, b: Any) -> Any:
    if len(a) == 3 and len(b) == 3:
        x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    elif _CROSSES_PLANE_VECTORS and len(a) == 2 and len(b) == 3:
        x, y, z = a[1] * b[2], -(a[0] * b[2]), a[0] * b[1] - a[1] * b[0]
    elif _CROSSES_PLANE_VECTORS and len(a) == 3 and len(b) == 2:
        x, y, z = -(a[2] * b[1]), a[2] * b[0], a[0] * b[1] - a[1] * b[0]
    elif _CROSSES_PLANE_VECTORS and len(a) == 2 and len(b) == 2:
        raise WrongPresumption("the cross product of two 2-vectors is no vector")
    else:
        raise ValueError("incompatible dimensions for cross product")
    return np.array((x, y, z))


@implements(np.cross)
def cross_of_rows(a: VectorOrMatrix, b: VectorOrMatrix) -> Any:
    """The product of each row of 3 items with a vector, or with its row in another matrix."""
    if a.ndim + b.ndim == 2 or a.dtype.kind == "b" or b.dtype.kind == "b":
        raise NotImplementedError
    shape = a.shape if a.ndim == 2 else b.shape
    if shape[1] != 3 or a.shape != shape[-a.ndim :] or b.shape != shape[-b.ndim :]:
        raise NotImplementedError
    out = np.empty(shape, zero_of(a.dtype, b.dtype).dtype)
    for i in range(len(out)):
        out[i] = cross(a[i] if a.ndim == 2 else a, b[i] if b.ndim == 2 else b)
    return or_object(out)


@implements(np.linalg.cross)
def strict_cross(a: _Coordinates, b: _Coordinates, /) -> Any:
    """The cross product of two 3-vectors."""
    if len(a) != 3 or len(b) != 3:
        raise ValueError("a cross product needs 3-vectors")
    return cross(a, b)


@implements(np.trace, method("trace"))
def trace(a: Matrix, offset: Integer = 0) -> Any:
    """The sum of a diagonal."""
    if not -(2**31) < offset < 2**31:
        raise OverflowError("the offset of a diagonal must fit 32 bits")
    row, column = max(-int(offset), 0), max(int(offset), 0)
    total = zero_of_sum(a.dtype)
    for i in range(min(len(a) - row, a.shape[1] - column)):
        total += a[row + i, column + i]
    return total


@implements(np.linalg.norm)
def euclidean_norm(x: AnyArray) -> Any:
    """The root of the sum of the squares of all the items."""
    if x.dtype.kind == "f":
        return np.sqrt((x * x).sum())
    return np.sqrt(squared_magnitudes(as_floats(x)).sum())


@implements(np.linalg.norm)
def norm(
    x: VectorOrMatrix, ord: _Order = None, axis: AnyAxis = None, keepdims: Flag = False
) -> Any:
    """The norms of vectors, and the Frobenius norm."""
    if _norm_of_order(ord) is None or (axis is None and ord is not None and x.ndim > 1):
        raise NotImplementedError
    result = along(_norm_of_order(ord), np.linalg.norm, x, axis)
    return with_axis_kept(result, x, axis) if keepdims else result


@implements(np.linalg.norm)
def p_norm(x: Annotated[Any, arrays("f", 1)], ord: _AnyOrder) -> Any:
    """The root of a sum of powers, for any order from 1 on."""
    if not 1 <= ord < np.inf:
        raise NotImplementedError
    return (np.abs(x) ** ord).sum() ** x.dtype.type(1 / ord)


@when_compiling
def _norm_of_order(order: float | None) -> Any:
    return _NORMS.get(order)


def _sum_of_magnitudes(x: Any) -> Any:
    return np.abs(as_floats(x)).sum()


def _greatest_magnitude(x: Any) -> Any:
    if x.size == 0:
        raise NotImplementedError  # NumPy's versions differ
    return np.abs(as_floats(x)).max()


def _least_magnitude(x: Any) -> Any:
    return np.abs(as_floats(x)).min()


_NORMS: dict[float | None, Any] = {
    None: euclidean_norm,
    2: euclidean_norm,
    1: _sum_of_magnitudes,
    np.inf: _greatest_magnitude,
    -np.inf: _least_magnitude,
}
