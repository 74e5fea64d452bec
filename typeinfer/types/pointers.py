"""The type of pointers into C's memory, or into an array's."""

from types import BuiltinFunctionType
from typing import Literal

from hoopl._frozen import frozen
from typeinfer.types.model import ADDRESS, OWNER, Scalar, Type

_FOREIGN = frozenset({"_cffi_backend", "_ctypes", "cffi.api", "ctypes"})


@frozen(repr=False, cache_hash=True)
class Pointer(Type):
    """An address, with an owner that keeps the array which it points into alive, if any."""

    item: Scalar | None
    """What it points to, or None for `void`."""
    form: Literal["pointer", "int", "ctypes", "buffer"] = "pointer"
    """What Python has for it: a ctypes pointer, an `int`, an array's `.ctypes`, or cffi's data."""

    fields = OWNER, ADDRESS

    def __str__(self) -> str:
        return f"{self.item or 'void'}*"


VOID_POINTER = Pointer(None, "int")
"""As ctypes passes one to a callback, and as `a.ctypes.data` is."""


def is_foreign(value: object) -> bool:
    """Whether it is an object of ctypes' or cffi's, or a function of a module that cffi built."""
    owner = value.__self__ if type(value) is BuiltinFunctionType else value
    return any(base.__module__ in _FOREIGN for base in type(owner).__mro__)
