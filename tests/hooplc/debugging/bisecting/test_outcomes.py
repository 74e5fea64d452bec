import pickle
from collections import deque

import numpy as np
import pytest

from hooplc.debugging.bisecting.outcomes import Outcome, difference


def compared(got, want):
    """What CPython did comes from another process."""
    want = pickle.loads(pickle.dumps(Outcome.of(want, None, {})))
    got = Outcome.of(got, None, {})
    detail, is_slight = difference(got, want)
    assert (got.digest() == want.digest()) == (not detail)
    return detail, is_slight and bool(detail)


@pytest.mark.parametrize(
    "make",
    [
        lambda: float("nan"),
        lambda: np.array([1, np.nan], ">f4"),
        lambda: np.longlong(3),
        lambda: np.zeros((2, 0)),
        lambda: np.array([[]], object),
        lambda: (1, [2.5, None], range(3), lambda: 0),
        lambda: 10**5000,
        lambda: (items := [1], items.append(items)),
        lambda: {1: deque([np.zeros(2, "M8[s]")]), object(): {0.5}},
    ],
)
def test_equal_results(make):
    assert compared(make(), make()) == ("", False)


@pytest.mark.parametrize(
    ("got", "want", "detail", "is_slight"),
    [
        (1, True, "the result is 1, but in CPython it is True", False),
        (0.1 + 0.2, 0.3, "the result is 0.30000000000000004, but", True),
        (np.int64(1), 1, "the result is np.int64(1), but", False),
        (np.array(1), np.int64(1), "the result is array(1), but", False),
        ((1, 2), (1, 2, 3), "the result is a tuple of 2, but", False),
        ((1.0 + 1e-15, 2), (1.0, 3), "the result[1] is 2, but", False),
        (np.array([[0.0, -0.0]]), np.zeros((1, 2)), "the result[0, 1] is np.float64(-0.0)", True),
        (np.ones(2, ">i4"), np.ones(2, "i4"), "the dtype of the result is >i4, but", False),
        (np.ones(2), np.ones(3), "the result is float64 of shape (2,), but", False),
        ({1: np.ones(1) + 1e-15}, {1: np.ones(1)}, "the result.items()[0][1][0] is np.", True),
        ({1: 0, 2: 0}, {2: 0, 1: 0}, "the result.items()[0][0] is 1, but", False),
        (
            deque([np.eye(1, 2000, 999)]),
            deque([np.zeros((1, 2000))]),
            "the result[0][0, 999]",
            False,
        ),
        (np.full(1, 1 + 1e-12, "f8,f8"), np.ones(1, "f8,f8"), "the result is", False),
    ],
)
def test_different_results(got, want, detail, is_slight):
    found = compared(got, want)
    assert found[0].startswith(detail) and found[1] == is_slight


def test_the_order_of_a_set_is_no_difference():
    one, other = {0, 8}, {8}
    other.add(0)
    assert list(one) != list(other) and compared(one, other) == ("", False)
