import numpy as np
import pytest

import hooplc
from benchmarks import spellings
from hooplc.compiling.pipeline import standard_pipeline
from tests.typeinfer.optimise.loops.traps import MAX, trap
from tests.typeinfer.snippets import assert_agrees, define


def test_a_bound_that_the_loop_changes():
    def closing_in(n):
        i = 0
        while i < n:
            n -= 1
            i += 1
        return i, n

    assert_agrees(closing_in, (0,), (9,), (1000,))


@trap(3, 0, natively=True)
def test_a_step_that_is_not_known(n, t):
    for i in range(0, 20, n):
        t += 1
    return t


@trap(0, natively=True)
def test_a_bound_beyond_an_int(t):
    i = 0
    while i < 0x1_0000_0000_0000_0003 and t < 9.0:
        i += 1
        t += 1
    return t


@trap(9, np.int64(0), 0, natively=True)
def test_numpys_division_by_zero(n, k, t):
    i = 0
    while True:
        i += 1
        if t < 0:
            continue
        if i > n // k:
            break
        t += 1
    return t


@trap(-MAX - 1, np.int64(MAX), 0, natively=True)
def test_a_bound_that_wraps(i, k, t):
    while i < k + 5:
        i += 1
        t += 1
    return t


@trap(-5, np.int64(-MAX - 1), 0, natively=True)
def test_the_magnitude_of_the_least_int(i, k, t):
    while t >= 0 and i < abs(k):
        i += 1
        t += 1
    return t


@trap(0, MAX, 0, natively=True)
def test_a_bound_that_overflows(i, n, t):
    while t < 9 and i < n + 1:
        i += 1
        t += 1
    return t


@trap(np.zeros(1), MAX - 9, MAX, natively=True)
def test_a_counter_that_overflows(a, i, n):
    while i <= n:
        a[0] += 1
        i += 3


@trap(np.int64(MAX - 2), 3 - MAX, 0, natively=True)
def test_a_counter_that_wraps_to_its_bound(k, n, t):
    while k != n:
        k += 1
        t += 1
    return t


@trap(20, 2, 0, natively=True)
def test_the_test_at_the_end(i, n, t):
    while True:
        t += 1
        i -= 3
        if i <= n:
            return (t, i)


@trap(np.ones(7), np.ones(5), 0, natively=True)
def test_two_sequences(a, b, t):
    for x, y in zip(a, b):
        t += 1
    else:
        return (t, x)


@pytest.mark.parametrize(
    ("body", "options", "has_strips"),
    [
        ("a[i] = i * i % 7", {}, True),
        ("a[i] = i * i % k", {}, False),
        ("a[i] += len(a) % k", {}, True),
        ("x += a[i]", {}, True),
        ("x = 0.5 * x + a[i]", {}, False),
        ("x += a[i]; x += a[i - 1]", {"fastmath": True}, True),
        ("k ^= k >> 3; k ^= k >> 5; k ^= k >> 7", {}, False),
        ("if a[i] * a[i - 1] < 0: break", {}, False),
    ],
)
def test_strips_are_for_loops_that_counting_would_slow(body, options, has_strips):
    function = define(f"""
        def nest(a, x, k):
            for _ in range(k):
                for i in range(1, len(a)):
                    {body}
            return x, k
    """)
    arguments = np.arange(40.0), np.float64(1), 3
    scalar = standard_pipeline().drop("loops.jam").drop("loops.mask lanes").drop("loops.lanes")
    compiled = hooplc.jit(function, pipeline=scalar, **options)
    rules = {rewrite.rule for rewrite in compiled.compile_for(*arguments).rewrites}
    assert ("strip_mine" in rules) == has_strips
    assert_agrees(function, arguments, **options)


@pytest.mark.parametrize("family", spellings.FAMILIES)
def test_equal_loops_get_the_same_treatment(family):
    wanted = "jam_loop" if family is spellings.Product else "strip_mine"
    for name, function in spellings.spellings(family).items():
        compiled = hooplc.jit(function, backend="interpreter").compile_for(*family.arguments())
        assert wanted in {rewrite.rule for rewrite in compiled.rewrites}, name
