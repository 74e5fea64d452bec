"""Differences, integrals, interpolation, polynomials, convolution, rounding and closeness."""

from typing import Annotated, Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.axes import flat
from typeinfer.library.plain.declaring import (
    Absent,
    AnyArray,
    ArrayLike,
    Axis,
    Double,
    Flag,
    Text,
    arrays,
    common_dtype,
    implements,
    is_array,
    is_double,
    is_vector_like,
    or_none,
    or_object,
    values,
    when_compiling,
)
from typeinfer.library.plain.intrinsics import add_in_any_order
from typeinfer.library.plain.joining import slices_before
from typeinfer.types import FLOAT64, INT, Type

MOST_MULTIPLICATIONS = 5000
"""Beyond this, NumPy's convolution makes up for the call."""


def _is_series(kind: Type) -> bool:
    return is_array(kind, "iuf", 1)


def _holds_doubles(kind: Any, ndim: int = 1) -> bool:
    return is_array(kind, "f", ndim) and kind.item is FLOAT64


_Reals = Annotated[Any, values("iuf")]
_Floats = Annotated[Any, values("f")]
_Series = Annotated[Any, Accepts(_is_series)]
_Table = Annotated[Any, Accepts(lambda kind: is_vector_like(kind, "iuf"))]
_Limit = Annotated[Any, Accepts(or_none(is_double))]
_Count = Annotated[int, Accepts(lambda kind: kind is INT, known=None)]
_Doubles = Annotated[Any, Accepts(_holds_doubles)]
_DoubleMatrix = Annotated[Any, Accepts(lambda kind: _holds_doubles(kind, 2))]


@implements(np.diff)
def diff(a: AnyArray, n: Axis = 1, axis: Axis = -1) -> Any:
    """Each item less the one before it, once or twice over."""
    if n != 1 and n != 2:
        raise NotImplementedError
    before = slices_before(axis, a.ndim)
    return _differences(a if n == 1 else _differences(a, before), before)


def _differences(a: Any, before: Any) -> Any:
    later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
    return later != earlier if a.dtype.kind == "b" else later - earlier


@implements(np.ediff1d)
def ediff1d(ary: Annotated[Any, arrays("iufc")]) -> Any:
    """The differences of the items, in C order."""
    return _differences(flat(ary), ())


@implements(np.trapezoid)
def trapezoid(
    y: _Series, x: Annotated[Any, Accepts(or_none(_is_series))] = None, dx: Double = 1.0
) -> Any:
    """The area under the straight lines that join the points."""
    return ((dx if x is None else x[1:] - x[:-1]) * (y[1:] + y[:-1]) / 2.0).sum()


@implements(np.average)
def average(a: AnyArray, axis: Axis = None) -> Any:
    """With no weights, the mean."""
    if a.size == 0:
        raise NotImplementedError
    return a.mean(axis)


@implements(np.average)
def weighted_average(a: _Series, axis: Absent = None, weights: _Table = None) -> Any:
    """The sum of the weighted items, over that of the weights."""
    shares = np.asarray(weights)
    if shares.shape != a.shape:
        raise NotImplementedError
    dtype = common_dtype(a.dtype if a.dtype.kind == "f" else np.float64, shares.dtype)
    if (total := shares.astype(dtype).sum()) == 0:
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return (a.astype(dtype) * shares).sum() / total


@implements(np.cov)
def covariance(m: _Doubles, y: _Doubles) -> Any:
    """The covariance matrix of two series."""
    if len(m) != len(y) or len(m) < 2:
        raise NotImplementedError
    first, second = m.mean(), y.mean()
    xx = xy = yy = np.float64(0)
    for i in range(len(m)):
        u, v = m[i] - first, y[i] - second
        xx, yy = add_in_any_order(xx, u * u), add_in_any_order(yy, v * v)
        xy = add_in_any_order(xy, u * v)
    return np.array(((xx, xy), (xy, yy))) * (1 / (len(m) - 1))


@implements(np.corrcoef)
def correlation(x: _Doubles, y: _Doubles) -> Any:
    """The correlation matrix of two series."""
    return _normalised(covariance(x, y))


