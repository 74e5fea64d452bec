import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hooplc


def triangle(n, start):
    for i in range(n):
        start += i
    return start


def test_first_calls_from_many_threads():
    compiled, barrier = hooplc.jit(triangle), threading.Barrier(8)

    def call(number):
        barrier.wait()
        return [compiled(100, kind(number)) for kind in (int, float, np.int32)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, range(8))) == [[4950 + number] * 3 for number in range(8)]
    assert len(compiled._compilations) == 3


def count_until_stopped(state):
    while state[1] == 0:
        state[0] += 1
    return state[0]


@pytest.mark.parametrize("nogil", [False, True])
def test_other_threads_run_during_a_long_loop(nogil):
    compiled, state = hooplc.jit(count_until_stopped, nogil=nogil), np.zeros(2, np.int64)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(compiled, state)
        while state[0] == 0 and not running.done():
            pass
        state[1] = 1
        assert running.result() > 0


def test_nogil_releases_the_gil():
    assert "PyEval_SaveThread" in hooplc.jit(triangle, nogil=True).compile_for(1, 1).llvm_ir
    assert "PyEval_SaveThread" not in hooplc.jit(triangle).compile_for(1, 1).llvm_ir


def inverse(x):
    return 1 // x


def test_an_error_without_the_gil_reaches_its_own_thread():
    compiled = hooplc.jit(inverse, nogil=True)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(compiled, i % 2) for i in range(400)]
    assert [type(future.exception()) for future in futures] == [ZeroDivisionError, type(None)] * 200


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthreads")
@pytest.mark.parametrize("stack_size", [64 * 1024, 512 * 1024, 0])
@pytest.mark.parametrize("nogil", [False, True])
def test_runaway_recursion_raises_on_any_stack(folder, stack_size, nogil):
    script = f"""
        import threading, hooplc
        @hooplc.jit(nogil={nogil})
        def even(n):
            return n == 0 or odd(n - 1)
        def odd(n):
            return n != 0 and even(n - 1)
        def work():
            try:
                even(-1)
            except RecursionError:
                print("raised", even(100))
        threading.stack_size({stack_size})
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        work()
    """
    assert folder.output_of(script).splitlines() == ["raised True"] * 2


ENDLESS = {
    "while": "while n: n = n * 3 % 7",
    "for": "for i in range(2**62): x += i * 0.5",
    "nested": "for i in range(2**62):\n            for j in range(3): x = x * 0.5 + j",
    "recursion": "n = fibonacci(90)",
    "callee": "for i in range(2**62): n ^= fibonacci(i % 2 + 20)",
    "arrays": "for i in range(2**62): x += float((np.ones(100_000) * x).sum()) % 1.0",
    "numpy": "for i in range(2**62): x = float(np.linalg.det(np.eye(200) * x))",
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_ctrl_c_stops_a_loop_that_would_never_end(folder, kind):
    script = f"""if True:
    import os, signal, threading, traceback, hooplc, numpy as np
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
    @hooplc.jit(nogil={kind == "for"})
    def endless(n, x):
        {ENDLESS[kind]}
        return n, x
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless.compile_for(1, 1.0)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        endless(1, 1.0)
    except KeyboardInterrupt as error:
        print(traceback.extract_tb(error.__traceback__)[1].name)
    """
    assert folder.output_of(script) == "endless"


def test_a_child_forked_from_a_small_stack_compiles_on_a_larger_one(folder):
    script = """
        import os, threading, hooplc
        from lower.runtime.stack import stack_size
        sizes = []
        def fork():
            if os.fork() == 0:
                rules = [lambda *_: sizes.append(stack_size())]
                result = hooplc.jit(lambda x: x + 1, rules=rules)(1)
                print(result, min(sizes) > 1 << 20, flush=True)
                os._exit(0)
            os.wait()
        threading.stack_size(1 << 16)
        threading.Thread(target=fork).start()
    """
    folder.write("script.py", script)
    assert folder.python("-W", "ignore", "script.py").stdout == "2 True\n"
