"""An image as bytes.

Code tests some objects by address, and writes into the arrays that it captured. So whatever the
function can reach is stored as its place among the reachable objects, and never as a copy.
"""

import io
import pickle
import sys
from collections.abc import Sequence
from typing import Any

from hooplc.caching.fingerprints import Uncacheable, memory_of
from lower.runtime.loading import Image


def dump_image(image: Image, reachable: Sequence[Any]) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file, reachable).dump(image)
    except Uncacheable:
        raise
    except Exception as error:  # pickling runs the code of each object's class
        raise Uncacheable(f"its code refers to something that cannot be stored ({error})") from None
    return file.getvalue()


def load_image(payload: bytes, reachable: Sequence[Any]) -> Image:
    image: Image = _Unpickler(payload, reachable).load()
    return image


def _numpy_api() -> Any:
    return sys.modules["numpy._core._multiarray_umath"]._ARRAY_API


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, reachable: Sequence[Any]) -> None:
        super().__init__(file)
        self._reachable = reachable
        self._positions = {id(value): position for position, value in enumerate(reachable)}

    def persistent_id(self, value: Any) -> tuple[str, Any] | None:
        if id(value) in self._positions:
            return "reachable", self._positions[id(value)]
        if not (numpy := sys.modules.get("numpy")):
            return None
        if value is _numpy_api():
            return "api", None
        if isinstance(value, numpy.dtype) and value.isbuiltin == 1:
            return "dtype", value.char
        if isinstance(value, numpy.ndarray):
            for position, other in enumerate(self._reachable):
                if isinstance(other, numpy.ndarray) and memory_of(other) == memory_of(value):
                    return "view", position
            raise Uncacheable("its code refers to an array that another process could not find")
        return None


class _Unpickler(pickle.Unpickler):
    def __init__(self, payload: bytes, reachable: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(payload))
        self._reachable = reachable

    def persistent_load(self, reference: tuple[str, Any]) -> Any:
        match reference:
            case "reachable", position:
                return self._reachable[position]
            case "view", position:
                return self._reachable[position].view()
            case "dtype", char:
                return sys.modules["numpy"].dtype(char)
        return _numpy_api()
