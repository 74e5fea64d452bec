"""Compile Python functions to native code that gives CPython's answers.

The compiler itself is imported at the first call of a decorated function.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hoopl.version import __version__
from hooplc.dispatch.function import JitFunction, jit
from hooplc.dispatch.imports import importing, require_our_packages
from hooplc.dispatch.threads import on_large_stack

if TYPE_CHECKING:
    from cfg import CompileError
    from hoopl._prange import prange
    from hooplc.compiling.compilation import Compilation
    from hooplc.debugging.bisecting import bisect
    from hooplc.debugging.explaining import explain
    from hooplc.debugging.proving import prove
    from hooplc.exporting.c_functions import c_function
    from hooplc.exporting.generalised import guvectorize
    from hooplc.exporting.vectorizing import vectorize
    from hooplc.foreign.prototypes import carray
    from lower.runtime.threads import get_num_threads, set_num_threads

__all__ = [
    "Compilation",
    "CompileError",
    "JitFunction",
    "__version__",
    "bisect",
    "c_function",
    "carray",
    "explain",
    "get_num_threads",
    "guvectorize",
    "jit",
    "prange",
    "prove",
    "set_num_threads",
    "vectorize",
]

_LAZY = {
    "Compilation": "hooplc.compiling.compilation",
    "CompileError": "cfg",
    "bisect": "hooplc.debugging.bisecting",
    "c_function": "hooplc.exporting.c_functions",
    "carray": "hooplc.foreign.prototypes",
    "explain": "hooplc.debugging.explaining",
    "get_num_threads": "lower.runtime.threads",
    "guvectorize": "hooplc.exporting.generalised",
    "prange": "hoopl._prange",
    "prove": "hooplc.debugging.proving",
    "set_num_threads": "lower.runtime.threads",
    "vectorize": "hooplc.exporting.vectorizing",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module 'hooplc' has no attribute {name!r}")
        require_our_packages()
        module = on_large_stack(lambda: importing(lambda: import_module(_LAZY[name])))
        globals()[name] = getattr(module, name)
        return globals()[name]
