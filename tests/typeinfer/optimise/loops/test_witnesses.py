import math

import numpy as np
import pytest

from tests.typeinfer.snippets import assert_agrees


def test_a_bound_that_the_loop_changes():
    def closing_in(n):
        i = 0
        while i < n:
            n -= 1
            i += 1
        return i, n

    assert_agrees(closing_in, (0,), (9,), (1000,))


def test_a_second_variable_beside_a_sum():
    def sum_and_parity(a):
        t = c = 0
        for x in a:
            t += int(x)
            c ^= int(x)
        return t, c

    assert_agrees(sum_and_parity, (np.where(np.arange(70) == 33, 2**40, np.arange(70)),))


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
