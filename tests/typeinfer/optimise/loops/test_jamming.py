import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, assert_avoids, fires, spoilt, trap
from tests.typeinfer.snippets import assert_agrees, define


def reals(*shape, dtype=float):
    return np.random.default_rng(shape).random(shape).astype(dtype)


def is_jammed(function, *arguments):
    compiled = hooplc.jit(function, backend="interpreter").compile_for(*arguments)
    return any(rewrite.rule == "jam_loop" for rewrite in compiled.rewrites)


@marked(np.ones((3, 3)), np.ones(3), np.ones(3), 3)
def test_only_independent_float_sums_are_jammed(a, x, y, n):
    for i in range(n):  # +jam_loop
        total = 0.0
        for j in range(n):
            total += a[i, j] * x[j]
        y[i] = total
    for i in range(n):  # -jam_loop: the inner loops differ in length
        total = 0.0
        for j in range(i):
            total += a[i, j]
        y[i] = total
    total = 0.0
    for i in range(n):  # -jam_loop: one sum runs through all the rows
        for j in range(n):
            total += a[i, j]
    for i in range(n):  # -jam_loop: a turn reads what an earlier one stored
        total = 0.0
        for j in range(n):
            total += a[i, j] * y[j]
        y[i] = total
    for i in range(n):  # -jam_loop: a later turn may never come
        total = 0.0
        for j in range(n):
            total += a[i, j]
        if total > 9:
            break
    for i in range(n):  # -jam_loop: this sum vectorises as it is
        count = 0
        for j in range(n):
            count += a[i, j] > 0
        y[i] = count


def row_products(a, x, y):
    for i in range(a.shape[0]):
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j] * x[j]
        y[i] = total


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_row_keeps_its_order_of_addition(dtype):
    shapes = [(n, m) for n in (0, 1, 3, 4, 5, 8, 11) for m in (0, 1, 40)]
    cases = [
        (reals(n, m, dtype=dtype), reals(m, dtype=dtype), np.zeros(n, dtype)) for n, m in shapes
    ]
    assert is_jammed(row_products, *cases[0])
    assert_agrees(row_products, *cases, verify=True)


def test_arrays_that_overlap_or_are_too_short_get_the_loop_as_written():
    a, x = reals(9, 9), reals(9)
    assert_agrees(row_products, (a, x, x), (a, x, a[5]), (a, x, np.zeros(6)), (a, x[:8], reals(9)))


def product(a, b, c):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def test_sums_that_are_kept_in_an_array():
    a, b = reals(3, 9), reals(9, 9)
    assert is_jammed(product, a, b, a)
    assert_agrees(product, (a, b, reals(3, 9)), (a, b, a), (a, b, b), verify=True)


def test_an_array_whose_items_share_memory():
    results = []
    for function in (product, hooplc.jit(product)):
        memory = np.zeros(3)
        function(reals(3, 9), reals(9, 9), as_strided(memory, (3, 9), (8, 0)))
        results.append(memory.tolist())
    assert results[0] == results[1]


def nearest(points, centre, roots):
    best, at = math.inf, -1
    for i in range(len(points)):
        total = 0.0
        for j in range(points.shape[1]):
            total += points[i, j] - centre[j]
        roots[i] = math.sqrt(total)
        if total < best:
            best, at = float(total), i
    return best, at


def test_what_follows_the_sums_runs_and_raises_in_order():
    points = reals(11, 5) + 1
    cases = [(points, reals(5), np.zeros(11))]
    cases += [(points - 9 * (np.arange(11) == bad)[:, None], *cases[0][1:]) for bad in range(11)]
    assert is_jammed(nearest, *cases[0])
    assert_agrees(nearest, *cases, verify=True)


def downwards(start, stop, a):
    check = 0.0
    for i in range(start, stop, -3):
        x = float(i & 255)
        for j in range(len(a)):
            x = x * 0.5 + float(a[j])
        check = check * 0.75 + x
    return check


def test_a_counter_near_the_ends_of_the_ints():
    ranges = [(MAX, MAX - n) for n in range(0, 30, 4)] + [(n - MAX, -MAX - 1) for n in range(15)]
    cases = [(*ends, reals(3)) for ends in (*ranges, (-MAX, MAX))]
    assert is_jammed(downwards, *cases[0])
    assert_agrees(downwards, *cases, verify=True)


def test_a_loop_that_assigns_its_own_test():
    def flagged(a, y):
        i, n = 0, len(a)
        while going := i < n:
            total = 0.0
            for j in range(a.shape[1]):
                total += a[i, j]
            y[i] = total if going else -1.0
            going = False
            i += 1

    assert_agrees(flagged, (reals(5, 2), np.zeros(5)), verify=True)


