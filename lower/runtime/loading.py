"""Linking object code into this process, and freeing it."""

import ctypes
from contextlib import suppress
from enum import Enum, auto
from functools import cache, lru_cache
from importlib import import_module
from itertools import count
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from lower.runtime.locking import LOCK
from lower.runtime.stack import Allowance, StackUse

__all__ = ["LOCK", "Image", "Linked", "LoadedCode", "host", "object_symbol"]

_LIBRARIES_PER_LINKER = 16
"""A linker keeps a few kilobytes for each library that it ever linked, until it is itself freed."""


class Linked(Enum):
    """Among an image's objects, these stand for addresses that only the loader knows."""

    ALLOWANCE = auto()
    """Of the image's `Allowance` of stack."""
    GUARDED = auto()
    """In a guard, of the entry that it guards."""


class Image(NamedTuple):
    """An object file with all that it refers to. It has no address in it, so it can be stored."""

    code: bytes
    exports: tuple[str, ...]
    objects: tuple[object, ...]
    """The Python objects whose addresses it imports, in the order of their symbols."""
    needs: "tuple[Image, ...]"
    """The images that define the routines it calls."""
    stack: StackUse = StackUse()
    guard: "Image | None" = None
    """If its frames are large, the code to enter by, which first checks that they fit."""
    imports: tuple[tuple[str, str], ...] = ()
    """The C functions that it calls in extension modules: the name of each module and symbol."""


def object_symbol(position: int) -> str:
    """The name under which an image imports one of its objects."""
    return f"object.{position}"


class LoadedCode:
    """Machine code, which is freed with this object."""

    def __init__(self, image: Image, guarded: int = 0) -> None:
        self.image = image
        with LOCK:
            self._allowance = Allowance.of(image.stack)
            linked = {Linked.ALLOWANCE: ctypes.addressof(self._allowance), Linked.GUARDED: guarded}
            builder = llvm.JITLibraryBuilder().add_object_img(image.code).add_current_process()
            for position, target in enumerate(image.objects):
                address = linked[target] if type(target) is Linked else id(target)
                builder.import_symbol(object_symbol(position), address)
            for module, symbol in image.imports:
                builder.import_symbol(symbol, _exported_by(module, symbol))
            for needed in image.needs:
                for symbol, address in _shared(needed).addresses.items():
                    builder.import_symbol(symbol, address)
            for symbol in image.exports:
                builder.export_symbol(symbol)
            number = next(_libraries)
            library = builder.link(_linker(number // _LIBRARIES_PER_LINKER), f"library.{number}")
        # The collector finalises a cycle in any order, and another `__del__` in it may yet call
        # this code. Held by a tuple that the collector cannot see, it goes only after them all.
        self._library = (library,)
        ctypes.pythonapi["PyObject_GC_UnTrack"](ctypes.py_object(self._library))
        self.addresses: dict[str, int] = {name: library[name] for name in image.exports}
        self.address = self.addresses[image.exports[0]]
        """Where a call enters."""
        if image.guard:
            self._guard = LoadedCode(image.guard, self.address)
            self.address = self._guard.address


_libraries = count()
_loaded_routines: dict[bytes, LoadedCode] = {}


def _shared(image: Image) -> LoadedCode:
    """Routines are never unloaded: an array can outlive the function that made it."""
    if image.code not in _loaded_routines:
        _loaded_routines[image.code] = LoadedCode(image)
    return _loaded_routines[image.code]


@cache
def _exported_by(module: str, symbol: str) -> int | None:
    library = ctypes.CDLL(import_module(module).__file__)
    return ctypes.cast(library[symbol], ctypes.c_void_p).value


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


@lru_cache(maxsize=1)
def _linker(_generation: int) -> Any:
    """An earlier generation's linker lives for as long as one of its libraries does."""
    host()
    # LLVM may call a helper, such as 128-bit division, for the closed form of a loop's sum.
    with suppress(OSError):  # elsewhere they are in the C library
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
    return llvm.create_lljit_compiler(use_jit_link=True)
