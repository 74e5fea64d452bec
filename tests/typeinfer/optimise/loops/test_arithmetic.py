from itertools import product

import numpy as np
import pytest

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import trap
from tests.typeinfer.snippets import assert_agrees


@marked(1, 1)
def test_only_a_sum_is_taken_to_be_near(x, n):
    for i in range(n):
        x = (i + x) % n  # +reduce_by_subtraction
        x = (x * 31 + i) % n  # -reduce_by_subtraction
        x = (i + x) % 7  # -reduce_by_subtraction


@marked(np.ones(3), 1)
def test_a_neighbour_on_a_ring_needs_no_division(a, k):
    n = len(a)
    for i in range(n):
        a[i] = a[(i + 1) % n]  # +remove_division -reduce_by_subtraction
        a[i] = a[(i - 1) % n]  # +remove_division
        a[i] = a[(i + 2) % n]  # -remove_division: `n` may be 1
        a[i] = a[(i - 2) % n]  # -remove_division
        a[i] = a[(i + k) % n]  # -remove_division
    for i in range(k):
        a[i] = (i + 1) % k  # +remove_division
        a[i] = (i - 1) % len(a)  # +remove_division: `a[i]` did not raise


def test_the_neighbours_on_the_smallest_rings():
    def neighbours(n):
        digits = 0
        for i in range(n):
            for step in range(-1, 2):
                digits = digits * 5 + (i + step) % n
        return digits

    assert_agrees(neighbours, *((n,) for n in range(-1, 6)))


@pytest.mark.parametrize("kind", [int, np.int64])
def test_any_operands_give_the_usual_remainder(kind):
    def remainder(a, zero, b):
        for _ in range(1):
            a = (a + zero) % b
        return a

    values = [-(2**63), -(2**62), -11, -6, -5, -1, 0, 1, 4, 5, 9, 10, 2**62, 2**63 - 1]
    assert_agrees(remainder, *((kind(a), 0, kind(b)) for a, b in product(values, repeat=2)))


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


def test_integers_are_not_reassociated_as_floats_would_be():
    def total(t, n):
        for _ in range(2):
            t = t * n
        return t

    with pytest.raises(OverflowError):
        hooplc.jit(total, fastmath=True)(2**40, 2**20)


@trap(np.zeros(9), 4.5, natively=True)
def test_the_remainder_of_floats_is_left_alone(a, x):
    for i in range(9):
        a[i] = (i + 7) % x