@implements(np.cov)
def covariance_of_rows(m: _DoubleMatrix) -> Any:
    """That of each pair of rows. Of one row, NumPy gives a number."""
    return or_object(_covariances(m))


@implements(np.corrcoef)
def correlation_of_rows(x: _DoubleMatrix) -> Any:
    """That of each pair of rows."""
    return or_object(_normalised(_covariances(x)))


def _covariances(m: Any) -> Any:
    if min(m.shape) < 2:
        raise NotImplementedError
    deviations = m - m.mean(1, keepdims=True)
    return deviations @ deviations.T * (1 / (m.shape[1] - 1))


def _normalised(c: Any) -> Any:
    deviations = np.sqrt(c.diagonal())
    return np.minimum(np.maximum(c / deviations[:, None] / deviations, -1), 1)


@implements(np.interp)
def interp(x: _Reals, xp: _Table, fp: _Table, left: _Limit = None, right: _Limit = None) -> Any:
    """The height at each `x` of the straight lines through some points, which are in order."""
    xs, ys = np.asarray(xp), np.asarray(fp)
    if len(xs) != len(ys) or len(xs) < 2:
        raise NotImplementedError
    ends = (
        np.float64(ys[0] if left is None else left),
        np.float64(ys[-1] if right is None else right),
    )
    if not isinstance(x, np.ndarray):
        return _height(np.float64(x), xs, ys, ends, 0)[0]
    places, out, guess = flat(x), np.empty(x.size), 0
    for i in range(len(places)):
        out[i], guess = _height(np.float64(places[i]), xs, ys, ends, guess)
    return out.reshape(x.shape)


def _height(x: Any, xs: Any, ys: Any, ends: Any, at: int) -> Any:
    """One interpolated value, and its interval. Successive ones are often in the same."""
    if x > xs[-1]:
        return ends[1], at
    if not x >= xs[0]:
        return ends[0] if x == x else x, at
    if x == xs[-1]:
        return np.float64(ys[-1]), at
    if not xs[at] <= x < xs[at + 1]:
        at, span = 0, len(xs) - 1
        while span > 1:
            half = span >> 1
            at += half if xs[at + half] <= x else 0
            span -= half
    x0, x1, y0, y1 = np.float64(xs[at]), np.float64(xs[at + 1]), ys[at], ys[at + 1]
    slope = (np.float64(y1) - y0) / (x1 - x0)
    y = np.float64(y0) if x == x0 else slope * (x - x0) + y0
    if y != y and x != x0:  # an infinity is among them, so NumPy tries from the other end
        y = slope * (x - x1) + y1
        y = np.float64(y0) if y != y and y0 == y1 else y
    return y, at


@implements(np.polyval)
def polyval(p: Annotated[Any, Accepts(is_vector_like)], x: Annotated[Any, values("iufc")]) -> Any:
    """A polynomial by Horner's rule. The coefficient of the highest power comes first."""
    coefficients = np.asarray(p)
    if not isinstance(x, np.ndarray):
        return _horner(coefficients, common_dtype(coefficients.dtype, type(x)).type(x))
    places, out = flat(x), np.empty(x.size, common_dtype(coefficients.dtype, x.dtype))
    for i in range(len(places)):
        out[i] = _horner(coefficients, out.dtype.type(places[i]))
    return out.reshape(x.shape)


def _horner(coefficients: Any, x: Any) -> Any:
    y = x.dtype.type(0)
    for coefficient in coefficients:
        y = y * x + coefficient
    return y


@implements(np.convolve)
def convolve(a: _Table, v: _Table, mode: Text = "full") -> Any:
    """The sums of products as one vector, reversed, slides along the other."""
    return _slid(np.asarray(a), np.asarray(v)[::-1], mode, False)


@implements(np.correlate)
def correlate(a: _Table, v: _Table, mode: Text = "valid") -> Any:
    """The same, with neither reversed."""
    return _slid(np.asarray(a), np.asarray(v), mode, len(a) < len(v))


