"""Which calls are NumPy's to answer, and which of those are safe to try when compiling."""

import math
import operator
import sys
from typing import Any

import numpy as np

from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE, UNARY
from typeinfer.ir.table import Request, Unsupported, is_among
from typeinfer.library.plain.declaring import is_numpys
from typeinfer.types import STR, Array, Closure, Scalar, Static, Type, leaves
from typeinfer.types.of_values import describe

_SERIES = "chebyshev", "hermite", "hermite_e", "laguerre", "legendre", "polynomial"
_PURE_MODULES = (
    "numpy", "numpy.fft", "numpy.lib.array_utils", "numpy.lib.scimath", "numpy.lib.stride_tricks",
    "numpy.linalg", *(f"numpy.polynomial.{series}" for series in _SERIES),
    "scipy.fft", "scipy.linalg", "scipy.special",
)  # fmt: skip
"""Their functions only compute, but for those that are refused below."""

_OUTSIDE = "do this outside the compiled function"
_LOOP = "write a `for` loop over `range`"
_REASONS = {
    ("reads or writes a file", _OUTSIDE): """dump fromfile fromregex genfromtxt load loadtxt
        memmap save savetxt savez savez_compressed tofile""",
    ("prints, or runs other code", _OUTSIDE): "info show_config show_runtime test",
    ("reads or changes global settings", _OUTSIDE): """array2string array_repr array_str errstate
        get_printoptions get_workers getbufsize geterr geterrcall printoptions register_backend
        set_backend set_global_backend set_printoptions set_workers
        setbufsize seterr seterrcall skip_backend""",
    ("draws random numbers", _OUTSIDE): "clarkson_woodruff_transform",
    ("cannot be tried safely on samples", _OUTSIDE): "ellip_harm_2 ellip_normal jnjnp_zeros",
    ("changes an array's layout in place", "make a new array instead"): ".resize .setflags",
    ("exposes how an array is stored", _OUTSIDE): ".base .ctypes .data .flags ndarray",
    ("is an iterator", "use `.ravel()`"): ".flat",
    ("is an iterator", _LOOP): "broadcast ndenumerate ndindex nditer nested_iters",
    ("wraps a function", _LOOP): "frompyfunc vectorize",
    ("makes a matrix", "use plain arrays, and `@` to multiply them"): "asmatrix bmat matrix",
}
_REFUSED = {name: reason for reason, names in _REASONS.items() for name in names.split()}

_ON_FIRST_OPERAND = {intrinsics.get_item, intrinsics.set_item, intrinsics.unpack}
_ON_ANY_OPERAND = {
    *BINARY.values(), *IN_PLACE.values(), *UNARY.values(), operator.index, operator.truth,
    abs, all, any, bool, complex, divmod, float, int, len, max, min, pow, round, sum,
    *filter(callable, vars(math).values()),
} - {operator.is_, operator.is_not}  # fmt: skip
_SYNTAX: dict[object, str] = {
    **{function: f"`{op}=`" for op, function in IN_PLACE.items()},
    **{function: f"`{op}`" for op, function in (*BINARY.items(), *UNARY.items())},
    intrinsics.get_item: "indexing",
    intrinsics.set_item: "item assignment",
    intrinsics.unpack: "unpacking",
}
_INDEX_TRICKS = np.c_, np.index_exp, np.mgrid, np.ogrid, np.r_, np.s_


def is_for_numpy(request: Request) -> bool:
    """Whether the function is NumPy's or SciPy's, or is Python's with such an operand."""
    function, types = request.function, request.types
    if type(function) is intrinsics.Member or is_among(function, _ON_FIRST_OPERAND):
        return _is_numpy(types[0])
    if is_among(function, _ON_ANY_OPERAND):
        changes_a_list = function in IN_PLACE.values() and not isinstance(types[0], (Array, Scalar))
        return any(map(_is_numpy, types)) and not changes_a_list
    return _is_librarys(function)


