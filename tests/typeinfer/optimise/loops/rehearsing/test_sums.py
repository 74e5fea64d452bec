import numpy as np
import pytest

import hooplc
from tests.typeinfer.marks import marked

MAX = 2**63 - 1


@marked(np.arange(3))
def test_only_a_loop_that_can_start_again_is_tried(a):
    total = 0
    for x in a:  # +try_sums
        total += int(x)
    for i in range(len(a)):  # -try_sums
        total += int(a[i])
        a[i] = 0
    for x in a:  # -try_sums
        total += int(x)
        if total > 9:
            total = 0
    return total


def balance(a, n, start):
    evens, odds = start, 0
    for i in range(n):
        if i % 2:
            odds -= int(a[i])
        else:
            evens += int(a[i])
    return evens, odds


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_sum_is_exact_or_raises(backend):
    compiled = hooplc.jit(balance, backend=backend, verify=True)
    for item in (0, 2**32 - 1, 2**32, -(2**32), 2**62, -(2**62)):
        a = np.arange(70)
        a[40:42] = item
        for n, start in ((0, MAX), (70, 0), (70, -7), (40, MAX - 380)):
            assert compiled(a, n, start) == balance(a, n, start)
    assert "try_sums" in {rewrite.rule for rewrite in compiled.compile_for(a, 0, 0).rewrites}
    with pytest.raises(OverflowError):
        compiled(a, 40, MAX - 379)
    with pytest.raises(OverflowError):  # on the way, though the end would fit
        compiled(np.array([MAX, 0, 1, 0, -MAX] + [0] * 65), 70, 0)
    with pytest.raises(IndexError):
        compiled(a, 71, 0)
