import numpy as np

import hooplc
from tests.support import assert_same_as_cpython


def allocates(function, *arguments):
    return "allocate" in hooplc.jit(function).compile_for(*arguments).ssa


def tally(n):
    total = 0.0
    for i in range(n):
        counts = np.zeros(3)
        counts[i % 3] += i
        total += (counts * np.array([1.0, 2.0, 4.0])).sum()
    return total


def carried(n):
    point = np.array([1.0, 0.0])
    for _ in range(n):
        following = np.zeros(2)
        following[0] = point[1]
        following[1] = point[0] + point[1]
        point = following
    return point[0]


def returned(n):
    return np.array([n, n])[1:]


def test_a_small_array_that_stays_in_its_iteration_is_on_the_stack():
    assert not allocates(tally, 1)
    assert_same_as_cpython(tally, (10,))


def test_one_that_escapes_is_not():
    for function in (carried, returned):
        assert allocates(function, 1)
        assert_same_as_cpython(function, (10,))
