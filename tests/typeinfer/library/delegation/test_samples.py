import tracemalloc

import numpy as np
import pytest
import scipy.linalg

from tests.typeinfer.library.delegation.values import program, result_type
from tests.typeinfer.snippets import assert_agrees
from typeinfer.library.delegation.prediction import run_trials
from typeinfer.library.delegation.samples import safe_on_samples
from typeinfer.types import type_of
from typeinfer.types.facts import fact_of_type


@pytest.mark.parametrize(
    ("text", "ndim"),
    [
        ("np.linspace(0, 1, 10**9)", 1),
        ("np.arange(0, 1, 1e-10)", 1),
        ("np.eye(50_000)", 2),
        ("np.indices((30,) * 7)", 8),
        ("np.tile(cube, (2,) * 30)", 30),
        ("np.pad(cube, 30_000)", 3),
        ("np.mgrid[0:1:5000j, 0:1:5000j, 0:30:0.04]", 4),
        ("np.fft.fft2(m, s=(2**15, 2**15))", 2),
    ],
)
def test_nothing_huge_is_tried(text, ndim):
    result_type("np.sort(a)")  # so that imports are not counted
    tracemalloc.start()
    try:
        assert result_type(text).ndim == ndim
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("wide.transpose(i, i - 1)", "float64"),
        ("np.moveaxis(cube, 2, 0)", "float64"),
        ("np.take(wide, picks, axis=i)", "float64"),
        ("np.digitize(a, b)", "int64"),
        ("np.quantile(a, m)", "float64"),
        ("np.packbits(mask).view(np.complex128)", "complex128"),
        ("np.asarray([2**63])", "uint64"),
    ],
)
def test_operands_are_found_for_particular_functions(text, dtype):
    assert str(result_type(text).item) == dtype


def test_lapack_is_never_given_a_pivot_that_is_out_of_range(monkeypatch):
    solve, pivots = scipy.linalg.lu_solve, []

    def checked(factors, b):
        pivots.append(np.isin(factors[1], range(len(b))).all())
        return solve(factors, b)

    assert_agrees(*program("linalg.lu_solve(linalg.lu_factor(spd), v)"))
    monkeypatch.setattr(scipy.linalg, "lu_solve", checked)
    facts = [fact_of_type(type_of(each)) for each in ((np.eye(2), np.arange(2)), np.ones(2))]
    assert run_trials(safe_on_samples(checked), facts)[0]
    assert all(pivots)
