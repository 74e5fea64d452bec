"""Calls whose bodies must not be copied into their callers."""

import hooplc
from tests.support import assert_same_as_cpython


def bound_if_zero(n):
    if n == 0:
        x = n + 7
    return x


def test_a_variable_of_the_callee_is_unbound_at_each_call():
    def twice(n):
        return bound_if_zero(n) + bound_if_zero(n + 1)

    assert_same_as_cpython(twice, (0,))


def refuse(n):
    raise ValueError("no")


def test_a_callee_that_never_returns():
    assert_same_as_cpython(lambda n: refuse(n) if n else 1, (0,), (1,))


def quotient_or_zero(a, b):
    try:
        return a // b
    except ZeroDivisionError:
        return 0


def test_a_callee_with_a_handler_is_called_under_another():
    def outer(a, b):
        try:
            return quotient_or_zero(a, b) + 10 // a
        except ZeroDivisionError:
            return -1

    assert_same_as_cpython(outer, (6, 3), (6, 0), (0, 3), (0, 0))


def test_a_nested_function_keeps_what_it_captured():
    def outer(n, k):
        def scaled(x):
            return x * k

        return scaled(n)

    assert_same_as_cpython(outer, (3, 5))


def test_a_callee_keeps_its_own_dialect():
    inner = hooplc.jit(lambda n: 1 if n else 0.5, promote=True)
    assert repr(hooplc.jit(lambda n: inner(n))(1)) == "1.0"
