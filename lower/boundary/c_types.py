"""Our real scalars and pointers as C's."""

import ctypes
from typing import Any

from typeinfer.machine import Machine, Word
from typeinfer.types import ADDRESS, INT32, Scalar, Type
from typeinfer.types.pointers import Pointer

_BUFFER = object.__basicsize__
"""Where a ctypes object keeps the address of its value."""


def c_type(kind: Type) -> Any:
    """The ctypes class for a real number or a pointer, and None for anything else."""
    if isinstance(kind, Pointer):
        return ctypes.POINTER(c_type(kind.item)) if kind.item else ctypes.c_void_p
    if not isinstance(kind, Scalar):
        return None
    if kind.kind == "f":
        return ctypes.c_double if kind.bits == 64 else ctypes.c_float
    if kind.is_integer:
        return getattr(ctypes, f"c_{'u' * (kind.kind == 'u')}int{kind.bits}")
    return ctypes.c_bool if kind.kind == "b" else ctypes.c_void_p


def passed_as(kind: Scalar) -> Scalar:
    """Some C compilers count on a narrow integer having been widened by whoever hands it over."""
    return INT32 if kind.bits < 32 else kind


def held_address(m: Machine, holder: object) -> Word:
    """What a ctypes object holds. It is read as the code runs, so that the code can be cached."""
    return m.load(ADDRESS, m.load(ADDRESS, m.offset(m.address_of(holder), _BUFFER)))
