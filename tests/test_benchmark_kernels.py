"""The loop kernels that are timed give CPython's results."""

import pytest

from benchmarks.kernels import loop_shapes, numeric_loops
from tests.typeinfer.snippets import assert_agrees

KERNELS = numeric_loops.KERNELS | loop_shapes.KERNELS


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.__name__)
def test_a_kernel_agrees_with_cpython(kernel):
    make, size, _timed_size = KERNELS[kernel]
    assert_agrees(kernel, lambda: make(size), backends=["llvm"], verify=True)
