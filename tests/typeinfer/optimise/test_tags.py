"""`split_tags` leaves plain numbers, and only the tags that something reads."""

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython

A = np.arange(1.0, 4.0)


def final_graph(function, *arguments):
    return str(hooplc.jit(function, backend="interpreter").compile_for(*arguments).graph)


def smoothed(a, out):
    level = 0.0
    for i in range(len(a)):
        level = level * 0.5 + a[i]
        out[i] = max(level / 2, 0.0)


def test_a_tag_that_nothing_reads_leaves_no_trace():
    graph = final_graph(smoothed, A, A)
    assert "tag" not in graph and "|" not in graph


def mean(a, n):
    total = 0.0
    for x in a:
        total += x
    return float(total / n)


def maybe_unbound(a, n):
    if n:
        x = 0.0
        for item in a:
            x = item
    if n > 1:
        x = None
    return x


def bound_from_a_wide_union(a, n):
    if n:
        x = 0.5 if n == 1 else a[0] if n == 2 else None
        if x is None:
            return 1.5
    return x


@pytest.mark.parametrize("function", [mean, maybe_unbound, bound_from_a_wide_union])
def test_a_tag_stays_where_it_shows(function):
    assert_same_as_cpython(function, *[(a, n) for a in (A, A[:0]) for n in range(4)])


def test_an_exception_gets_the_number_as_it_is():
    def fail(a):
        total = 0.0
        for x in a:
            total += x
        raise ValueError(total)

    with pytest.raises(ValueError) as caught:
        hooplc.jit(fail)(A[:0])
    assert type(caught.value.args[0]) is float


def test_a_python_int_raises_where_numpys_wraps():
    doubled = hooplc.jit(lambda p, n, m: int((n if p else m) * 2))
    assert doubled(False, 2**62, np.int64(2**62)) == -(2**63)
    with pytest.raises(OverflowError):
        doubled(True, 2**62, np.int64(2**62))
