"""What a cache entry knows by name and version: Python, NumPy, SciPy and this package."""

import os
import sys
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import llvmlite

from hoopl._handling import OUR_PACKAGES
from hoopl.version import __version__
from hooplc.dispatch.imports import ROOT
from lower.runtime.llvm import host

INSTALLED = frozenset({*OUR_PACKAGES, "attr", "attrs", "numpy", "scipy"})
"""The libraries that do not come with Python."""
_IMMUTABLE_TYPE = 1 << 8


def describe_installation() -> str:
    """The compiler, what it builds on, and the CPU. No entry is shared between two of these."""
    python = sys.version, getattr(sys, "abiflags", ""), sys.flags.optimize
    versions = __version__, version_of("numpy"), llvmlite.__version__
    numpys_cpu = [os.environ.get(f"NPY_{each}_CPU_FEATURES") for each in ("ENABLE", "DISABLE")]
    return repr((versions, _our_files(), python, host(), numpys_cpu))


@cache
def _our_files() -> list[tuple[str, int, int]]:
    """A working copy changes with no new version number."""
    found = []
    folders = [os.path.join(ROOT, name) for name in OUR_PACKAGES]
    for folder in folders:
        for entry in os.scandir(folder) if os.path.isdir(folder) else ():
            if entry.name.endswith(".py"):
                found.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return sorted(found)


def is_library(module: object) -> bool:
    """Whether this names a library's module. A user's own `statistics.py` is not one."""
    package = module.partition(".")[0] if isinstance(module, str) else ""
    if package not in sys.stdlib_module_names:
        return package in INSTALLED
    path = getattr(sys.modules.get(package), "__file__", None)
    standard = os.path.dirname(os.__file__) + os.sep
    return package != "__main__" and (path is None or path.startswith(standard))


def is_library_namespace(namespace: dict[str, Any]) -> bool:
    """Whether these are a library's globals. A file can be loaded under any name."""
    name = namespace.get("__name__", "")
    return is_library(name) and getattr(sys.modules.get(name), "__dict__", None) is namespace


def version_of(module: str) -> str:
    """The version of the package that a module belongs to, or "" if that is not loaded."""
    package = sys.modules.get(module.partition(".")[0])
    return str(vars(package).get("__version__")) if package else ""


def library_name(value: object) -> str | None:
    """The full name and version of a library's module, class or Python function; else None."""
    if isinstance(value, ModuleType) and is_library_namespace(vars(value)):
        module, name = value.__name__, ""
    elif isinstance(value, FunctionType) and is_library_namespace(value.__globals__):
        # Not by `__module__`, which `functools.wraps` copies. The line tells lambdas apart.
        module, code = value.__globals__["__name__"], value.__code__
        name = f"{code.co_qualname} at {code.co_firstlineno}"
    elif isinstance(value, type) and is_library(value.__module__) and _is_where_it_says(value):
        module, name = value.__module__, value.__qualname__
    else:
        return None
    return f"{module} {name} {version_of(module)}"


def _is_where_it_says(kind: type) -> bool:
    """`make_dataclass` and its like give a user's class their own `__module__`."""
    if kind.__flags__ & _IMMUTABLE_TYPE:
        return True
    found: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is kind
