import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.numpy.samples import agrees
from tests.typeinfer.library.plain.support import arrays, check

ONE = {"layouts": ["C"]}
NUMBERS = st.sampled_from([0, 1, -7, 300, 0.5, 2.0, np.nan, np.inf, np.float32(3)])


def test_the_median_of_every_length_with_and_without_ties():
    random = np.random.default_rng(0)
    lengths = *range(40), 500, 2001
    cases = [(random.integers(0, most, n) / 4,) for n in lengths for most in (1, 3, 1000)]
    agrees("np.median(a)", *cases, native=False)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(side):
    ordered = arrays("Bf", **ONE).map(np.sort)
    check(f"np.searchsorted(a, b, {side!r})", ordered, NUMBERS, examples=100)
    check(f"a.searchsorted(b, side={side!r})", ordered, arrays("d", **ONE))


@pytest.mark.parametrize("text", ["np.clip(a, b, c)", "a.clip(max=b), np.clip(c, b, None)"])
def test_clip(text):
    check(text, arrays("Bf", **ONE), NUMBERS, NUMBERS, examples=40)


def test_clip_between_constants():
    check("np.clip(a, 0, 255), np.clip(a, -1, 3), a.clip(0.5, np.nan)", arrays("Bif", **ONE))


def test_clip_between_arrays():
    check("np.clip(a, b, c)", arrays("d", shape=[2, 3], **ONE), arrays(**ONE), arrays(shape=[3]))


def test_clipping_in_place_and_searching_for_a_matrix():
    check("np.clip(a, 0, 2, out=b)", arrays("ld", shape=[3], layouts=["C"]), arrays(layouts=["C"]))
    check("np.searchsorted(np.sort(a), b)", arrays(layouts=["C"]), arrays(ndim=2, layouts=["C"]))
