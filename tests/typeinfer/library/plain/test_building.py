import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.plain.support import arrays, check

SMALL = st.integers(-4, 6)
FLOATS = st.sampled_from([0.0, 1.0, -2.5, 0.1, 0.3, 7.0, 5e-324, np.inf, np.nan])


@pytest.mark.parametrize("numbers", [SMALL, FLOATS, SMALL.map(np.int32)])
def test_arange(numbers):
    check("np.arange(a, b, c)", numbers, numbers, numbers, examples=120)
    check("np.arange(a), np.arange(a, b, dtype=np.float32)", numbers, numbers)


@pytest.mark.parametrize("dtype", ["np.uint8", "int"])
def test_arange_of_integers_that_may_not_fit(dtype):
    bounds = st.sampled_from([0, 3, -2, 250, 255, 300])
    check(
        f"np.arange(a, b, c, {dtype})",
        bounds,
        bounds,
        st.sampled_from([1, 7, -9, 400]),
        examples=80,
    )


def test_linspace():
    check(
        "np.linspace(a, b, c), np.linspace(1, b, c, endpoint=False)",
        FLOATS,
        FLOATS,
        SMALL,
        examples=99,
    )


def test_ones_on_a_diagonal():
    check("np.eye(a, b, c), np.eye(a, k=c, dtype=bool), np.identity(a)", SMALL, SMALL, SMALL)


def test_diagonals_and_triangles():
    check(
        "np.diag(a, b), np.tril(a, b), np.triu(a, b), np.triu(a)",
        arrays("?d", 2, layouts=["spaced"]),
        SMALL,
    )
    check("np.diag(a), np.diag(a, b)", arrays("l"), SMALL)


def test_filling_a_diagonal():
    matrices = arrays("Bd", 2, layouts=["C", "read-only"])
    check("np.fill_diagonal(a, b)", matrices, st.sampled_from([1, 300]))


def test_in_native_code():
    text = "np.arange(0.5, a, 0.1), np.arange(a), np.linspace(0, 1, a), np.diag(np.eye(a))"
    check(text, SMALL, backend="llvm")


def test_indices_of_triangles():
    check("np.tril_indices(a, b), np.triu_indices(a, b)", st.integers(-1, 4), st.integers(-2, 2))


def test_a_range_that_is_wider_than_an_int():
    check("np.arange(-a, a, a)", st.just(2**62 + 5))
