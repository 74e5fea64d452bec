"""The native code that routes a call among several specialisations."""

import ctypes
import sys
from functools import cache

from lower.boundary import capi
from lower.boundary.hashing import BUDGET, HASH, build_selector
from lower.images import support_image
from lower.runtime.loading import LOCK, LoadedCode


class Selector:
    """The loaded code that picks one of a `Dispatcher`'s buckets."""

    def __init__(self, array_class: type | None) -> None:
        with LOCK:
            self._code = LoadedCode(support_image(build_selector(array_class), 1))
        self.address = self._code.address
        signature = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 2)
        self._hash = signature(self._code.addresses[HASH.symbol])

    def hash_of(self, arguments: tuple[object, ...]) -> int:
        """The hash that a call with these arguments is routed by."""
        return int(self._hash(id(arguments) + capi.TUPLE_ITEMS, len(arguments), BUDGET))


def selector() -> Selector:
    """The process's selector, which knows arrays once the user has loaded NumPy."""
    return _selector(getattr(sys.modules.get("numpy"), "ndarray", None))


_selector = cache(Selector)
