import math

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.numpy.samples import DTYPES, LAYOUTS, agrees, awkward, ramp
from tests.typeinfer.snippets import one_liner


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    # Which of two zeros is the larger is left open by NumPy.
    text = "np.sum(a)" if dtype.kind == "c" else "np.sum(a), a.min() + 0, np.max(a) + 0"
    cases = [(awkward(dtype, n, seed),) for n in (1, 2, 3, 70) for seed in range(8)]
    agrees(text, *cases, (ramp(0, dtype=dtype),), tolerance=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout):
    agrees("a.sum(), a.max()", lambda: (LAYOUTS[layout](ramp(5, 37) - 50),))


def test_no_axes():
    agrees("a.sum(), a.min()", (np.array(3, "i1"),), (np.array(np.nan),))


def test_nan_wins_wherever_it_is():
    def case(position, nan):
        values = ramp(70) - 30
        values[position] = nan
        return (values,)

    agrees(
        "a.min(), a.max(), a.sum(), a[::3].min(), a[::-1].max()",
        *(case(i, n) for i in range(70) for n in (np.nan, -np.nan)),
    )


def test_infinite_sums():
    sums = [np.inf, 1.0], [np.inf, -np.inf], [1e308] * 300, [-np.inf] + [1.0] * 300
    agrees("a.sum()", *((np.array(each),) for each in sums))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("step", [1, 2])
def test_long_sums_are_as_accurate_as_pairwise_ones(dtype, step):
    total = hooplc.jit(one_liner("a.sum()", "a"))
    for values in (np.full(600_000, 0.1), np.random.default_rng(0).random(600_000)):
        values = values.astype(dtype)[::step]
        exact = math.fsum(values.tolist())
        allowed = max(abs(float(values.sum()) - exact), 2 * np.finfo(dtype).eps * exact)
        assert abs(float(total(values)) - exact) <= allowed


@pytest.mark.parametrize("length", [1, 3, 40])
def test_a_sum_is_never_a_negative_zero(length):
    function = one_liner(f"np.full({length}, x).sum()", "x")
    assert repr(hooplc.jit(function)(-0.0)) == repr(function(-0.0)) == "np.float64(0.0)"
