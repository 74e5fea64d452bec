import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, ramp
from tests.typeinfer.library.plain.support import arrays, check

ONE = {"layouts": ["C"]}


@pytest.mark.parametrize("name", ["np.dot", "np.vdot", "np.inner", "np.outer"])
def test_products_of_vectors(name):
    check(f"{name}(a, b)", arrays("?fD", shape=[3], **ONE), arrays("l", **ONE))


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [("a @ b", [2, 3], [3]), ("a.dot(b)", [3], [3, 2]), ("np.matmul(a, b)", [2, 3], [3, 4])],
)
def test_products_of_matrices(text, left, right):
    check(text, arrays("?f", shape=left, **ONE), arrays("?", shape=right, **ONE))
    check(text, arrays("d", len(left), **ONE), arrays("d", len(right), **ONE))


@pytest.mark.parametrize(
    ("layout", "dtype"),
    [("C", "d"), ("Fortran", "f"), ("reversed", "D"), ("unaligned", "d"), ("broadcast", "l")],
)
def test_products_on_both_sides_of_the_size_at_which_blas_takes_over(layout, dtype):
    def case(rows, inner):
        shapes = (rows, inner), (inner, 2), (inner,)
        return lambda: [
            LAYOUTS[layout](
                ramp(*shape, dtype=int).astype(dtype) % 7
                if dtype != "D"
                else ramp(*shape) * (1 + 2j)
            )
            for shape in shapes
        ]

    cases = case(2, 3), case(3, 300), case(0, 300), case(300, 1)
    agrees("a @ b, a @ c, c @ b, c @ c", *cases)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cross():
    check("np.cross(a, b)", arrays("Bld", shape=[3], **ONE), arrays("Bf", **ONE))
    check("np.cross(b, a)", arrays("d", shape=[3], **ONE), arrays("d", **ONE))
    check("np.linalg.cross(a, b)", arrays("d", **ONE), arrays("d", shape=[3], **ONE))


def test_trace():
    check("np.trace(a), a.trace(b)", arrays("?BdD", 2, **ONE), st.integers(-5, 5))


@pytest.mark.parametrize(
    ("more", "ndim"),
    [("", 1), ("", 2), (", 1", 1), (", np.inf", 1), (", axis=1", 2), (", 1, 0, True", 2)],
)
def test_norms(more, ndim):
    check(f"np.linalg.norm(a{more})", arrays("f" if more else "lD", ndim, finite=True, **ONE))


@pytest.mark.parametrize(
    "text", ["np.linalg.norm(a, 2)", "np.linalg.norm(a, 3, 0)", "np.dot(a, 2)"]
)
def test_the_rest_is_left_to_numpy(text):
    check(text, arrays(shape=[2, 2], finite=True, **ONE), inlined=False, examples=3)


def test_products_into_an_array_and_with_a_tuple():
    check("np.dot(a, b, c)", arrays(shape=[3, 3], **ONE), arrays(shape=[3], **ONE), arrays("df"))
    check("np.cross(a, (0, 0.5, 1))", arrays("f", shape=[3], **ONE))
    check("np.linalg.norm(a, -np.inf)", arrays("ld", shape=[3], **ONE))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cross_of_rows():
    rows = arrays("ld", shape=[4, 3], **ONE) | arrays(ndim=2, **ONE)
    check("np.cross(a, b), np.cross(b, a), np.cross(a, a[::-1])", rows, arrays(**ONE))


def test_norms_of_any_order():
    check("np.linalg.norm(a, b)", arrays("fd", **ONE), st.sampled_from([3, 1, 2, 0, 1.5, np.inf]))
