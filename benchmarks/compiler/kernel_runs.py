"""Run time, compile time and peak memory of the kernels, with a process for each contender."""

import multiprocessing
import os
import re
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

ROUNDS = 7
MOST_SECONDS = 0.6
"""A kernel that has run for so long, twice or more, gets no further round."""
OURS = "hooplc", "mlir"


class Row(NamedTuple):
    kernel: Kernel
    run: dict[str, float]
    first_call: dict[str, float]
    peak_bytes: dict[str, int]
    """Of the process, which has by now compiled and run this kernel and those before it."""


class Failure(NamedTuple):
    kernel: Kernel
    contender: str
    reason: str
    of_cpython: float | None = None
    """If only a peer fails, our run time as a share of CPython's."""

    @property
    def is_ours(self) -> bool:
        return self.contender in OURS


def measure(kernels: list[Kernel], keys: list[str], *, avx2: bool) -> Iterator[Row | Failure]:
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

        def measured(kernel: Kernel) -> Row | Failure:
            first_call = {}
            for key in keys:
                try:
                    first_call |= ask(_compile, kernel, of=[key])
                except RuntimeError as error:
                    share = None if key in OURS else ask(_of_cpython, kernel, of=keys[:1])[keys[0]]
                    return Failure(kernel, key, str(error), share)
                if key in OURS and (fault := ask(_difference, kernel, of=[key])[key]):
                    return Failure(kernel, key, fault)
            run, start = ask(_run), perf_counter()
            for _ in range(ROUNDS - 1):
                again = ask(_run, of=[key for key in keys if key != "cpython"])
                run |= {key: min(run[key], seconds) for key, seconds in again.items()}
                if perf_counter() - start > MOST_SECONDS:
                    break
            return Row(kernel, run, first_call, ask(_peak_bytes))

        yield from map(measured, kernels)


# The rest runs in a contender's process.

_current = {}


def _start(key: str, avx2: bool) -> None:
    warnings.simplefilter("ignore")
    _current["key"] = key
    if avx2:
        _hide_avx512()
    _compile(Kernel("_warm_up", "total"))  # no kernel pays for loading the compiler


def _hide_avx512() -> None:
    """Each compiler asks LLVM what the processor has, and NumPy reads its own setting."""
    from lower.runtime import llvm

    assert "numpy" not in sys.modules and "lower.llvm.codegen" not in sys.modules
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    triple, cpu, features = llvm.host()
    features = os.environ["NUMBA_CPU_FEATURES"] = re.sub(r"\+(avx512|avx10)", r"-\1", features)
    llvm.host = lambda: (triple, cpu, features)


def _seconds(size: int) -> float:
    arguments = _current["make"](size)
    start = perf_counter()
    _current["function"](*arguments)
    return perf_counter() - start


def _compile(kernel: Kernel) -> float:
    _current["make"], _current["small"], _current["large"] = contenders.sizes(kernel)
    try:
        _current["function"] = CONTENDERS[_current["key"]](kernel.module, kernel.name)
        return _seconds(_current["small"])
    except Exception as error:  # it may not survive pickling
        raise RuntimeError(f"{type(error).__name__}: {error}".splitlines()[0]) from None


def _difference(kernel: Kernel) -> str | None:
    from tests.support import difference, outcome  # Numba's memory is measured without it

    plain = CONTENDERS["cpython"](kernel.module, kernel.name)
    got, want = (
        outcome(each, _current["make"](_current["small"])) for each in (_current["function"], plain)
    )
    return difference(got, want, 1e-9)


def _run() -> float:
    return _seconds(_current["large"])


def _of_cpython(kernel: Kernel) -> float:
    ours = min(_run() for _ in range(ROUNDS))
    _current["function"] = CONTENDERS["cpython"](kernel.module, kernel.name)
    return ours / _run()


def _peak_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/status") as status:  # on Linux, ru_maxrss starts at the parent's
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
