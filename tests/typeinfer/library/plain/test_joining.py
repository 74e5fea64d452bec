import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.plain.support import arrays, check

SMALL = st.integers(-5, 5)


def matrices(dtypes="d"):
    shapes = st.sampled_from([(2, 3), (2, 3), (2, 3), (1, 3), (2, 0)])
    return shapes.flatmap(lambda shape: arrays(dtypes, shape=shape, layouts=["spaced"]))


def vectors(dtypes="d"):
    return arrays(dtypes, layouts=["spaced"])


@pytest.mark.parametrize(
    "text",
    [
        "np.concatenate((a, (0, 1), b)), np.hstack([2.5, a]), np.append(a, b), np.append(a, 7)",
        "np.stack((a, b), axis=-1)",
        "np.vstack((a, b))",
        "np.column_stack((a, b))",
        "np.array([a, a[::-1]]), np.kron(a, b)",
    ],
)
def test_joining_vectors(text):
    check(text, vectors("f"), vectors("l"), examples=20)


@pytest.mark.parametrize(
    "text",
    [
        "np.concatenate((a, b))",
        "np.concatenate((a, b), axis=None), np.kron(a, b)",
        "np.hstack((a, b))",
        "np.append(a, b, axis=0)",
        "np.stack((a, b), 1)",
        "np.vstack((a, b[0]))",
    ],
)
def test_joining_matrices(text):
    check(text, matrices(), matrices("?"), examples=15)


@pytest.mark.parametrize("text", ["np.concatenate((a, a[0]))", "np.stack((a, a), axis=3)"])
def test_axes_that_do_not_fit_are_left_to_numpy(text):
    check(text, matrices(), inlined=False, examples=2)


@pytest.mark.parametrize(
    "text",
    [
        "np.roll(a, b), np.roll(a, b, axis=1), np.roll(a[0], b)",
        "np.repeat(a, b)",
        "np.tile(a[0], b), np.tile(a[0], (2, b))",
        "np.delete(a, b)",
        "np.delete(a, b, axis=1)",
        "np.insert(a[0], b, 5)",
    ],
)
def test_with_a_count_or_a_position(text):
    check(text, matrices(), SMALL)


def test_a_count_for_each_item():
    check("a.repeat(b % 5 - c)", arrays(shape=[3]), arrays("l"), st.integers(0, 1))


def test_in_native_code():
    text = "np.vstack((np.roll(a, 1), np.concatenate((a[1:], [0])))), np.repeat(a, 2)"
    check(text, vectors(), backend="llvm")


def test_numpys_integers_as_counts_and_places():
    vector, count = arrays("lf", layouts=["C"]), st.integers(-2, 3).map(np.int32)
    check("np.repeat(a, b), np.repeat(0.5, b), np.tile(a, b)", vector, count)
    check("np.delete(a, slice(b, None, 2)), np.insert(a, 0, b)", vector, count)
