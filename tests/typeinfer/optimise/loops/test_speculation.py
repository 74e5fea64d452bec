import math

import numpy as np
import pytest

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import assert_agrees

A, MAX = np.arange(1.0, 71.0), 2**63 - 1


def spoilt(value, array=A):
    copy = array.copy()
    copy[45] = value
    return copy


@marked(A, A)
def test_which_loops_are_speculated(a, b):
    for i in range(len(a)):  # +speculate_loop
        b[i] = math.sqrt(a[i])
    for i in range(len(a)):  # +speculate_loop
        a[i] = math.sqrt(a[i])
    for i in range(1, len(a)):  # -speculate_loop
        a[i] = math.sqrt(a[i - 1])
    for i in range(len(a)):  # -speculate_loop
        a[i] = -1.0
        b[i] = math.sqrt(a[i])
    x = 0.0
    for i in range(len(a)):  # -speculate_loop
        x -= a[i]
        b[i] = math.sqrt(x)


def roots(a, out):
    for i in range(len(a)):
        out[i] = math.sqrt(a[i]) - 1.5


def roots_of_some(a, out):
    k = 0
    for i in range(len(a)):
        out[i] = math.sqrt(a[i]) if a[i] != -2 else k + 0.5
        k += 3
    return k


def inverses(a, out):
    for i in range(len(a)):
        out[i] = 1 / float(a[i])


def copy_items(a, out):
    for i in range(len(a)):
        out[i] = a[i]


def quantise(a, out):
    for i in range(len(a)):
        out[i] = int(a[i] * 1.5)


@pytest.mark.parametrize(
    ("function", "inputs", "dtype"),
    [
        (roots, [spoilt(x) for x in (1, -1, -0.0, math.nan)], "f8"),
        (roots_of_some, [spoilt(x) for x in (1, -1, -2)], "f8"),
        (inverses, [spoilt(x) for x in (1, 0.0, -0.0, math.nan)], "f8"),
        (copy_items, [spoilt(x, A.astype(int)) for x in (127, 128, -128, -129)], "i1"),
        (copy_items, [spoilt(x, A.astype("f4")) for x in (2**31, -(2**31), math.inf)], "i4"),
        (quantise, [spoilt(x) for x in (170, 171, -0.5, -1, math.nan, 1e300)], "u1"),
        (quantise, [spoilt(x) for x in (-(2.0**62), 2.0**63, -math.inf)], "i8"),
    ],
)
def test_an_exception_comes_after_the_same_stores(function, inputs, dtype):
    out = np.zeros(len(A), dtype)
    rewrites = hooplc.jit(function, backend="interpreter").compile_for(inputs[0], out).rewrites
    assert "speculate_loop" in {rewrite.rule for rewrite in rewrites}
    assert_agrees(function, *((a, out) for a in inputs), verify=True)


def test_a_store_that_spoils_a_later_operand():
    def overlapping():
        memory = np.ones(80)
        return memory[:-1], memory[1:]

    assert_agrees(roots, overlapping)


def test_a_counter_that_meets_an_item_from_both_ends():
    def twice_over(a):
        for i in range(-20, 40):
            a[i] = math.sqrt(a[i]) - 2

    def along_a_row(g):
        for i in range(-20, 40):
            g[-1, i] = math.sqrt(g[-1, i]) - 2

    assert_agrees(twice_over, (np.ones(40),), (np.full(40, 9.0),))
    assert_agrees(along_a_row, (np.ones((2, 40)),))


def test_a_speculated_loop_is_vectorised():
    assert "llvm.sqrt.v" in hooplc.jit(roots).compile_for(A, A).optimised_llvm_ir


@marked(np.arange(3))
def test_which_sums_are_speculated(a):
    total = 0
    for x in a:  # +speculate_loop
        total += int(x)
    for i in range(len(a)):  # +speculate_loop
        total += int(a[i])
        a[i] = 0
    for x in a:  # -speculate_loop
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
    assert "speculate_loop" in {rewrite.rule for rewrite in compiled.compile_for(a, 0, 0).rewrites}
    with pytest.raises(OverflowError):
        compiled(a, 40, MAX - 379)
    with pytest.raises(OverflowError):  # on the way, though the end would fit
        compiled(np.array([MAX, 0, 1, 0, -MAX] + [0] * 65), 70, 0)
    with pytest.raises(IndexError):
        compiled(a, 71, 0)


def test_a_second_variable_beside_a_sum():
    def sum_and_parity(a):
        t = c = 0
        for x in a:
            t += int(x)
            c ^= int(x)
        return t, c

    assert_agrees(sum_and_parity, (np.where(np.arange(70) == 33, 2**40, np.arange(70)),))
