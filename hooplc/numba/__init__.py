"""Numba's interface on this compiler: `import hooplc.numba as numba`. See docs/numba.md."""

import sys
from typing import Any

import numpy

from hooplc import get_num_threads, prange, set_num_threads
from hooplc.foreign.prototypes import carray, farray
from hooplc.numba import config, cuda, errors, experimental, extending, internals, typed, types
from hooplc.numba.classes import deferred_type
from hooplc.numba.decorators import cfunc, guvectorize, jit, njit, vectorize
from hooplc.numba.language.vocabulary import (
    get_parallel_chunksize,
    get_thread_id,
    literal_unroll,
    literally,
    objmode,
    parallel_chunksize,
    set_parallel_chunksize,
)
from hooplc.numba.refusals import Refused
from hooplc.numba.stencils import stencil
from hooplc.signatures.types import NAMES, Type, from_dtype, optional, typeof

__version__ = "0.61.0"
"""The release of Numba whose interface this follows, for projects that test it."""

pndindex = numpy.ndindex
generated_jit = Refused("generated_jit", "use `extending.overload`")

_TYPES = {name: kind for name, kind in NAMES.items() if isinstance(kind, Type) and name != "bool"}
globals().update(_TYPES)

__all__ = [
    "carray",
    "cfunc",
    "config",
    "cuda",
    "deferred_type",
    "errors",
    "experimental",
    "extending",
    "farray",
    "from_dtype",
    "get_num_threads",
    "get_parallel_chunksize",
    "get_thread_id",
    "guvectorize",
    "jit",
    "literal_unroll",
    "literally",
    "njit",
    "objmode",
    "optional",
    "parallel_chunksize",
    "pndindex",
    "prange",
    "set_num_threads",
    "set_parallel_chunksize",
    "stencil",
    "threading_layer",
    "typed",
    "typeof",
    "types",
    "vectorize",
]
__all__ += _TYPES


def threading_layer() -> str:
    """The name of the thread pool."""
    return "hooplc"


def __getattr__(name: str) -> Any:
    if name == "bool":  # which would hide Python's
        return types.boolean
    if name.endswith(("Error", "Warning")):
        return getattr(errors, name)
    raise AttributeError(f"hooplc.numba does not offer numba.{name}")


internals.install(sys.modules[__name__])
