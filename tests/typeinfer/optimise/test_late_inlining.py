import traceback

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython


def rules_of(function, *arguments):
    compiled = hooplc.jit(function, backend="interpreter", verify=True).compile_for(*arguments)
    return {each.rule for each in compiled.rewrites}


def total_of(a, stop, start=0):
    total = 0
    for i in range(start, stop):
        total += a[i]
    return total


def test_a_loop_that_is_called_in_a_loop_joins_the_nest():
    def sums(a, b, n):
        found = 0.0
        for i in range(n):
            found += a[0] * total_of(a, i) - total_of(b, start=1, stop=i + 1)
        return found + total_of(a, n)

    a, b = np.arange(5), np.arange(9, dtype=np.int8)
    assert "inline_loop" in rules_of(sums, a, b, 5)
    assert_same_as_cpython(sums, (a, b, 5), (a, b, 7))


def rounded_if(wanted, x):
    for _ in range(2):
        x = x + 1
    if wanted:
        return 1
    return np.int64(x)


def test_a_copy_that_would_change_the_result_type_is_dropped():
    def last(n):
        while True:
            found = rounded_if(True, n)
            if (n := n - 1) < 0:
                return found

    def outer(n):
        return last(n) + 1

    assert "inline_loop" not in rules_of(last, 3)
    assert_same_as_cpython(outer, (3,))


def scaled(x, *factors):
    for _ in range(2):
        x *= factors[0]
    return x


def test_arguments_that_are_gathered_into_a_tuple():
    def total_scaled(n, k):
        total = 0
        for i in range(n):
            total += scaled(i, k, n)
        return total

    assert_same_as_cpython(total_scaled, (4, 3))


def test_a_callee_keeps_its_own_dialect():
    @hooplc.jit(promote=True)
    def doubled(n):
        for _ in range(n):
            n *= 2
        return n

    def total(n):
        found = 0
        for i in range(n):
            found += doubled(i)
        return found

    assert "inline_loop" not in rules_of(total, 3)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def halves(a, depth=0):
    if len(a) == 1:
        return 8 // int(a[0])
    left = halves(a[: len(a) // 2] * 1, depth + 1)
    return left - halves(a[len(a) // 2 :])


def ping(n):
    return ping(n - 1) + pong(n - 1) if n > 0 else 1


def pong(n):
    return ping(n - 1) * 2


def test_recursion_is_inlined():
    assert "inline_recursion" in rules_of(fibonacci, 1) & rules_of(halves, np.arange(2))
    assert_same_as_cpython(fibonacci, *((n,) for n in range(9)))
    assert_same_as_cpython(halves, (np.arange(1, 12),), (np.arange(-5, 5),))
    assert_same_as_cpython(ping, (7,))


def count_down(n):
    return count_down(n - 1) + 1 if n > 0 else 1 // n


def test_each_level_is_a_frame_of_the_traceback():
    with pytest.raises(ZeroDivisionError) as caught:
        hooplc.jit(count_down)(6)
    assert [each.name for each in traceback.extract_tb(caught.tb)].count("count_down") == 7


def guarded(n):
    try:
        return 6 // (n - 1) if n < 2 else guarded(n - 1) + 1
    except ZeroDivisionError:
        return -n


def test_a_function_that_catches_is_not_copied():
    assert_same_as_cpython(guarded, (4,))
