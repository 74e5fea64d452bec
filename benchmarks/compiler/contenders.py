"""The kernels, and the ways to compile one.

Each module in `benchmarks/kernels` has a table `KERNELS`, from a function to (a function that makes
its arguments for a size, a size small enough for CPython, the size to time). Its list
`SET_ASIDE`, if it has one, names those that are never profiled or tuned for.

A module that imports `prange` is compiled with `parallel=True`. For Numba, each of its functions
is decorated. A module that needs more, such as `jitclass`, does it in `_for_numba()`.
"""

import importlib.util
import inspect
import sys
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent.parent / "kernels"
PLAIN_LOOPS = "float_loops", "indexing_loops", "integer_loops", "loop_shapes", "numeric_loops"


class Kernel(NamedTuple):
    module: str
    name: str
    is_set_aside: bool = False

    @property
    def names(self) -> set[str]:
        """Those that pick it on the command line."""
        return {self.module, self.name, *(["plain"] if self.module in PLAIN_LOOPS else [])}


def load(module: str):
    """A fresh copy, since Numba needs every callee in it decorated."""
    spec = importlib.util.spec_from_file_location(f"kernels_{module}", FOLDER / f"{module}.py")
    loaded = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def kernels():
    for path in sorted(FOLDER.glob("[!_]*.py")):
        module = load(path.stem)
        for function in getattr(module, "KERNELS", {}):
            yield Kernel(path.stem, function.__name__, function in getattr(module, "SET_ASIDE", ()))


def sizes(kernel: Kernel):
    """The kernel's entry in its table."""
    module = load(kernel.module)
    return module.KERNELS[getattr(module, kernel.name)]


def _hooplc(module: str, name: str, **options):
    import hooplc

    loaded = load(module)
    return hooplc.jit(getattr(loaded, name), parallel=hasattr(loaded, "prange"), **options)


def _numba(module: str, name: str, **options):
    import numba

    loaded = load(module)
    if is_parallel := hasattr(loaded, "prange"):
        loaded.prange = numba.prange
    getattr(loaded, "_for_numba", lambda: None)()
    for key, value in list(vars(loaded).items()):
        if inspect.isfunction(value) and value.__module__ == loaded.__name__:
            setattr(loaded, key, numba.njit(value, parallel=is_parallel and key == name, **options))
    return getattr(loaded, name)


CONTENDERS = {
    "hooplc": _hooplc,
    "mlir": lambda *kernel: _hooplc(*kernel, backend="mlir"),
    "numba": _numba,
    "numba checked": lambda *kernel: _numba(*kernel, boundscheck=True),
    "cpython": lambda module, name: getattr(load(module), name),
}
