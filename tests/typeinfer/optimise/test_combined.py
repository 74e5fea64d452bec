import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import refusal


@marked(1)
def test_constants_fold_and_prune(n):
    k = 2 * 3  # +fold
    if k > 5:  # +propagate_constants +prune_branch
        n += k  # +specialise -fold
    else:
        n = None  # -specialise
    if n > 5:  # -prune_branch
        return k // 0  # -fold
    return n


@marked(1)
def test_a_constant_survives_a_loop_that_only_a_dead_branch_would_change(n):
    x = 1
    while n > 0:
        if x != 1:  # +prune_branch
            x += 0.5
        n -= 1  # -fold
    return x


@marked(1)
def test_a_speculation_is_withdrawn(n):
    x = 0
    for _ in range(n):
        if x == 0:  # -prune_branch
            x = n
    return x


@marked(1)
def test_a_check_for_an_unbound_variable_stays_only_if_it_may_fail(n):
    always = True
    if always:
        x = n
    if n:
        y = n
    x += 1  # +settle_bound_check
    return y  # -settle_bound_check


def double(x):
    return x + x


def triangle(n):
    total = 0
    for i in range(n):
        total += i
    return total


def factorial(n):
    return n * factorial(n - 1) if n else 1


def calls(n):
    a = double(n)  # +inline
    b = triangle(n)  # -inline
    c = factorial(n)  # -inline
    return a + b + c + double(double(4))


test_small_functions_are_inlined = marked(1)(calls)


def test_inlining_keeps_the_result():
    assert_same_as_cpython(calls, (0,), (5,))


def test_a_constant_takes_the_type_of_what_is_added_to_it():
    def motion(pushes, dt):
        x = v = 0.0
        for push in pushes:
            x += v * dt
            v += push
        return x, v

    assert_same_as_cpython(motion, (np.arange(1, 5, dtype=np.float32), 0.5))


def test_a_mismatch_names_both_assignments():
    def mean(items):
        total = 0
        for x in items:
            total += x
        return total

    text = refusal(mean, np.ones(3))
    assert "'total' is int on one path and float64 on another" in text
    assert "int here" in text and "float64 here" in text
    assert "write `total = 0.0`" in text
    assert hooplc.jit(mean, promote=True)(np.ones(3)) == 3.0


def test_a_mismatch_that_nothing_reads_is_no_error():
    def unread(n):
        x = 1 if n else 0.5
        x = n
        return x

    assert_same_as_cpython(unread, (0,), (1,))


def test_every_error_comes_at_once_but_none_that_only_follows():
    def faulty(n):
        x = n + None
        y = x * 2
        return y, n[0]

    with pytest.raises(hooplc.CompileError) as caught:
        hooplc.jit(faulty)(1)
    first = faulty.__code__.co_firstlineno
    assert [error.span.lineno - first for error in caught.value.diagnostics] == [1, 3]


def test_an_error_does_not_hide_behind_its_own_result():
    def circular(x, n):
        for _ in range(n):
            t = x * 2
            x = t @ t
        return x

    assert "unsupported operand types for @: int and int" in refusal(circular, 1, 1)
