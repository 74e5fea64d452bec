import numpy as np
import pytest

from tests.support import assert_same_as_cpython
from tests.typeinfer.marks import marked
from typeinfer.optimise import inlining


@pytest.fixture(autouse=True)
def without_inlining(monkeypatch):
    monkeypatch.setattr(inlining, "MOST_NODES", 0)


def square(x):
    return x * x


def total(a):
    t = 0.0
    for v in a:
        t += v
    return t


def halve(x):
    while x > 1:
        x /= 2
    return x


def spoil(a):
    a[0] = 9


@marked(np.ones(3), 2.0)
def test_a_call_is_dead_if_it_only_computes_and_ends(a, x):
    square(x)  # +summarise_call +remove_dead_code
    total(a)  # +remove_dead_code
    halve(x)  # +summarise_call -remove_dead_code
    return spoil(a)  # -remove_dead_code


def around_calls(a, x):
    first = a * 2  # +fuse
    x = square(x) + first.sum()
    second = a * 3  # -fuse
    x = total(a) + second.sum()
    third = a * 4  # -fuse
    spoil(a)
    return x + third.sum()


def test_an_expression_is_fused_across_a_call_that_neither_stores_nor_polls():
    marked(np.ones(3), 2.0)(around_calls)()
    assert_same_as_cpython(around_calls, (np.ones(3), 2.0))
