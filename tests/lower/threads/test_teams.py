"""The pool of threads, as a process sees it."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hooplc
from hooplc import prange
from lower.runtime.threads import POOL
from tests.threads import assert_threaded, eagerly, reals


@hooplc.jit(promote=True)  # and so it is not inlined
def steps(n):
    count = 0
    for i in prange(n):
        while i:
            i //= 2
            count += 1
    return count


def test_the_count_is_checked(monkeypatch):
    for wrong, error in (0, ValueError), (257, ValueError), (2.0, TypeError), (True, TypeError):
        with pytest.raises(error, match="the number of threads"):
            hooplc.set_num_threads(wrong)
    monkeypatch.setenv("HOOPLC_NUM_THREADS", "5")
    assert hooplc.get_num_threads() == 5
    monkeypatch.setenv("HOOPLC_NUM_THREADS", "many")
    hooplc.set_num_threads(None)
    with pytest.raises(ValueError, match="HOOPLC_NUM_THREADS must be a number from 1 to 256"):
        steps(10**5)
    monkeypatch.delenv("HOOPLC_NUM_THREADS")
    assert steps(10**5) == 1568929


def test_nesting_and_calls_from_several_threads():
    def nested(n):
        total = 0
        for i in prange(n):
            total += steps(i)
        return total

    with eagerly(), ThreadPoolExecutor(4) as executor:
        want = sum(map(steps, range(400)))
        for compiled in hooplc.jit(nested), hooplc.jit(nested, nogil=True):
            assert set(executor.map(compiled, [400] * 16)) == {want}


def test_helpers_make_arrays_recurse_and_call_numpy():
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    def work(out, start, axis):
        a = np.ones((len(out), 4))
        for i in prange(len(out)):
            out[i] = depth(start + i) + np.sort(a[i] * i, axis)[0]

    cases = (reals(99), 0, 0), (reals(99), -1, 0), (reals(99), 0, 1)
    assert_threaded(work, *cases[::2])
    with eagerly(), pytest.raises(RecursionError):
        hooplc.jit(work)(reals(99), -99, 0)


def test_ctrl_c_stops_every_thread():
    @hooplc.jit
    def forever(n, first):
        for i in prange(n):
            while i >= first:
                i = i % 7 + first

    with eagerly():
        forever(9, 9)
        for first in (0, 8):  # the leader is in a chunk, or may be waiting for a helper
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            with pytest.raises(KeyboardInterrupt):
                forever(9, first)
        assert all(seat.state < 2 for seat in POOL.seats)
        assert steps(10**5) == 1568929


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_short_loops_affinity_fork_and_the_cache(folder):
    script = """
        import os, sys, warnings, hooplc
        warnings.simplefilter("error")
        @hooplc.jit(cache=True)
        def steps(n):
            count = 0
            for i in hooplc.prange(n):
                while i:
                    i //= 2
                    count += 1
            return count
        def report(n): print(steps(n), len(os.listdir("/proc/self/task")), flush=True)
        hooplc.set_num_threads(3)
        report(9)
        report(10**5)
        if not (child := os.fork()):
            report(10**5)
            os._exit(0)
        os.waitpid(child, 0)
        hooplc.set_num_threads(None)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        report(10**5)
        print("typeinfer" in sys.modules)
    """
    lines = ["21 1", "1568929 3", "1568929 3", "1568929 1"]
    assert folder.output_of(script).splitlines() == [*lines, "True"]
    assert folder.python("script.py").stdout.splitlines() == [*lines, "False"]
