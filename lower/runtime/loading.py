"""Linking object code into this process."""

import ctypes
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from lower.runtime.locking import LOCK

__all__ = ["LOCK", "Image", "LoadedCode", "host", "object_symbol"]


class Image(NamedTuple):
    """An object file with all that it refers to. It has no address in it, so it can be stored."""

    code: bytes
    exports: tuple[str, ...]
    objects: tuple[Any, ...]
    """The Python objects whose addresses it imports, in the order of their symbols."""
    needs: "tuple[Image, ...]"
    """The images that define the routines it calls."""


def object_symbol(position: int) -> str:
    return f"object.{position}"


class LoadedCode:
    """Machine code, which is freed with this object."""

    def __init__(self, image: Image) -> None:
        self.image = image
        with LOCK:
            builder = llvm.JITLibraryBuilder().add_object_img(image.code).add_current_process()
            for position, target in enumerate(image.objects):
                builder.import_symbol(object_symbol(position), id(target))
            for needed in image.needs:
                for symbol, address in _shared(needed).addresses.items():
                    builder.import_symbol(symbol, address)
            for symbol in image.exports:
                builder.export_symbol(symbol)
            self._tracker = builder.link(_linker(), f"library.{next(_libraries)}")
        self.addresses: dict[str, int] = {name: self._tracker[name] for name in image.exports}

    @property
    def address(self) -> int:
        """Of the first export."""
        return self.addresses[self.image.exports[0]]


_libraries = count()
_loaded_routines: dict[bytes, LoadedCode] = {}


def _shared(image: Image) -> LoadedCode:
    """Routines are never unloaded: an array can outlive the function that made it."""
    if image.code not in _loaded_routines:
        _loaded_routines[image.code] = LoadedCode(image)
    return _loaded_routines[image.code]


@cache
def host() -> tuple[str, str, str]:
    """The triple, CPU and features of this machine."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return (
        llvm.get_process_triple(),
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
    )


@cache
def _linker() -> Any:
    host()
    # LLVM may call a helper, such as 128-bit division, for the closed form of a loop's sum.
    with suppress(OSError):  # elsewhere they are in the C library
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
    return llvm.create_lljit_compiler(use_jit_link=True)
