import math

import numpy as np
import pytest

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import assert_avoids, trap

A = np.arange(20.0)


@marked(A, A, 0.5)
def test_a_loop_is_left_with_no_check_of_its_invariants(a, b, k):
    for i in range(len(a)):  # +hoist_calls +version_loop -batch_calls
        b[i] = a[i] * math.cos(k) + float(a[i]) / (2 * k) ** 2


@pytest.mark.parametrize(
    "lines",
    [
        "a[i] = 1; a[i] = math.log(k) + math.exp(1 / k) ** 3 + np.sin(k) + math.pow(k, 0.3)",
        "k += 1; a[i] = math.sqrt(k)",
        "a[i] = math.sqrt(a[0]) + math.sin(k); a[0] += 1",
        "a[i] = 1; a[i] = math.log(2.0, k) + math.sin(k)",
        "a[i] = 1; a[i] = math.floor(k) + math.atan(k)",
        "a[i] = 1; a[i] = len(a) / int(k == 1.0) + math.atan(k)",
        "a[i] = math.sin(k) + math.cos(z)",
    ],
)
@pytest.mark.parametrize("k", [1.5, 0.0, -1.0, 1e-3, math.inf])
def test_an_invariant_raises_where_it_did(lines, k):
    source = "def f(a, k):\n    if k > 1:\n        z = k\n    for i in range(len(a)):\n        {}"
    for a in A, A[:0]:
        assert_avoids(source.format(lines), a, k)


@trap(np.zeros(20), 2**53 + 1, 3, 0.0, natively=True)
def test_a_quotient_of_ints_is_not_that_of_their_floats(a, n, d, k):
    for i in range(len(a)):
        a[i] = n / d + math.sin(k)
