import math
import signal
from contextlib import suppress

import numpy as np
import pytest

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, assert_avoids, spoilt, trap
from tests.typeinfer.snippets import assert_agrees

A = np.arange(1.0, 71.0)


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
        (roots, [spoilt(float(x)) for x in (1, -1, -0.0, math.nan)], "f8"),
        (roots_of_some, [spoilt(float(x)) for x in (1, -1, -2)], "f8"),
        (inverses, [spoilt(float(x)) for x in (1, 0.0, -0.0, math.nan)], "f8"),
        (copy_items, [spoilt(x) for x in (127, 128, -128, -129)], "i1"),
        (copy_items, [spoilt(np.float32(x)) for x in (2**31, -(2**31), math.inf)], "i4"),
        (quantise, [spoilt(float(x)) for x in (170, 171, -0.5, -1, math.nan, 1e300)], "u1"),
        (quantise, [spoilt(float(x)) for x in (-(2.0**62), 2.0**63, -math.inf)], "i8"),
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


BAD, OUT = spoilt(-1.0), np.zeros(70)


@trap(A, OUT)
def test_an_early_exit(a, b):
    for i in range(70):
        b[i] = math.sqrt(a[i])
        if a[i] > 9:
            break


@trap(A, OUT - 1)
def test_a_store_in_some_iterations(a, b):
    for i in range(70):
        x = math.sqrt(a[i])
        if x > 4:
            b[i] = x


@trap(BAD, OUT, spoilt(1), 0)
def test_a_view_that_changes(a, b, k, t):
    for i in range(70):
        c = b if i else a
        if i < len(c):
            c[i] += math.sqrt(a[i])
        t += int(k[i])
    return t


@trap(A, np.zeros((70, 70)), 1)
def test_a_diagonal_of_unknown_slope(a, g, n):
    for i in range(70):
        g[i * n, i] = math.sqrt(a[i])


@trap(A, np.zeros((2, 70)))
def test_a_row_that_is_looked_up(a, g):
    for i in range(70):
        g[i & 1, i] = math.sqrt(a[i])


@trap(A, OUT, spoilt(99) - 1)
def test_an_index_from_data(a, b, k):
    for i in range(70):
        b[i] = math.sqrt(a[i]) + a[k[i]]


@trap(A)
def test_a_load_that_any_store_may_change(a):
    for i in range(70):
        a[i] = math.sqrt(a[i]) + a[3]


@trap(A)
def test_the_last_store(a):
    for i in range(1, 70):
        a[i] = math.sqrt(a[i - 1])


@trap(A, OUT)
def test_the_same_iterations_store(a, b):
    for i in range(70):
        a[i] = -1.0
        b[i] = math.sqrt(a[i])


@trap(A, OUT)
def test_stores_that_cross(a, b):
    for i in range(69):
        b[i] = math.sqrt(a[i])
        b[i + 1] = 0.5


@trap(spoilt(1), np.zeros(70, np.int8), spoilt(99) - 1, 0)
def test_an_index_beside_a_value(a, b, k, t):
    for i in range(70):
        t += int(a[i])
        b[k[i]] = a[i]
    return t


@pytest.mark.parametrize("size", [256, 257, 1000])
@pytest.mark.parametrize("loop", ["range(len(a))", "range(len(a) - 1, -1, -1)"])
def test_strips_cover_the_loop_and_start_again_where_one_fails(size, loop):
    source = f"""
def strips(a, k, t):
    for i in {loop}:
        a[i] = math.sqrt(a[i])
        t += int(k[i])
    return t
"""
    for a, item in [(spoilt(1.0, 0, size), 2**61), (spoilt(-1.0, size // 2, size), 1)]:
        assert_avoids(source, a, spoilt(item, 100, size), 0, natively=True)


def test_a_store_that_is_sure_to_go_past_the_end():
    short = np.zeros(50, np.int8)

    def narrow(a):
        for i in range(70):
            short[i] = a[i]

    assert_agrees(narrow, (spoilt(1),))


def test_an_item_that_a_signal_handler_changes_is_still_checked():
    values, out = np.ones(4_000_000), np.zeros(4_000_000, np.int8)

    def spoil(*_):
        if out[0] and not out[-1]:
            values[-1] = 300.0

    compiled = hooplc.jit(copy_items)
    compiled.compile_for(values, out)
    before = signal.signal(signal.SIGALRM, spoil)
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    try:
        with suppress(OverflowError):
            compiled(values, out)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert out[:-1].all() and out[-1] == (values[-1] == 1)


@pytest.mark.parametrize("odd", [-2.5, 2.0**50 - 0.25, 0.25 - 2.0**50, 2.0**52 + 1, math.inf])
def test_floats_are_rounded_to_ints_in_vectors(odd):
    source = "def f(a, b):\n    for i in range(len(a)):\n        b[i] = {}\n"
    rounded = "int(a[i]) + 2 * math.floor(a[i]) - 4 * math.ceil(a[i])"
    assert_avoids(source.format(rounded), spoilt(odd), np.zeros(70, int), natively=True)
