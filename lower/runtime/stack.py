"""How far compiled code may grow the stack of the thread that runs it."""

import ctypes
import sys
import threading
from functools import cache

from hoopl._tuples import NamedTuple

_KIB = 1024

SMALL_FRAMES = 2 * _KIB
"""Code whose frames come to no more is entered unchecked, as any C function is."""
_RED_ZONE = (12 if sys.version_info < (3, 14) else 40) * _KIB
"""Room to raise `RecursionError` and to take a signal. Later Pythons keep 32 KiB for themselves."""
_LARGEST_STACK = 64 * _KIB * _KIB
"""A stack with no limit would take all memory before it ran low."""
LEAST_SHARE, MOST_SHARE = 4 * _KIB, 128 * _KIB

_known = threading.local()


class StackUse(NamedTuple):
    """What the code of one image needs of the stack."""

    frames: int = 0
    """A bound, in bytes, on the frames of any chain of calls that repeats no function."""
    calls_out: bool = False
    """Whether it calls Python or a library, whose frames are unknown."""


class Allowance(ctypes.Structure):
    """A `StackUse` as `lower.boundary.routines.stack_limit` reads it.

    Of the room that is free at a call, code may take all but `reserve`. If that is little or
    nothing, it may still take a share: half of the room beyond `kept`, from `LEAST_SHARE` to
    `MOST_SHARE`.
    """

    _fields_ = tuple((name, ctypes.c_int64) for name in ("key", "frames", "reserve", "kept"))

    @classmethod
    def of(cls, use: StackUse) -> "Allowance":
        """OpenBLAS inverts a small matrix in some 50 KiB, and a large one in over 4 MiB."""
        reserve, kept = (5 * _KIB * _KIB, 64 * _KIB) if use.calls_out else (256 * _KIB, 0)
        return cls(_floor_key(), use.frames, reserve, kept)


def record_floor() -> None:
    """Store the lowest usable address of this thread's stack where native code finds it."""
    top, size = _bounds()
    floor = top - min(size, _LARGEST_STACK) + _RED_ZONE
    if ctypes.pythonapi["PyThread_tss_set"](ctypes.c_void_p(_floor_key()), ctypes.c_void_p(floor)):
        raise MemoryError


@cache
def _floor_key() -> int:
    """The address of a key to thread-specific storage, which can be read without the GIL."""
    key: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    if not key or ctypes.pythonapi["PyThread_tss_create"](ctypes.c_void_p(key)):
        raise MemoryError
    return key


def stack_size() -> int:
    """The size of this thread's stack, in bytes."""
    return _bounds()[1]


def _bounds() -> tuple[int, int]:
    if not hasattr(_known, "bounds"):  # the main thread's take a millisecond to find
        _known.bounds = _top_and_size()
    bounds: tuple[int, int] = _known.bounds
    return bounds


def _top_and_size() -> tuple[int, int]:
    libc = ctypes.CDLL(None)
    thread = ctypes.c_void_p(threading.get_ident())
    if sys.platform == "darwin":
        libc.pthread_get_stackaddr_np.restype = ctypes.c_size_t
        libc.pthread_get_stacksize_np.restype = ctypes.c_size_t
        return libc.pthread_get_stackaddr_np(thread), libc.pthread_get_stacksize_np(thread)
    attributes = (ctypes.c_uint64 * 32)()
    low, size = ctypes.c_size_t(), ctypes.c_size_t()
    if libc.pthread_getattr_np(thread, attributes):
        # With no /proc, the main thread's stack is known only by its start and its limit.
        import resource

        limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
        top = ctypes.c_size_t.in_dll(libc, "__libc_stack_end").value
        return top, _LARGEST_STACK if limit == resource.RLIM_INFINITY else limit * 3 // 4
    libc.pthread_attr_getstack(attributes, ctypes.byref(low), ctypes.byref(size))
    libc.pthread_attr_destroy(attributes)
    return low.value + size.value, size.value
