"""Checking that objects are laid out as `capi` says, by reading known values out of samples.

Cached code needs no check, since its key names the builds of Python and NumPy that made it.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from ctypes import (
    CFUNCTYPE,
    PYFUNCTYPE,
    c_char_p,
    c_uint,
    c_void_p,
    py_object,
    pythonapi,
    string_at,
)
from functools import cache
from struct import calcsize, pack, unpack
from typing import Any

from lower.boundary import capi
from lower.runtime.platforms import UnsupportedPlatform

Findings = Iterator[tuple[str, bool]]
"""Fields, and whether each is where we take it to be. A pointer is followed only after the
fields around it have been found, so the first that is not ends the search."""

_NUMPY_ABI = 2


def require_known_layouts() -> None:
    """Raise `UnsupportedPlatform` if compiled code would misread an object."""
    _check("Python")
    if "numpy" in sys.modules:
        _check("NumPy")


@cache
def _check(library: str) -> None:
    for field, is_found in _python_fields() if library == "Python" else _numpy_fields():
        if not is_found:
            need = f"the usual layout of objects, but {field} is elsewhere"
            raise UnsupportedPlatform(f"this build of {library}", need)


def _holds(address: int, form: str, *values: object) -> bool:
    return string_at(address, calcsize(form)) == pack(form, *values)


def _pointer(address: int) -> int:
    return int(unpack("P", string_at(address, calcsize("P")))[0])


def _python_fields() -> Findings:
    real, number, text = 1.5, 2.5 - 3.5j, b"sample"
    pair, items = (real, number), [real, number]
    yield "an object's type", _holds(id(real) + capi.TYPE, "P", id(float))
    counted = [object()] * 3  # `sys.getrefcount` counts its own argument in only some versions
    yield "a reference count", _holds(id(counted[0]), "i", len(counted))
    yield "a float's value", _holds(id(real) + capi.NUMBER, "d", real)
    yield "a complex's value", _holds(id(number) + capi.NUMBER, "dd", number.real, number.imag)
    yield "the text of bytes", _holds(id(text) + capi.BYTES, "7s", text)
    yield "a tuple's length", _holds(id(pair) + capi.TUPLE_LENGTH, "q", 2)
    yield "a tuple's first item", _holds(id(pair) + capi.TUPLE_ITEMS, "PP", *map(id, pair))
    yield "a list's length", _holds(id(items) + capi.TUPLE_LENGTH, "q", 2)
    for kind, offset in capi.LENGTHS.items():
        keys = dict.fromkeys(b"abc")
        sample = "abc" if kind is str else kind(None, keys) if kind is defaultdict else kind(keys)
        yield f"the length of a {kind.__name__}", _holds(id(sample) + offset, "q", 3)
    word, accented = str(real), chr(233) * 3
    yield "the text of a string", _holds(id(word) + capi.ASCII, "3s", word.encode())
    yield "a string's hash", _holds(id(word) + capi.TEXT_HASH, "q", hash(word))
    yield "the text of a wider string", _holds(id(accented) + capi.LATIN, "3B", 233, 233, 233)
    states = [_pointer(id(each) + capi.TEXT_STATE) for each in (word, accented, word + "\u0100")]
    are_narrow = [state & capi.TEXT_FORM == capi.COMPACT_BYTES for state in states]
    are_ascii = [state & capi.COMPACT_ASCII == capi.COMPACT_ASCII for state in states]
    yield "a string's state", (are_narrow, are_ascii) == ([True, True, False], [True, False, False])
    first = _pointer(id(items) + capi.LIST_ITEMS)
    yield "a list's first item", first > 0xFFFF and _holds(first, "PP", *map(id, items))


def _numpy_fields() -> Findings:
    import numpy as np
    from numpy._core._multiarray_umath import _ARRAY_API  # type: ignore[import-not-found]

    open_capsule = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
    abi_version = CFUNCTYPE(c_uint)(_pointer(open_capsule(_ARRAY_API, None)))
    yield "the table of C functions", abi_version() >> 24 == _NUMPY_ABI
    for scalar in np.int8(3), np.float32(1.5), np.complex128(2.5 - 3.5j):
        found = string_at(id(scalar) + capi.NUMBER, scalar.itemsize)
        yield f"a {scalar.dtype}'s value", found == scalar.tobytes()
    array = np.zeros((3, 5), np.dtype(np.int32).newbyteorder())
    dtype, at = array.dtype, id(array)
    yield "an array's data", _holds(at + capi.ARRAY_DATA, "P", array.__array_interface__["data"][0])
    yield "an array's ndim", _holds(at + capi.ARRAY_NDIM, "i", 2)
    yield "an array's dtype", _holds(at + capi.ARRAY_DTYPE, "P", id(dtype))
    yield "an array's flags field", _holds(at + capi.ARRAY_FLAGS, "i", array.flags.num)
    yield "an array's shape", _holds(_pointer(at + capi.ARRAY_SHAPE), "qq", *array.shape)
    yield "an array's first stride", _holds(_pointer(at + capi.ARRAY_STRIDES), "qq", *array.strides)
    row = array[0]
    yield "an array's base", _holds(id(row) + capi.ARRAY_BASE, "P", id(array))
    order = ord(dtype.byteorder)
    yield "a dtype's byte order", _holds(id(dtype) + capi.DTYPE_BYTE_ORDER, "B", order)
    yield "a dtype's item size", _holds(id(dtype) + capi.DTYPE_ITEM_SIZE, "q", dtype.itemsize)
    yield "a dtype's class", _holds(id(dtype) + capi.DTYPE_CLASS, "P", id(dtype.type))
    yield "a dtype's number", _holds(id(dtype) + capi.DTYPE_NUMBER, "i", dtype.num)
    for name in "M8[3ms]", "m8[D]":
        time: Any = np.array([5], name)[0]
        dtype, unit = time.dtype, time_unit(time.dtype)
        yield "a time's value", _holds(id(time) + capi.NUMBER, "q", 5)
        yield "a time's unit", unit >> 32 == np.datetime_data(name)[1]
        extras = _pointer(id(dtype) + capi.DTYPE_EXTRAS)
        yield (
            "a dtype's unit",
            extras > 0xFFFF and _holds(extras + capi.EXTRAS_TIME_UNIT, "q", unit),
        )


def time_unit(dtype: Any) -> int:
    """The word that names the unit in the times of a dtype."""
    sample = sys.modules["numpy"].zeros(1, dtype)[0]
    return _pointer(id(sample) + capi.TIME_UNIT)
