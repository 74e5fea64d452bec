"""An estimate that is sure has the C library's bits, and most are sure."""

import math

import numpy as np
import pytest

import hooplc
from hooplc.extend import operation
from typeinfer.library.python import estimates
from typeinfer.library.python.arithmetic import libm

EDGES = [0.0, 5e-324, 2.0**-1022, 1e-30, 1 - 2**-53, 1.0, 2.0, 709.8, 745.1, 1e300, math.inf]
EDGES += [math.nan, *(-x for x in EDGES)]


def comparer(name):
    """A function that counts the sure estimates, and those of them that are not the library's."""
    if not (estimator := estimates.estimator_for(name)):
        pytest.skip("this C library is not the one that the estimates allow for")

    def expand(m, x, y):
        arguments = (x, y) if name == "pow" else (x,)
        result, is_sure = estimator(*arguments)
        want = libm(name, *arguments)
        is_same = (result == want) & (result.like(1) / result == want.like(1) / want)
        return is_sure, is_same

    verdict = operation(float, float, result=(bool, bool), expand=expand)(lambda x, y: None)

    @hooplc.jit
    def compare(xs, ys):
        sure = wrong = 0
        for i in range(len(xs)):
            is_sure, is_same = verdict(xs[i], ys[i])
            sure += int(is_sure)
            wrong += int(is_sure and not is_same)
        return sure, wrong

    return compare


def spreads(name, random, n):
    """Arrays of arguments: usual ones first, and then those that are hard to get right."""
    u, v = random.uniform(-1, 1, (2, n))
    tiny = u * 2.0 ** random.integers(-60, 0, n)
    if name == "exp":
        return [(x, v) for x in (9 * u, u, 760 * u, tiny)]
    if name in ("sin", "cos"):
        near_zeros = random.integers(-(2**19), 2**19, n) * (math.pi / 2) + tiny
        return [(x, v) for x in (9 * u, u, u / 4, 2e6 * u, tiny, near_zeros)]
    bases = 9 * abs(u), 1 + u / 2, 1 + tiny, np.exp(740 * u.clip(-1, 0.95))
    pairs = [(x, y) for x in bases for y in ([3 * v, 300 * v] if name == "pow" else [v])]
    return [*pairs, (3 * u, np.round(9 * v) / 2)]


@pytest.mark.parametrize("name", ["exp", "log", "pow", "sin", "cos"])
def test_a_sure_estimate_is_the_library_s_result(name):
    compare, n = comparer(name), 200_000
    counts = [compare(*each) for each in spreads(name, np.random.default_rng(1), n)]
    assert counts[0][0] > 0.85 * n
    assert not any(wrong for _, wrong in counts)
    assert compare(*(each.ravel() for each in np.meshgrid(EDGES, EDGES)))[1] == 0


def test_another_library_gets_no_estimates(monkeypatch):
    monkeypatch.setattr(math, "exp", lambda x: math.e**x)
    assert estimates.estimator_for.__wrapped__("exp") is None
