"""LLVM's linker, which puts an object file into this process."""

import ctypes
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from ctypes import c_char_p, c_size_t, c_uint8, c_uint64
from functools import lru_cache
from itertools import count

from lower.runtime import llvm

_LIBRARIES_PER_LINKER = 16
"""A linker keeps a few kilobytes for each library that it ever linked, until it is itself freed."""
_OBJECT_FILE, _THIS_PROCESS = 2, 3
_numbers = count()


class _Input(ctypes.Structure):
    _fields_ = (("kind", c_uint8), ("data", c_char_p), ("size", c_size_t))


class _Symbol(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("address", c_uint64))


class _Resource:
    """Something of LLVM's that is disposed of with this object."""

    def __init__(self, handle: ctypes.c_void_p, dispose: str) -> None:
        self.handle, self._dispose = handle, llvm.finaliser(dispose, handle)

    def __del__(self, is_shutting_down: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_shutting_down():
            self._dispose()


class Library:
    """An object file that has been linked. Its code is freed with this object."""

    def __init__(self, code: bytes, imports: Mapping[str, int], exports: Sequence[str]) -> None:
        number = next(_numbers)
        inputs = (_Input * 2)(_Input(_OBJECT_FILE, code, len(code)), _Input(_THIS_PROCESS, b"", 0))
        given = (_Symbol * len(imports))(
            *(_Symbol(name.encode(), at) for name, at in imports.items())
        )
        wanted = (_Symbol * len(exports))(*(_Symbol(name.encode(), 0) for name in exports))
        arrays = (part for each in (inputs, given, wanted) for part in (each, c_size_t(len(each))))
        linker = _linker(number // _LIBRARIES_PER_LINKER)
        tracker = llvm.checked("LLJIT_Link", linker.handle, f"library.{number}", *arrays)
        self._tracker = _Resource(tracker, "LLJIT_Dylib_Tracker_Dispose")
        self.addresses: dict[str, int] = {each.name.decode(): each.address for each in wanted}
        """Of each export."""


@lru_cache(maxsize=1)
def _linker(_generation: int) -> _Resource:
    """An earlier generation's linker lives for as long as one of its libraries does."""
    llvm.host()
    # LLVM may call a helper, such as 128-bit division, for the closed form of a loop's sum.
    with suppress(OSError):  # elsewhere they are in the C library
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
    target, hides_errors, uses_jit_link = None, False, True
    handle = llvm.checked("CreateLLJITCompiler", target, hides_errors, uses_jit_link)
    return _Resource(handle, "LLJITDispose")
