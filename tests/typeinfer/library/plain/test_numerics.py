import numpy as np
import pytest
from hypothesis import strategies as st

import hooplc
from tests.typeinfer.library.numpy.samples import agrees
from tests.typeinfer.library.plain.support import arrays, check

FLOATS = st.sampled_from([0.5, 0.0, 1.0, 1.000001, 2.675, -7.0, 150.0, np.inf, np.nan])


def vectors(dtypes="d", **options):
    return arrays(dtypes, layouts=["spaced"], **options)


def test_differences():
    check("np.diff(a), np.diff(a, 2, axis=0)", arrays("?B", 2, layouts=["C"]))
    check("np.ediff1d(a)", arrays("l", 2))


@pytest.mark.parametrize(
    "text",
    [
        "np.trapezoid(a, b), np.trapezoid(a, dx=0.5)",
        "np.average(a, weights=b), np.average(a)",
        "np.isclose(a, b), np.allclose(a, b, atol=1, equal_nan=True), np.isclose(a, 2)",
        "np.array_equal(a, b), np.array_equal(a, a), np.array_equal(a[None], b)",
        "np.polyval(b, a), np.polyval(b, 0.5), np.polyval((1, 2), a)",
    ],
)
def test_of_two_vectors(text):
    others = vectors(shape=[3]) | vectors(shape=[2])
    check(text, vectors("Bf", shape=[3]), others)


def test_weights_that_cancel():
    check("np.average(a, weights=[1, -1, 0])", vectors(shape=[3]), examples=1)


def test_covariance_and_correlation():
    series = st.integers(0, 99).map(lambda seed: np.random.default_rng(seed).random(3 + seed % 2))
    check("np.cov(a, b), np.corrcoef(a, b)", series, series, examples=10)


def test_interpolation():
    places = vectors(shape=[4]).map(np.sort).filter(lambda xs: xs[-1] == xs[-1])
    text = "np.interp(a, b, c), np.interp(d, b, c, left=-9), np.interp(d, (0, 1), [3, 5])"
    check(text, vectors(), places, vectors(shape=[4]), FLOATS, examples=100)


@pytest.mark.parametrize(("mode", "dtype"), [("full", "B"), ("same", "d"), ("valid", "d")])
def test_convolution(mode, dtype):
    text = f"np.convolve(a, b, '{mode}'), np.correlate(a, b, mode='{mode}')"
    check(text, vectors("B"), vectors(dtype), examples=40)


def test_rounding():
    check(
        "a.round(), np.round(a / 3, b), np.round(c, b)", vectors("fd"), st.integers(-3, 25), FLOATS
    )


def test_closeness_of_numbers():
    check(
        "np.isclose(a, b), np.allclose(a, 1), np.isclose(a, b, equal_nan=True)",
        FLOATS,
        FLOATS,
        examples=60,
    )


def test_item_by_item():
    check("np.nan_to_num(a), np.nan_to_num(a, nan=2)", vectors("fd"))
    check("np.angle(a), np.real(a), np.imag(a), np.angle(1j * len(a))", vectors("D"))


def test_in_native_code():
    text = "np.diff(a), np.interp(a, (0, 2, 5), (1, 3, 2)), np.convolve(a, (1, 2)), np.round(a, 1)"
    check(text, vectors(), backend="llvm")


def test_small_formulas():
    check("np.sinc(a), np.isposinf(a), np.isneginf(a), np.real(a)", arrays(layouts=["C"]))
    check("a.conj(), a.nbytes, a.view(np.int64)", arrays("lF", layouts=["C"]))


def test_pythons_numbers_have_none_of_numpys_methods():
    with pytest.raises(hooplc.CompileError, match="round"):
        hooplc.jit(lambda x: x.round())(1.5)


def test_covariances_of_rows():
    shapes = (3, 9), (1, 4), (2, 1), (0, 3), (40, 50)
    cases = [(np.random.default_rng(0).random(shape),) for shape in shapes]
    agrees("np.cov(a) + 1, np.corrcoef(a) + 2", *cases, native=False)