def _slid(a: Any, v: Any, mode: str, rounds_up: bool) -> Any:
    if mode != "full" and mode != "same" and mode != "valid":
        raise NotImplementedError
    if not 0 < float(len(a)) * len(v) <= MOST_MULTIPLICATIONS:
        raise NotImplementedError
    overhang = min(len(a), len(v)) - 1
    dropped = 0 if mode == "full" else overhang if mode == "same" else 2 * overhang
    out = np.empty(len(a) + len(v) - 1 - dropped, common_dtype(a.dtype, v.dtype))
    first = ((dropped + rounds_up) >> 1) - len(v) + 1
    for k in range(len(out)):
        shift, total = first + k, out.dtype.type(0)
        items, weights = a[max(shift, 0) :], v[max(-shift, 0) :]
        for j in range(min(len(items), len(weights))):
            total += items[j] * weights[j]
        out[k] = total
    return out


@implements(np.round, np.around, method("round"))
def round_to(a: _Floats, decimals: _Count = 0) -> Any:
    """The nearest multiple of a power of ten, found as NumPy finds it: by scaling."""
    if not -22 <= decimals <= 22:  # the powers that a float holds exactly
        raise NotImplementedError
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


@implements(np.isclose)
def isclose(
    a: _Reals, b: _Reals, rtol: Double = 1e-5, atol: Double = 1e-8, equal_nan: Flag = False
) -> Any:
    """Whether each item of `a` is within the tolerances of that of `b`."""
    y = b if _kind(b) == "f" else b * 1.0
    is_close = np.less_equal(abs(a - y), atol + rtol * abs(y)) & np.isfinite(y) | (a == y)
    return is_close | np.isnan(a) & np.isnan(y) if equal_nan else is_close


def _kind(x: Any) -> Any:
    return x.dtype.kind if isinstance(x, np.ndarray) else np.dtype(type(x)).kind


@implements(np.allclose)
def allclose(
    a: _Reals, b: _Reals, rtol: Double = 1e-5, atol: Double = 1e-8, equal_nan: Flag = False
) -> Any:
    """Whether every item is."""
    are_close = np.isclose(a, b, rtol, atol, equal_nan)
    return bool(are_close.all() if isinstance(are_close, np.ndarray) else are_close)


@implements(np.array_equal)
def array_equal(a1: ArrayLike, a2: ArrayLike) -> Any:
    """Whether the shapes and all the items are the same."""
    x, y = np.asarray(a1), np.asarray(a2)
    return x.ndim == y.ndim and x.shape == y.shape and bool((x == y).all())


@when_compiling
def _largest(dtype: Any) -> Any:
    return np.finfo(dtype).max


@implements(np.nan_to_num)
def nan_to_num(x: Annotated[Any, arrays("f")], *, nan: Double = 0.0) -> Any:
    """A copy with a number for NaN, and the largest floats for the infinities."""
    largest = _largest(x.dtype)
    return np.where(x == x, np.minimum(np.maximum(x, -largest), largest), x.dtype.type(nan))


@implements(np.isposinf)
def isposinf(x: _Floats) -> Any:
    """Whether each item is positive infinity."""
    return np.equal(x, np.inf)


@implements(np.isneginf)
def isneginf(x: _Floats) -> Any:
    """Whether each item is negative infinity."""
    return np.equal(x, -np.inf)


@implements(np.sinc)
def sinc(x: Annotated[Any, Accepts(lambda kind: is_double(kind) or _holds_doubles(kind))]) -> Any:
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
    angle = np.pi * x + 1e-20 * (x == 0)
    return np.sin(angle) / angle


@implements(method("conj"), method("conjugate"))
def conjugate(a: Annotated[Any, arrays("iufc")]) -> Any:
    """The conjugates. A real array is its own."""
    return np.conjugate(a) if a.dtype.kind == "c" else a


@implements(np.angle)
def angle(z: Annotated[Any, values("c")]) -> Any:
    """The argument of each complex number."""
    return np.arctan2(z.imag, z.real)


@implements(np.real)
def real(val: Annotated[Any, values("iufc")]) -> Any:
    """The real part."""
    return val.real


@implements(np.imag)
def imag(val: Annotated[Any, values("c")]) -> Any:
    """The imaginary part."""
    return val.imag
