"""Our real scalars as C's."""

import ctypes
from typing import Any

from typeinfer.types import INT32, Scalar


def c_type(kind: Scalar) -> Any:
    if kind.kind == "f":
        return ctypes.c_double if kind.bits == 64 else ctypes.c_float
    if kind.is_integer:
        return getattr(ctypes, f"c_{'u' * (kind.kind == 'u')}int{kind.bits}")
    return ctypes.c_bool if kind.kind == "b" else ctypes.c_void_p


def passed_as(kind: Scalar) -> Scalar:
    """Some C compilers count on a narrow integer having been widened by whoever hands it over."""
    return INT32 if kind.bits < 32 else kind
