"""What ctypes and cffi say of a C function, in plain values that the cache can compare."""

import ctypes
import sys
from types import BuiltinFunctionType
from typing import Any, NamedTuple

VOID, UNKNOWN = "void", "?*?"
_NUMBERS = "?bBhHiIlLqQfd"
"""The letters that ctypes and NumPy share."""
_CTYPES: Any = ctypes
_NEEDS_CTYPES = _CTYPES._FUNCFLAG_PYTHONAPI | _CTYPES._FUNCFLAG_USE_ERRNO

_addresses: dict[int, tuple[object, ctypes.c_void_p]] = {}


class Prototype(NamedTuple):
    """Each type is a dtype's letter or `VOID`, with a `*` after it for a pointer, or `UNKNOWN`."""

    parameters: tuple[str, ...] | None
    """None if they were never declared, or if their number varies."""
    result: str
    is_cffi: bool = False
    is_plain: bool = True
    """False if a call does more than call: it checks the result, say, or saves `errno`."""


def is_c_function(value: object) -> bool:
    """Whether ctypes or cffi made this callable."""
    if isinstance(value, _CTYPES._CFuncPtr):
        return True
    data = _as_cdata(value)
    return data is not None and sys.modules["_cffi_backend"].typeof(data).kind == "function"


def is_c_library(value: object) -> bool:
    """Whether its attributes are C's functions."""
    return isinstance(value, ctypes.CDLL) or type(value).__name__ == "FFILibrary"


def _as_cdata(value: Any) -> Any:
    """A function of a module that cffi compiled is a built-in, with C's function behind it."""
    if not (cffi := sys.modules.get("_cffi_backend")):
        return None
    if isinstance(value, BuiltinFunctionType) and type(value.__self__) is cffi.Lib:
        return cffi.FFI().addressof(value.__self__, value.__name__)
    return value if isinstance(value, cffi._CDataBase) else None


def prototype_of(function: Any) -> Prototype:
    """The types of a C function."""
    if (data := _as_cdata(function)) is not None:
        kind = sys.modules["_cffi_backend"].typeof(data)
        parameters = None if kind.ellipsis else tuple(map(code_of_cffi, kind.args))
        return Prototype(parameters, code_of_cffi(kind.result), is_cffi=True)
    parameters = None if function.argtypes is None else tuple(map(code_of, function.argtypes))
    is_plain = not (function._flags_ & _NEEDS_CTYPES or function.errcheck)
    return Prototype(parameters, code_of(function.restype), is_plain=is_plain)


def code_of(kind: Any) -> str:
    """One of ctypes' types, as a prototype spells it."""
    if kind is None or kind is ctypes.c_void_p:
        return VOID + "*" * bool(kind)
    if isinstance(kind, type(_CTYPES._Pointer)):
        return f"{item if (item := code_of(kind._type_)) in _NUMBERS else VOID}*"
    is_simple = getattr(kind, "__bases__", ()) == (_CTYPES._SimpleCData,)
    is_native = is_simple and getattr(kind, f"__ctype_{sys.byteorder[0]}e__", kind) is kind
    return kind._type_ if is_native and kind._type_ in _NUMBERS else UNKNOWN


def code_of_cffi(kind: Any) -> str:
    """One of cffi's types, as a prototype spells it."""
    cffi = sys.modules["_cffi_backend"]
    if kind.kind in ("pointer", "array"):
        return f"{item if (item := code_of_cffi(kind.item)) in _NUMBERS else VOID}*"
    if known := {"void": VOID, "double": "d", "float": "f", "_Bool": "?"}.get(kind.cname):
        return known
    is_number = kind.kind == "primitive" and not kind.cname.endswith(("double", "omplex", "char_t"))
    if not (is_number or kind.kind == "enum") or kind.cname.startswith(("char", "_cffi")):
        return UNKNOWN
    letter = {1: "b", 2: "h", 4: "i", 8: "q"}[cffi.sizeof(kind)]
    return letter if int(cffi.cast(kind, -1)) < 0 else letter.upper()


def code_named(ffi: Any, name: str) -> str:
    """The type that cffi gives this name."""
    return code_of_cffi(ffi.typeof(name))


def address_of(pointer: Any) -> int:
    """What a pointer holds, in whichever form it comes."""
    if (data := _as_cdata(pointer)) is not None:
        cffi = sys.modules["_cffi_backend"]
        return int(cffi.cast(cffi.new_primitive_type("uintptr_t"), data))
    given = int(pointer) if hasattr(pointer, "__index__") else pointer
    return ctypes.cast(given, ctypes.c_void_p).value or 0


def holder_of(function: object) -> object:
    """A ctypes object that holds the function's address, for machine code to read as it runs."""
    if isinstance(function, _CTYPES._CFuncPtr):
        return function
    kept = function, ctypes.c_void_p(address_of(function))
    return _addresses.setdefault(id(function), kept)[1]


def _item_code(pointer: Any) -> Any:
    """What NumPy takes for the dtype of a pointer's items, or else `VOID`."""
    if isinstance(pointer, _CTYPES._Pointer):
        return pointer._type_
    if _as_cdata(pointer) is not None:
        return code_of_cffi(sys.modules["_cffi_backend"].typeof(pointer)).rstrip("*")
    return pointer._arr.dtype.str if hasattr(pointer, "data_as") else VOID


def _view_of(pointer: Any, shape: Any, dtype: Any, order: Any) -> Any:
    """The array over the memory at a pointer."""
    import numpy

    own = _item_code(pointer)
    if own == VOID and dtype is None:
        raise TypeError("a void pointer needs a dtype to be viewed as an array")
    if own != VOID and dtype is not None and numpy.dtype(own) != numpy.dtype(dtype):
        raise TypeError(f"a pointer to {numpy.dtype(own)} cannot be viewed as {numpy.dtype(dtype)}")
    blank = numpy.broadcast_to(numpy.zeros((), own if dtype is None else dtype), shape)
    if not (address := address_of(pointer)) and blank.size:
        raise ValueError("NULL pointer access")
    memory: Any = (ctypes.c_char * blank.nbytes).from_address(address or id(pointer))
    memory.source = pointer  # which may keep the items alive
    return numpy.ndarray(blank.shape, blank.dtype, memory, order=order)


def carray(pointer: Any, shape: Any, dtype: Any = None) -> Any:
    """The array of this shape, in C order, over the memory at a pointer. Nothing is copied."""
    return _view_of(pointer, shape, dtype, "C")


def farray(pointer: Any, shape: Any, dtype: Any = None) -> Any:
    """Like `carray`, in Fortran order."""
    return _view_of(pointer, shape, dtype, "F")