def _is_numpy(kind: Type) -> bool:
    if isinstance(kind, Static):
        value = kind.value
        is_ours = isinstance(value, (np.ndarray, np.generic, np.dtype, np.ufunc))
        return is_ours or type(value).__module__.partition(".")[0] == "numpy"
    return is_numpys(kind)


def _ufunc_of(function: object) -> Any:
    """The ufunc that this is, or is a method of."""
    return ufunc if isinstance(ufunc := getattr(function, "__self__", function), np.ufunc) else None


def _is_librarys(function: object) -> bool:
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    return package in ("numpy", "scipy") or bool(_ufunc_of(function) or _pure_home(function))


def _pure_home(function: object) -> str | None:
    """The pure module that exports it. Its `__module__` is no proof: any wrapper copies that."""
    name = getattr(function, "__name__", "")
    loaded = (module for module in _PURE_MODULES if module in sys.modules)
    return next((each for each in loaded if vars(sys.modules[each]).get(name) is function), None)


def name_of(function: object) -> str:
    """A function's name, as the user would write it."""
    if syntax := next((text for known, text in _SYNTAX.items() if known is function), None):
        return syntax
    name: str = getattr(function, "__name__", type(function).__name__)
    home = _pure_home(function)
    return f"{home}.{name}".replace("numpy", "np", 1) if home else name


def require_pure(request: Request) -> None:
    """Raises `Unsupported` unless trying the call can have no effect beyond its operands."""
    name = name_of(request.function)
    _require_pure_function(request.function)
    for kind in leaves(request.types):
        if isinstance(kind, Static):
            _require_plain(kind.value, name)
        elif isinstance(kind, Closure):
            raise _callback(name)
        elif kind == STR:
            message = f"{name} is given a {kind} that is not known when compiling"
            raise Unsupported(message, "pass a constant")


def _require_pure_function(function: object) -> None:
    name, own_name = name_of(function), getattr(function, "__name__", "")
    if reason := _REFUSED.get(own_name) or _REFUSED.get(own_name.lstrip(".")):
        raise Unsupported(f"{name} is not supported: it {reason[0]}", reason[1])
    if own_name.startswith("._"):  # `__setattr__` and `__setstate__` change an array's layout
        way_out = "use the operator or function that it stands for"
        raise Unsupported(f"the special attribute {name} is not supported", way_out)
    if isinstance(function, np.vectorize):
        way_out = f"{_LOOP} that calls the function, or use `hooplc.vectorize` outside"
        raise Unsupported(f"{name} is not supported: np.vectorize calls Python code", way_out)
    if ufunc := _ufunc_of(function):
        if ufunc.types and all("O" in loop for loop in ufunc.types):  # made by `frompyfunc`
            raise Unsupported(f"the ufunc {ufunc.__name__} calls Python code", _LOOP)
    elif _is_librarys(function) and not _pure_home(function):
        raise Unsupported(f"{name} is not supported: it is not known to be pure", _OUTSIDE)


def _require_plain(value: Any, name: str) -> None:
    """A constant operand must not bring code of the user's into the trial."""
    if type(value) in (list, tuple):
        for item in value:
            if type(item) not in (bool, int, float, complex, np.ndarray):
                _require_plain(item, name)
    elif isinstance(value, np.ndarray):
        way_out = "convert it with `np.asarray`, to a bool, integer, float or complex dtype"
        raise Unsupported(f"{name} is given {describe(value)}, which is not supported", way_out)
    elif callable(value) and not is_among(value, (bool, int, float, complex)):
        if not _is_librarys(value):
            raise _callback(name)
        _require_pure_function(value)
    elif not _is_data(value):
        way_out = "pass numbers, arrays, or tuples of these"
        raise Unsupported(f"{name} is given {describe(value)}, which is not supported", way_out)


def _is_data(value: object) -> bool:
    if isinstance(value, (np.dtype, np.finfo, np.iinfo, np.number, np.bool_)):
        return True
    singletons = None, ..., bool, int, float, complex, *_INDEX_TRICKS
    return type(value) in (str, bytes) or is_among(value, singletons)


def _callback(name: str) -> Unsupported:
    return Unsupported(f"{name} is given a function or class, which NumPy may call", _LOOP)
