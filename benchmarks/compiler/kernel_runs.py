"""Run time, compile time and peak memory of each kernel."""

import multiprocessing
import resource
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter
from typing import NamedTuple

from benchmarks.compiler.contenders import CONTENDERS, kernels

ROUNDS = 7


class Row(NamedTuple):
    module: str
    name: str
    run: dict[str, float]
    first_call: dict[str, float]
    peak_bytes: dict[str, int]


def seconds(function, arguments) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def measure(module: str, name: str, spec, contenders: list[str], with_memory: bool) -> Row:
    from tests.support import (
        difference,
        outcome,
    )  # not above: Numba's memory is measured without us

    make, small, large = spec
    functions = {key: CONTENDERS[key](module, name) for key in contenders}
    compiled = {key: function for key, function in functions.items() if key != "cpython"}
    first_call = {key: seconds(function, make(small)) for key, function in compiled.items()}

    want = outcome(CONTENDERS["cpython"](module, name), make(small))
    for key in compiled.keys() & {"hooplc", "mlir"}:
        if fault := difference(outcome(compiled[key], make(small)), want, 1e-9):
            sys.exit(f"{name} is wrong under {key}: {fault}")

    # The contenders take turns, so that a noisy moment hits them alike.
    rounds = [{key: seconds(f, make(large)) for key, f in compiled.items()} for _ in range(ROUNDS)]
    run = {key: min(times[key] for times in rounds) for key in compiled}
    if "cpython" in functions:
        with warnings.catch_warnings(action="ignore"):
            run["cpython"] = seconds(functions["cpython"], make(large))
    keys = ("hooplc", "numba") if with_memory else ()
    return Row(module, name, run, first_call, {key: _peak(key, module, name) for key in keys})


def _peak(*job: str) -> int:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        return fresh_process.submit(_compile_and_run, *job).result()


def _compile_and_run(contender: str, module: str, name: str) -> int:
    make, _, large = next(spec for *kernel, spec in kernels() if kernel == [module, name])
    CONTENDERS[contender](module, name)(*make(large))
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/status") as status:  # on Linux, ru_maxrss starts at the parent's
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
