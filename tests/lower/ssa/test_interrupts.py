import math
import signal

import numpy as np
import pytest

import hooplc
from hooplc.extend import Library
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import assert_agrees, define
from typeinfer.ir import work

MAX = 2**63 - 1
LOOPS = {
    "up": "for i in range(lo, hi):\n        t ^= i",
    "down": "for i in range(hi, lo, -3):\n        t = t // 2 + i % 8",
    "inclusive": "while lo <= hi - 1:\n        t ^= lo\n        lo += 1",
    "any step": "for i in range(lo, hi, t + 1):\n        t ^= i",
    "short inner": "for i in range(lo, hi):\n        for j in range(3):\n            t ^= i >> j",
    "versioned": "for i in range(lo, hi):\n        t += i % 2",
    "checked copy": "for i in range(lo, hi):\n        t += (i & 1) * 2**31 - 2**30",
}


def looping(name):
    return define(f"def loop(lo, hi):\n    t = 0\n    {LOOPS[name]}\n    return t, lo")


@pytest.mark.parametrize("name", LOOPS)
def test_chunks_cover_the_range_exactly(name, monkeypatch):
    monkeypatch.setattr(work, "FULL_BUDGET", 200)
    cases = [(0, n) for n in range(-1, 70)] + [(MAX - 50, MAX), (-MAX - 1, 49 - MAX), (MAX, -MAX)]
    assert_agrees(looping(name), *cases, backends=["llvm"])


class Alarm(Exception):
    pass


def assert_is_interrupted(compiled, *arguments, after=0.02):
    def ring(*_):
        raise Alarm

    compiled.compile_for(*arguments)
    before = signal.signal(signal.SIGALRM, ring)
    try:
        with pytest.raises(Alarm):
            signal.setitimer(signal.ITIMER_REAL, after)
            compiled(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("name", LOOPS)
def test_a_signal_stops_a_loop_that_would_run_for_years(name):
    assert_is_interrupted(hooplc.jit(looping(name)), 0, 2**60)


def test_a_signal_stops_a_loop_over_an_array_that_takes_no_memory():
    @hooplc.jit
    def total(a):
        t = 0.0
        for x in a:
            t += x
        return t

    assert_is_interrupted(total, np.broadcast_to(1.0, 2**55))


def test_a_signal_stops_a_library_loop_after_an_operation_that_overspent():
    library = Library()

    @library.implements(math.dist)
    def settle(a, n):
        x = a.sum()
        while n > 0:
            x, n = x * 0.5 + 1.0, n - 1 + (x < 0)
        return x

    compiled = hooplc.jit(lambda a, n: math.dist(a, n), tables=[library])
    assert_is_interrupted(compiled, np.broadcast_to(1.0, work.FULL_BUDGET), 2**60)


def short_loops(x):
    for i in range(200):
        for j in range(200):
            x = x * 0.5 + i - j
    return x


def assert_stops_before_its_end(step, repeats, *arguments):
    """A handler also runs once a call has returned, so the loop records that it got that far."""
    text = f"""
        def repeat(ended, n, x, y):
            for _ in range(n):
                {step}
            ended[0] = True
            return y
    """
    ended = np.zeros(1, bool)
    repeat = hooplc.jit(define(text, short_loops=short_loops))
    assert_is_interrupted(repeat, ended, repeats, *arguments, after=0.002)
    assert not ended[0]


def test_the_short_loops_of_a_callee_are_counted():
    # Were each call to count as one step, these would all run before the first look.
    assert_stops_before_its_end("y = short_loops(y)", 20_000, None, 0.0)


@pytest.mark.parametrize(
    "step", ["x[:] += x % y", "y += (x // 0.7).argmax()", "y += np.fmod(x, y).max() * 1e-9"]
)
def test_remainders_of_whole_arrays_count_as_much_work(step):
    # Were each item to count as one step, these would all run before the first look.
    assert_stops_before_its_end(step, 300, 1e300 * np.linspace(1, 2, 1000), 0.7)


@pytest.mark.parametrize("step", ["x % y", "x // y", "math.fmod(x, y)", "np.float64(x) % y"])
def test_a_remainder_of_floats_counts_as_much_work(step):
    text = f"def slow(x, y):\n    return {step}"
    graph = hooplc.jit(define(text, math=math, np=np)).compile_for(1e308, 3e-300).graph
    assert work.work_of(graph.graph.nodes()) > 200


def long_loop_in_a_short_one_in_a_long_one(n, m):
    total = 0
    for i in range(n):
        for _ in range(2):
            for j in range(m):
                total ^= i * 8 + j + total // 2
    return total, i


def test_a_loop_in_chunks_inside_another_keeps_its_own_limit():
    assert_same_as_cpython(long_loop_in_a_short_one_in_a_long_one, (3, 7), (7, 3), (5, 0))
