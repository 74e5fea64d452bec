"""Run time, compile time and peak memory of the kernels, with a process for each contender."""

import multiprocessing
import os
import resource
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from time import perf_counter
from typing import NamedTuple

from benchmarks.compiler import contenders
from benchmarks.compiler.contenders import CONTENDERS, Kernel

ROUNDS = 5
OURS = "hooplc", "mlir"


class Row(NamedTuple):
    kernel: Kernel
    run: dict[str, float]
    first_call: dict[str, float]
    peak_bytes: dict[str, int]
    """Of the process, which has by now compiled and run this kernel and those before it."""


def measure(kernels: list[Kernel], keys: list[str], *, avx2: bool) -> Iterator[Row]:
    """A row for each of some kernels, from processes that do nothing else."""
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {
            key: stack.enter_context(ProcessPoolExecutor(1, spawn, _start, (key, avx2)))
            for key in keys
        }

        def ask(job, *arguments, of=keys):
            """The contenders take turns, so that a noisy moment hits them alike."""
            return {key: workers[key].submit(job, *arguments).result() for key in of}

        compiled = [key for key in keys if key != "cpython"]
        for kernel in kernels:
            first_call = ask(_compile, kernel)
            for key, fault in ask(_difference, kernel, of={*OURS} & {*keys}).items():
                if fault:
                    sys.exit(f"{kernel.name} is wrong under {key}: {fault}")
            rounds = [ask(_run, of=compiled if n else keys) for n in range(ROUNDS)]
            run = {key: min(times[key] for times in rounds if key in times) for key in keys}
            yield Row(kernel, run, first_call, ask(_peak_bytes))


# The rest runs in a contender's process.

_current = {}


def _start(key: str, avx2: bool) -> None:
    warnings.simplefilter("ignore")
    _current["key"] = key
    if avx2:
        _hide_avx512()
    _compile(Kernel("_warm_up", "total"))  # no kernel pays for loading the compiler


def _hide_avx512() -> None:
    """Both compilers ask llvmlite what the processor has, and NumPy reads its own setting."""
    import llvmlite.binding as llvm

    assert "numpy" not in sys.modules
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    features = llvm.get_host_cpu_features()
    features.update({name: False for name in features if name.startswith(("avx512", "avx10"))})
    llvm.get_host_cpu_features = llvm.targets.get_host_cpu_features = lambda: features
    if _current["key"] in OURS:
        from lower.runtime.loading import host

        assert "+avx512" not in host()[2]


def _seconds(size: int) -> float:
    arguments = _current["make"](size)
    start = perf_counter()
    _current["function"](*arguments)
    return perf_counter() - start


def _compile(kernel: Kernel) -> float:
    _current["make"], _current["small"], _current["large"] = contenders.sizes(kernel)
    _current["function"] = CONTENDERS[_current["key"]](kernel.module, kernel.name)
    return _seconds(_current["small"])


def _difference(kernel: Kernel) -> str | None:
    from tests.support import difference, outcome  # Numba's memory is measured without it

    plain = CONTENDERS["cpython"](kernel.module, kernel.name)
    got, want = (
        outcome(each, _current["make"](_current["small"])) for each in (_current["function"], plain)
    )
    return difference(got, want, 1e-9)


def _run() -> float:
    return _seconds(_current["large"])


def _peak_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/status") as status:  # on Linux, ru_maxrss starts at the parent's
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
