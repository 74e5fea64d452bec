"""Start-up, call overhead and the compile time of a long function: ours and Numba's, in seconds."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

PATIENCE = 20
SCRIPT = """\
from {} as jit

@jit(cache={})
def digit_sum(n):
    total = 0
    while n:
        total += n % 10
        n //= 10
    return total

assert digit_sum(1234) == 10
"""


def _decorators():
    import numba

    import hooplc

    return hooplc.jit, numba.njit


def whole_process(*, cache: bool) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        # Bytecode is kept, as it is for an installed copy.
        environment = {**os.environ, "HOOPLC_CACHE_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}

        def best_time(imported: str) -> float:
            script = Path(folder, f"with_{imported.split()[0]}.py")
            script.write_text(SCRIPT.format(imported, cache))
            command = [sys.executable, script]
            runs = timeit.Timer(lambda: subprocess.run(command, check=True, env=environment))
            return min(runs.repeat(6, 1))

        return [best_time("hooplc import jit"), best_time("numba import njit")]


def _item(items, i):
    return items[i]


def one_call() -> list[float]:
    names = ({"f": jit(_item), "items": np.ones(4)} for jit in _decorators())
    return [
        min(timeit.repeat("f(items, 1)", globals=n, number=10**5, repeat=9)) / 1e5 for n in names
    ]


def long_function(statements: int) -> list[float]:
    """Numba is stopped after `PATIENCE` seconds, and is then said to have taken that long."""
    branch = "    if x % {0} == 1:\n        total += x\n    else:\n        total -= {0}\n"
    body = "".join(branch.format(k + 2) for k in range(statements))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.py")
        path.write_text(f"def f(x):\n    total = 0\n{body}    return total\n")
        times = []
        for contender in range(2):
            with multiprocessing.get_context("spawn").Pool(1, _warm_up) as child:
                child.apply(int)  # waits for the warm-up
                try:
                    times.append(child.apply_async(_first_call, (contender, path)).get(PATIENCE))
                except multiprocessing.TimeoutError:
                    times.append(PATIENCE)
        return times


def _first_call(contender: int, path: Path) -> float:
    compiled = _decorators()[contender](runpy.run_path(str(path))["f"])
    return timeit.timeit(lambda: compiled(7), number=1)


def _warm_up() -> None:
    for jit in _decorators():
        jit(_item)(np.ones(1), 0)
