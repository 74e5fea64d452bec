"""Memory lives exactly as long as something refers to it."""

import gc
import random
import sys
import tracemalloc
import weakref
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython


@contextmanager
def traced():
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


def halves(a, depth):
    if depth == 0:
        return a[: len(a) // 2] + 1.0
    for _ in range(2):
        a = halves(a, depth - 1)
    return a


def churn(a, n, i):
    made = np.zeros(n)
    kept = a[1:] if i % 2 else made[::2]
    for step in range(3):
        kept, made = made + step, np.sort(kept)
    made[1:] = made[:-1] * 2
    if i == 7:
        raise KeyError(kept[0])
    return made[i], kept[1:], a, halves(a, 1)[i // 3]


@pytest.mark.parametrize("nogil", [False, True])
def test_calls_that_allocate_slice_and_raise_leak_nothing(nogil):
    compiled, array, choose = hooplc.jit(churn, nogil=nogil), np.ones(9), random.Random(0).choice

    def run(count):
        for _ in range(count):
            with suppress(IndexError, KeyError, ValueError):
                compiled(array, choose([-1, 0, 5, 40, 9000]), choose(range(9)))
        gc.collect()
        return [sys.getrefcount(each) for each in (array, array.dtype, np.ndarray)]

    with traced() as memory:
        counts, before = run(200), memory()[0]
        assert run(2000) == counts
        assert memory()[0] - before < 4000


def test_a_view_keeps_its_base_alive():
    base = np.arange(5.0)
    watch, view = weakref.ref(base), hooplc.jit(lambda a: a[2:])(base)
    del base
    assert view.base is watch() and view.tolist() == [2, 3, 4]
    del view
    assert watch() is None


def test_a_result_outlives_its_function():
    compiled = hooplc.jit(lambda n: np.full(n, 7)[1:])
    first, second = compiled(4), compiled(4)
    del compiled
    gc.collect()
    first[:] = 0
    assert type(second) is np.ndarray and second.tolist() == [7, 7, 7]


def test_a_block_is_not_reused_while_it_is_held():
    def history(n, steps):
        older = old = np.zeros(n)
        first = old[:0]
        for step in range(steps):
            new = np.zeros(n + step % 2)[:n]
            new += old + older + 1
            if step == 1:
                first = new[::-1]
            older, old = old, new
        return first, older, old

    assert_same_as_cpython(history, (3, 9), (20_000, 5))


def test_only_an_allocation_in_a_loop_reuses_its_block():
    def growing(n):
        total = np.zeros(n).sum()
        for size in range(1, n):
            block = np.zeros(size * 40)
            total += block[-1] + block[0]
            block[:] = 1
        return total

    rewrites = hooplc.jit(growing).compile_for(int).rewrites
    lines = {each.node.span.lineno for each in rewrites if each.rule == "reuse_buffer"}
    assert lines == {growing.__code__.co_firstlineno + 3}
    assert_same_as_cpython(growing, (300,))


def test_large_temporaries_are_freed_when_they_die():
    def stages(n):
        total = 0.0
        for _ in range(3):
            first = np.ones(n)
            total += first[0]
            second = np.zeros(n)
            total += (second * 2 + 1).sum()
        return total

    compiled = hooplc.jit(stages)
    compiled(1)
    with traced() as memory:
        assert compiled(10**6) == 3 * (10**6 + 1)
        assert 8e6 <= memory()[1] < 8.1e6