def test_a_loop_over_the_items_of_an_array():
    def potentials(x, y):
        for i, here in enumerate(x):
            total = 0.0
            for there in x:
                total += abs(here - there)
            y[i] = total

    x = reals(9)
    assert is_jammed(potentials, x, x)
    assert_agrees(potentials, (x, np.zeros(9)), (x, x), verify=True)


@pytest.mark.parametrize("bad", [0, 2, 5])
def test_an_error_after_the_stores_of_an_inner_loop(bad):
    def roots_of_sums(a, y, roots):
        for i in range(a.shape[0]):
            for j in range(a.shape[1]):
                y[i] += a[i, j]
            roots[i] = math.sqrt(y[i])

    a = np.ones((9, 20))
    a[bad] = -1
    assert_agrees(roots_of_sums, (a, np.zeros(9), np.zeros(9)))


G, Y = reals(9, 20), reals(20)


@trap(G, Y, 2)
def test_a_step_that_is_not_known(a, y, n):
    for i in range(0, 9, n):
        t = 0.0
        for j in range(20):
            t += a[i, j]
        y[i] = t


@trap(G, Y)
def test_an_early_exit(a, y):
    for i in range(9):
        t = 0.0
        for j in range(20):
            t += a[i, j]
            y[i] += a[i, j]
        if t > 1:
            break


@trap(G, Y, 0.0)
def test_a_carried_value(a, y, x):
    for i in range(9):
        t = 0.0
        t = x
        for j in range(20):
            t += a[i, j]
        x = y[i] = float(t)


@trap(G, Y, 5)
def test_inner_loops_of_different_lengths(a, y, n):
    for i in range(9):
        t = 0.0
        for j in range(i + n):
            t += a[i, j]
        y[i] = t


@trap(G, Y)
def test_a_branch_on_data(a, y):
    for i in range(9):
        t = 0.0
        if y[i] > 0.5:
            t = 1.0
        for j in range(20):
            t += a[i, j]
        y[i] = t


@trap(G, Y, spoilt(-1.0, 2))
def test_a_front_that_raises(a, y, x):
    for i in range(9):
        t = 0.0
        t = math.sqrt(x[i])
        for j in range(20):
            t += a[i, j]
        y[i] = t


@trap(G, Y)
def test_a_range_that_rests_on_a_check(a, y):
    k = 0
    for i in range(9):
        t = 0.0
        t = float(k // 3)
        for j in range(20):
            t += a[i, j]
        y[i] = t
        k += 2**62


@trap(G, Y)
def test_memory_that_is_read_whole(a, y):
    for i in range(9):
        t = 0.0
        t = float(y.sum())
        for j in range(20):
            t += a[i, j]
        y[i] = t


@trap(G, Y)
def test_memory_that_a_callee_reads(a, y):
    for i in range(9):
        t = 0.0
        t = float(y.T[0])
        for j in range(20):
            t += a[i, j]
        y[i] = t


@trap(G, Y)
def test_any_earlier_store(a, y):
    for i in range(9):
        t = 0.0
        for j in range(20):
            t += a[i, j]
            t += y[j]
        y[i] = t


@trap(G, Y)
def test_the_last_store(a, y):
    for i in range(9):
        t = 0.0
        t = float(y[i])
        for j in range(20):
            t += a[i, j]
        y[i + 1] = t


@trap(G, Y)
def test_a_neighbours_sum(a, y):
    for i in range(9):
        t = 0.0
        for j in range(20):
            t += a[i, j]
            y[i + 1] += y[i]


@pytest.mark.parametrize(
    ("before", "inner", "inside", "after"),
    [
        ("t = float(y[i + 1])", "20", "pass", "y[i] = t"),
        ("t = float(y[i])", "20", "pass", "y[i + 4] = t"),
        ("t = 0.0", "i, i + n", "pass", "y[i] = t"),
        ("t = 0.0", "n", "y[i * n + j] += t", "pass"),
        ("t = 0.0; k += n", "20", "pass", "y[k] = t"),
    ],
    ids=["a later item", "a distant store", "a window", "a flat matrix", "a second counter"],
)
def test_a_loop_that_can_be_jammed(before, inner, inside, after):
    source = f"""
def loop(a, y, n, k):
    for i in range(9):
        {before}
        for j in range({inner}):
            t += a[i, j]
            {inside}
        {after}
"""
    assert is_jammed(define(source), G, reals(99), 7, 0)
    assert_avoids(source, G, reals(99), 7, 0, natively=True)


@fires("jam_loop", *[(reals(9, m), np.zeros(9), n) for m in (20, 0) for n in (20, 0, -1)])
def test_a_mean_raises_only_while_its_total_is_pythons(a, y, n):
    for i in range(len(a)):
        total = 0.0
        for j in range(a.shape[1]):
            total += a[i, j]
        y[i] = total / (n - 1) + total / n
