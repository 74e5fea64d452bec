"""No call overruns its thread's stack. Each test is a process, since a failure is a crash."""

import textwrap

import pytest

from tests.lower.mlir.marks import needs_mlir

PRELUDE = """
import threading, hooplc, numpy as np

def on_stack(kibibytes, call):
    def run():
        try:
            print(call())
        except (RecursionError, hooplc.CompileError) as error:
            print(type(error).__name__)
    try:
        threading.stack_size(kibibytes * 1024)
    except ValueError:  # below the least that this platform allows
        threading.stack_size(160 * 1024)
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()

def raising(pointer, *arguments):
    with pointer.raising():
        return pointer(*arguments)
"""


def printed(folder, script, **environment):
    return folder.output_of(PRELUDE + textwrap.dedent(script), **environment).splitlines()


@pytest.mark.parametrize("backend", ["llvm", pytest.param("mlir", marks=needs_mlir)])
def test_a_frame_larger_than_the_stack_raises_through_every_entry(folder, backend):
    script = f"""
        from hooplc.extend import operation
        def through_memory(m, i):
            memory = m.stack(600_000)
            m.store(i, m.offset(memory, i, 8))
            m.store(i, m.offset(memory, i * i, 8))
            return m.load(i.type, m.offset(memory, i * i * i, 8))
        @operation(int, result=int, expand=through_memory)
        def wide(i):
            return i
        def f(i):
            return wide(i) if isinstance(i, (int, np.int64)) else i
        jitted = hooplc.jit(f, backend="{backend}")
        vectorized = hooplc.vectorize(f, backend="{backend}")
        pointer = hooplc.c_function(f, int, backend="{backend}")
        calls = lambda: jitted(1), lambda: vectorized(np.arange(2)), lambda: raising(pointer, 1)
        print(jitted(0.5))
        for size in (256, 8192, 256):
            for call in calls:
                on_stack(size, call)
        on_stack(256, lambda: jitted(0.5))
    """
    refused = ["RecursionError"] * 3
    assert printed(folder, script) == ["0.5", *refused, "1", "[0 1]", "1", *refused, "0.5"]


def test_recursion_leaves_room_for_its_own_large_frames_and_for_lapack(folder):
    script = """
        from hooplc.extend import operation
        def through_memory(m, i):
            memory = m.stack(400_000)
            m.store(i, m.offset(memory, i & 3, 8))
            return m.load(i.type, m.offset(memory, i & 1, 8))
        @operation(int, result=int, expand=through_memory)
        def wide(i):
            return i
        def large(n):
            return large(n + 4) + wide(n)
        def invert(matrix, n):
            corner = float(np.linalg.inv(matrix)[0, 0]) if n % 2000 == 0 else 0.0
            return invert(matrix, n + 1) + corner
        def depth(n):
            return 1 + depth(n - 1) if n else 0
        on_stack(8192, lambda: hooplc.jit(large)(0))
        on_stack(8192, lambda: hooplc.jit(invert)(np.eye(200) + 0.001, 0))
        on_stack(8192, lambda: hooplc.jit(depth)(60_000))
    """
    found = printed(folder, script, OPENBLAS_NUM_THREADS="2")
    assert found == ["RecursionError", "RecursionError", "60000"]


def test_the_smallest_stack_can_compile_look_inside_and_recurse(folder):
    script = """
        def depth(n):
            return 1 + depth(n - 1) if n else 0
        on_stack(32, lambda: hooplc.vectorize(depth)(np.arange(3)))
        on_stack(32, lambda: hooplc.vectorize(depth)(np.ones(3, np.longdouble)))
        on_stack(32, lambda: raising(hooplc.c_function(depth, int), -1))
        on_stack(32, lambda: "entry" in hooplc.jit(depth).compile_for(int).assembly)
        on_stack(32, lambda: hooplc.jit(depth, backend="interpreter")(-1))
        on_stack(32, lambda: hooplc.bisect(depth, (3,)).verdict)

        from hooplc.extend import operation
        @operation(int, result=int)
        def through_python(n):
            return again(n)
        again = hooplc.jit(lambda n: through_python(n) + 1)
        again.compile_for(int)
        on_stack(64, lambda: again(0))
    """
    assert printed(folder, script) == [
        *("[0 1 2]", "CompileError", "RecursionError", "True"),
        *("RecursionError", "nothing fails", "RecursionError"),
    ]


def test_a_generator_is_resumed_on_a_smaller_stack_that_starts_at_the_same_place(folder):
    """With glibc, a large stack is unmapped when a later thread ends, and its place is reused."""
    script = """
        import time
        def endless(n):
            return endless(n + 1) + 1 if n else 0
        @hooplc.jit
        def steps(n):
            yield 0
            yield 1
            yield endless(n)
        next(generator := steps(1))
        for kibibytes, call in zip([65536, 65536, 45056], [int] + [generator.__next__] * 2):
            on_stack(kibibytes, call)
            time.sleep(0.02)
            on_stack(256, str)
            time.sleep(0.02)
    """
    assert list(filter(None, printed(folder, script))) == ["0", "1", "RecursionError"]
