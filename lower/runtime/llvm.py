"""The C functions of llvmlite's build of LLVM.

They are called directly, since importing `llvmlite.binding` takes a tenth of a cold start. Their
signatures hold for the one minor release that pyproject.toml allows.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_void_p
from functools import cache
from typing import Any

import llvmlite.utils

_PATH = os.path.join(llvmlite.__path__[0], "binding", llvmlite.utils.get_library_name())
_RELEASING_THE_GIL, _HOLDING_THE_GIL = ctypes.CDLL(_PATH), ctypes.PyDLL(_PATH)


def call(name: str, *arguments: Any, gives: Any = c_void_p, is_long: bool = False) -> Any:
    """Call `LLVMPY_name`. Other threads run meanwhile only if it `is_long`."""
    function = (_RELEASING_THE_GIL if is_long else _HOLDING_THE_GIL)[f"LLVMPY_{name}"]
    function.restype = gives
    result = function(*(each.encode() if type(each) is str else each for each in arguments))
    return c_void_p(result) if gives is c_void_p else result


def finaliser(name: str, handle: c_void_p) -> Callable[[], object]:
    """A call that disposes of the handle, and needs no module to be left when it is made."""
    function = _HOLDING_THE_GIL[f"LLVMPY_{name}"]
    message = byref(c_char_p())
    return lambda: function(handle, message)


def text(name: str, *arguments: Any) -> str:
    """The string that a function writes through its last argument."""
    return _taken(lambda string: call(name, *arguments, string))[1]


def checked(name: str, *arguments: Any, is_long: bool = False) -> Any:
    """The result of a function that writes why it failed through its last argument."""
    result, message = _taken(lambda string: call(name, *arguments, string, is_long=is_long))
    if message:
        raise RuntimeError(message)
    return result


def _taken(write: Callable[[Any], Any]) -> tuple[Any, str]:
    string = c_char_p()
    try:
        return write(byref(string)), (string.value or b"").decode()
    finally:
        call("DisposeString", string)


@contextmanager
def owned(handle: c_void_p, dispose: str) -> Iterator[c_void_p]:
    """The handle, which the named function disposes of at the end of the block."""
    try:
        yield handle
    finally:
        call(dispose, handle)


@cache
def host() -> tuple[str, str, str]:
    """The triple, CPU and features of this machine."""
    call("InitializeNativeTarget")
    call("InitializeNativeAsmPrinter")
    features = sorted(text("GetHostCPUFeatures").split(","), key=lambda feature: feature[1:])
    return text("GetProcessTriple"), text("GetHostCPUName"), ",".join(features)
