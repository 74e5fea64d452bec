import numpy as np
import pytest
from hypothesis import strategies as st

import hooplc
from tests.support import outcome
from tests.typeinfer.library.plain.support import arrays, check
from tests.typeinfer.snippets import one_liner

SIZES = st.sampled_from([3, 2, 1, 0, 5])


@st.composite
def squares(draw, dtypes="d"):
    """Far from singular, with pivots that are off the diagonal."""
    size, random = draw(SIZES), np.random.default_rng(draw(st.integers(0, 999)))
    items = random.random((size, size)) * 4 + 1 + 30 * np.eye(size)[random.permutation(size)]
    dtype = draw(st.sampled_from(dtypes))
    return (items * (1 + 2j if dtype == "D" else 1)).astype(dtype)


@pytest.mark.parametrize("dtype", "lfD")
def test_regular_matrices(dtype):
    text = "np.linalg.inv(a), np.linalg.det(a), np.linalg.solve(a, a.sum(0) + 1)"
    check(text, squares(dtype), examples=10)


def test_factors_and_powers():
    text = "np.linalg.cholesky(a @ a.T), np.linalg.solve(a, a.T**2), np.linalg.matrix_power(a, b)"
    check(text, squares(), st.integers(-1, 6), backend="llvm", examples=15)


def test_a_known_power_of_integers():
    check("np.linalg.matrix_power(a, 5)", squares("l"), examples=5)


@pytest.mark.parametrize("name", ["inv", "cholesky", "det"])
def test_what_is_singular_or_not_square_is_as_in_numpy(name):
    """Whether the last pivot of such a matrix is zero depends on the order of the arithmetic."""
    function, random = one_liner(f"np.linalg.{name}(a)", "a"), np.random.default_rng(0)
    compiled = hooplc.jit(function, verify=True)
    factors = (random.integers(-9, 9, (4, 3)) / 10 for _ in range(200))
    for a in *(f @ f.T for f in factors), np.ones((2, 3)), np.full((2, 2), np.nan), np.eye(40):
        got, want = (outcome(f, (a,))[0] for f in (compiled, function))
        assert type(got) is type(want)
        assert isinstance(want, Exception) or np.array_equal(got, want, equal_nan=True)


def test_a_right_side_that_does_not_fit_or_is_not_finite():
    check("np.linalg.solve(np.diag(np.array((1.0, 2.0, 4.0))), a)", arrays(layouts=["C"]))
