"""Linking object code into this process, and freeing it."""

import ctypes
from enum import Enum, auto
from functools import cache
from importlib import import_module

from hoopl._tuples import NamedTuple
from lower.runtime.linker import Library
from lower.runtime.locking import LOCK
from lower.runtime.stack import Allowance, StackUse

__all__ = ["LOCK", "Image", "Linked", "LoadedCode", "object_symbol"]


class Linked(Enum):
    """Among an image's objects, these stand for addresses that only the loader knows."""

    ALLOWANCE = auto()
    """Of the image's `Allowance` of stack."""
    GUARDED = auto()
    """In a guard, of the entry that it guards."""
    POOL = auto()
    """Of the process's pool of threads."""
    CODE = auto()
    """Of the `LoadedCode` itself, for an object that may run it after its function has gone."""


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

    addresses: dict[str, int]

    def __init__(self, image: Image, guarded: int = 0) -> None:
        self.image = image
        with LOCK:
            self._allowance = Allowance.of(image.stack)
            linked = {Linked.ALLOWANCE: ctypes.addressof(self._allowance), Linked.GUARDED: guarded}
            linked[Linked.CODE] = id(self)
            if any(target is Linked.POOL for target in image.objects):
                from lower.runtime.threads import POOL

                linked[Linked.POOL] = ctypes.addressof(POOL)
            imports = {
                object_symbol(position): linked[target] if type(target) is Linked else id(target)
                for position, target in enumerate(image.objects)
            }
            imports |= {symbol: _exported_by(module, symbol) for module, symbol in image.imports}
            for needed in image.needs:
                imports |= _shared(needed).addresses
            library = Library(image.code, imports, image.exports)
        # The collector finalises a cycle in any order, and another `__del__` in it may yet call
        # this code. Held by a tuple that the collector cannot see, it goes only after them all.
        self._library = (library,)
        ctypes.pythonapi["PyObject_GC_UnTrack"](ctypes.py_object(self._library))
        self.addresses = library.addresses
        self.address = self.addresses[image.exports[0]]
        """Where a call enters."""
        if image.guard:
            self._guard = LoadedCode(image.guard, self.address)
            self.address = self._guard.address


_loaded_routines: dict[bytes, LoadedCode] = {}


def _shared(image: Image) -> LoadedCode:
    """Routines are never unloaded: an array can outlive the function that made it."""
    if image.code not in _loaded_routines:
        _loaded_routines[image.code] = LoadedCode(image)
    return _loaded_routines[image.code]


@cache
def _exported_by(module: str, symbol: str) -> int:
    library = ctypes.CDLL(import_module(module).__file__)
    return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0
