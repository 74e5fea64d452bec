import numpy as np
import pytest

import hooplc


def dot(a, b):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_float_sum_is_reordered_only_on_request(dtype):
    a, b = np.random.default_rng(0).random((2, 1000)).astype(dtype)
    strict, fast = hooplc.jit(dot), hooplc.jit(dot, fastmath=True)
    assert strict(a, b) == dot(a, b)
    assert fast(a, b) == pytest.approx(dot(a, b), rel=1e-5)
    assert "reassoc" not in strict.compile_for(a, b).llvm_ir
    assert "llvm.vector.reduce.fadd" in fast.compile_for(a, b).optimised_llvm_ir
