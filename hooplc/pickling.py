"""Sending a jitted function to another process. It travels as Python, and is compiled there."""

import linecache
import os
import sys
from collections import OrderedDict
from functools import reduce
from types import CodeType, FunctionType
from typing import Any

from hooplc.dispatch import JitFunction

_MOST_REMEMBERED = 128
_arrived: OrderedDict[bytes, JitFunction] = OrderedDict()
"""A worker is sent the same function with every task, and should compile it once."""


def reduced(function: JitFunction) -> Any:
    """By name if the other side can import it. A script's function may have to go by value,
    which only cloudpickle can do, so the choice for those is left to the pickler."""
    is_named = _find(function.__module__, function.__qualname__) is function
    if is_named and function.__module__ != "__main__":
        return function.__qualname__
    python = function._twin if is_named else function.py_func
    token, sources = _survey(function)
    return _blank, (token,), (python, function._options, sources)


def twin_of(function: JitFunction) -> FunctionType:
    """The decorator took the Python function's name, so plain pickle could not find it."""
    original = function.py_func
    twin = FunctionType(
        original.__code__, original.__globals__, None, original.__defaults__, original.__closure__
    )
    twin.__kwdefaults__, twin.__doc__ = original.__kwdefaults__, original.__doc__
    twin.__module__, twin.__qualname__ = function.__module__, f"{function.__qualname__}._twin"
    return twin


def restore(function: JitFunction, state: Any) -> None:
    python, options, sources = state
    for filename, lines in sources.items():
        # With no time stamp, linecache never drops it. The front end checks it against the code.
        if linecache.getlines(filename) != lines:
            linecache.cache[filename] = sum(map(len, lines)), None, lines, filename
    if not hasattr(function, "py_func"):
        JitFunction.__init__(function, python, options)
        function.__qualname__ = python.__qualname__.removesuffix("._twin")


def _blank(token: bytes) -> JitFunction:
    """Made before its state is read, since a recursive function's state refers to it."""
    function = _arrived.pop(token, None) or JitFunction.__new__(JitFunction)
    _arrived[token] = function
    if len(_arrived) > _MOST_REMEMBERED:
        _arrived.popitem(last=False)
    return function


def _find(module: str, qualified_name: str) -> object:
    names = qualified_name.split(".")
    return reduce(lambda owner, name: getattr(owner, name, None), names, sys.modules.get(module))


def _survey(function: JitFunction) -> tuple[bytes, dict[str, list[str]]]:
    """A token that changes with anything the function reads, and the source that it may need."""
    from hooplc.caching.fingerprints import Fingerprint, Uncacheable

    try:
        fingerprint = Fingerprint(function)
    except Uncacheable:
        token, reached = os.urandom(16), [function.py_func.__code__]
    else:
        reached = fingerprint.objects
        # The items of a captured array travel by value, and the digest leaves them out.
        holds_array = any(hasattr(type(value), "__array_interface__") for value in reached)
        token = os.urandom(16) if holds_array else fingerprint.digest.encode()
    filenames = {value.co_filename for value in reached if type(value) is CodeType}
    return token, {name: lines for name in sorted(filenames) if (lines := linecache.getlines(name))}
