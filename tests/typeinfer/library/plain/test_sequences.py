import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.numpy.samples import agrees
from tests.typeinfer.library.plain.support import arrays, check

VECTOR = arrays("Bf", shape=[3], layouts=["C"])


@pytest.mark.parametrize(
    "text",
    [
        "a + (1, b, 3), np.dot(a, [0.5, b, 2]), np.linalg.norm((b, 4)), np.argmax([b, 1])",
        "a[[b, 0]], a[[True, False, True]], np.delete(a, [0, b])",
        "a[[0, b]] = a[[b, 0]]",
        "a *= (1, b, 3)",
    ],
)
def test_a_sequence_is_the_array_that_numpy_makes_of_it(text):
    check(text, VECTOR, st.integers(-4, 3), examples=10)


@pytest.mark.parametrize(
    "text",
    ["a[[0]] = [300]", "np.sum(a, (0,))", "a[True, False]", "np.fill_diagonal([1, 2], 1)"],
)
def test_other_sequences_keep_their_meaning(text):
    agrees(text, (np.ones(2, np.int8),), native=False)
