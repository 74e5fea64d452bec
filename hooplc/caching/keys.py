"""The parts of a key that are not the function: this installation, and the argument types."""

import os
import sys
from functools import cache
from typing import Any

import llvmlite

from hoopl.version import __version__
from hooplc.dispatch.shadowing import ROOT
from lower.runtime.loading import host


def describe_installation() -> str:
    numpy_version = getattr(sys.modules.get("numpy"), "__version__", None)
    python = sys.version, getattr(sys, "abiflags", ""), sys.flags.optimize
    return repr((__version__, _our_files(), python, numpy_version, llvmlite.__version__, host()))


@cache
def _our_files() -> list[tuple[str, int, int]]:
    """A working copy changes with no new version number."""
    found = []
    folders = [
        os.path.join(ROOT, name) for name in ("hoopl", "cfg", "typeinfer", "lower", "hooplc")
    ]
    for folder in folders:
        for entry in os.scandir(folder) if os.path.isdir(folder) else ():
            if entry.name.endswith(".py"):
                found.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return sorted(found)


def describe_argument(value: Any) -> Any:
    """What decides its type. The machine code tests its arguments all the same."""
    if isinstance(value, tuple):
        return [type(value), *map(describe_argument, value)]
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        unit_axes = [stride == value.itemsize for stride in value.strides]
        layout = "C" if not unit_axes or unit_axes[-1] else "F" if unit_axes[0] else "A"
        return f"{type(value)} {value.dtype.str} {value.ndim} {layout} {value.flags.writeable}"
    if type(value) in (bool, int, float, complex) or (numpy and isinstance(value, numpy.generic)):
        return str(type(value))
    return (value,)  # the code is specialised on this very object
