import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.plain.support import arrays, check


def vectors(dtypes="d", longest=40):
    """With many ties, or with none."""
    lengths = st.sampled_from([5, 0, 1, 2, 9, 16, 17, longest])
    tied = lengths.flatmap(lambda n: arrays(dtypes, shape=[n], layouts=["C"]))
    return tied | tied.map(lambda a: np.random.default_rng(1).permutation(len(a)).astype(a.dtype))


@pytest.mark.parametrize("dtype", "hldD")
def test_ties_and_nans_fall_as_in_numpy(dtype):
    text = "np.sort(a), np.argsort(a), a.argsort(kind='stable'), a[::-2].sort()"
    check(text, vectors(dtype, 5000), backend="llvm")


@pytest.mark.parametrize(
    "text", ["np.sort(a, b), np.sort(a, None)", "a.argsort(b)", "a.sort(axis=b)"]
)
def test_along_an_axis(text):
    check(text, arrays("d", 2, layouts=["C", "read-only"]), st.integers(-3, 2))


def test_sets():
    check("np.unique(a), np.unique(a, return_counts=True)", vectors("d", 300))
    text = "np.isin(a, b), np.isin(a, (1, 3)), np.union1d(a, b), np.setdiff1d(a, b)"
    check(text, vectors(), arrays("l", layouts=["C"]))
    check("np.intersect1d(a, b)", vectors(), vectors())


def test_quantiles():
    shares = st.sampled_from([0.5, 0.0, 1.0, 0.1, 0.75, 1.5, np.nan])
    check(
        "np.quantile(a, b), np.percentile(a, (25, 90)), np.percentile(a, 50)",
        vectors("Bd"),
        shares,
        examples=40,
    )


def test_quantiles_that_skip_nan():
    check("np.nanpercentile(a, 30), np.nanquantile(a, 0.5)", arrays(layouts=["C"]))
