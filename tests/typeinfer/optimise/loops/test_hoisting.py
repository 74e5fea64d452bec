import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import trap

A = np.arange(10.0)


@marked(A, A, 2)
def test_a_while_loop_is_counted_once_its_bound_is_hoisted(a, b, k):
    i = 0
    while i < len(a) % k:  # +hoist_loop_bound +version_loop +strip_mine
        b[i] = a[i + 1]
        i += 1


@trap(0, 9)
def test_a_bound_that_changes(i, n):
    while i < n - 1:
        i += 1
        n -= 1
    return i


@trap(0, A)
def test_a_bound_in_memory(i, a):
    while i < a[9]:
        i += 1
        a[9] -= 1
    return i


@trap(A, 10, 1, 0)
def test_an_earlier_error(a, i, n, k):
    while a[i] < n // k:
        i += 1


@trap(0, 9)
def test_a_name_that_is_used_again(i, n):
    while (b := (n - 1)) > (b := i) + (b + 1):
        i += 1
    return i
