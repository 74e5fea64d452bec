"""The loop kernels that are timed give CPython's results."""

import pytest

import hooplc
from benchmarks.kernels import containers, draws, loop_shapes, numeric_loops, rearranging, threaded
from lower.containers.cells import Escape
from tests.support import difference
from tests.threads import assert_threaded
from tests.typeinfer.snippets import assert_agrees

KERNELS = draws.KERNELS | numeric_loops.KERNELS | loop_shapes.KERNELS | rearranging.KERNELS


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.__name__)
def test_a_kernel_agrees_with_cpython(kernel):
    make, size, _timed_size = KERNELS[kernel]
    tolerance = 1e-12 if kernel in rearranging.KERNELS else 0.0
    assert_agrees(kernel, lambda: make(size), backends=["llvm"], verify=True, tolerance=tolerance)


@pytest.mark.parametrize("kernel", containers.KERNELS, ids=lambda kernel: kernel.__name__)
def test_a_kernel_of_containers_needs_no_interpreter(kernel):
    make, size, _timed_size = containers.KERNELS[kernel]
    compiled = hooplc.jit(kernel)
    assert not difference(compiled(*make(size)), kernel(*make(size)))
    unboxing = compiled.compile_for(*make(size))._module.unboxing
    assert not [verdict for _, verdict in unboxing.verdicts if isinstance(verdict, Escape)]


@pytest.mark.parametrize("kernel", threaded.KERNELS, ids=lambda kernel: kernel.__name__)
def test_a_threaded_kernel_is_threaded(kernel):
    make, size, _timed_size = threaded.KERNELS[kernel]
    assert_threaded(kernel, lambda: make(size), tolerance=1e-12, parallel=True)
