import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.plain.support import arrays, check

SMALL = st.integers(-1, 7)


@pytest.mark.parametrize("ndim", [1, 3])
def test_positions_of_true_items(ndim):
    text = "a.nonzero(), np.where(a > 1), np.flatnonzero(a), np.argwhere(a)"
    check(text, arrays("d", ndim, layouts=["spaced"]), examples=12)


def test_unravelling():
    check("np.unravel_index(a, (2, b, 2))", st.integers(-1, 12), SMALL)


def test_bincount():
    check("np.bincount(a), np.bincount(a, minlength=b)", arrays("Bl", layouts=["C"]), SMALL)
    check("np.bincount(a, b)", arrays("B", shape=[3]), arrays(layouts=["C"]))


def test_bins_between_edges():
    edges = arrays(layouts=["C"])
    edges |= edges.map(np.sort)
    check(
        "np.digitize(a, b), np.digitize(2, b, right=True)",
        arrays(layouts=["C"]),
        edges,
        examples=60,
    )
    check("np.histogram(a, b)", arrays("l", layouts=["C"]), edges, examples=60)


def test_equal_bins():
    tenths = st.integers(0, 30).map(lambda n: np.arange(n) / 10)
    check("np.histogram(a, b)", tenths | arrays("ld", layouts=["C"]), SMALL, examples=60)
    check("np.histogram(a, bins=10, range=(0.1, b))", tenths, SMALL)


def test_in_native_code():
    check("np.nonzero(a > 0), np.histogram(a, 3)", arrays("l", 2, layouts=["C"]), backend="llvm")
