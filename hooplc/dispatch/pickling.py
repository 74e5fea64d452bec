"""Sending a jitted function to another process. It travels as Python, and is compiled there."""

import linecache
import os
import sys
from collections import OrderedDict
from contextlib import suppress
from functools import reduce
from types import CodeType, FunctionType
from typing import Any

from hoopl._reads import Reach
from hooplc.dispatch.options import Decorated, Options
from lower.runtime.locking import LOCK

_TWIN = "._twin"
_MOST_REMEMBERED = 128
_arrived: OrderedDict[str, Decorated] = OrderedDict()
"""A worker is sent the same function with every task, and should compile it once."""


def reduced(function: Any) -> Any:
    """What a function is pickled as.

    It goes by name if the other side can import it. A script's function may have to go by
    value, which only cloudpickle can do, so the choice for those is left to the pickler.
    """
    if is_importable(function):
        return function.__qualname__
    # The import is here, since most functions go by name.
    from hooplc.caching.fingerprints import Fingerprint, Uncacheable

    fingerprint = Fingerprint(Reach(function), with_array_items=False)
    reached = fingerprint.objects.values()
    # The items of a captured array travel by value, and the digest leaves them out.
    token = os.urandom(16).hex()
    if not any(hasattr(type(value), "__array_interface__") for value in reached):
        with suppress(Uncacheable):
            token = fingerprint.digest
    files = {_identity(c): c.co_filename for c in reached if type(c) is CodeType}
    sources = {name: linecache.getlines(name) for name in files.values()}
    named = _find(function.__module__, function.__qualname__)
    is_named = function is named or function is getattr(named, "_scalar", None)  # vectorized
    python = function._twin if is_named else function.py_func
    return _blank, (type(function), token), (python, function._options, files, sources)


def is_importable(function: Any) -> bool:
    """Whether another process can find it by its module and name."""
    module = function.__module__
    return module != "__main__" and _find(module, function.__qualname__) is function


def twin_of(function: Decorated) -> FunctionType:
    """A copy of the Python function that pickle can find, since the decorator took its name."""
    return _renamed(function.py_func, function.__qualname__ + _TWIN)


def restore(function: Decorated, state: Any) -> None:
    """Fill in an unpickled function. Two threads may share it, and neither sees it half made."""
    with LOCK:
        if not hasattr(function, "py_func"):
            _fill(function, *state)


def _fill(
    function: Any,
    python: FunctionType,
    options: Options,
    files: dict[tuple[Any, ...], str],
    sources: dict[str, list[str]],
) -> None:
    from hooplc.caching.fingerprints import Fingerprint

    for name, lines in sources.items():
        # With no time stamp, linecache never drops it. The front end checks it against the code.
        if lines and linecache.getlines(name) != lines:
            linecache.cache[name] = sum(map(len, lines)), None, lines, name
    for each in Fingerprint(Reach(python, options), with_array_items=False).objects.values():
        # cloudpickle drops the file's name from code that it sends by value.
        if type(each) is FunctionType and each.__code__.co_filename not in sources:
            each.__code__ = _in_file(each.__code__, files.get(_identity(each.__code__)))
    if python.__qualname__.endswith(_TWIN):
        python = _renamed(python, python.__qualname__.removesuffix(_TWIN))
    type(function).__init__(function, python, options)


def _blank(kind: type[Decorated], token: str) -> Decorated:
    """Made before its state is read, since a recursive function's state refers to it."""
    with LOCK:
        function = _arrived.pop(token, None) or kind.__new__(kind)
        _arrived[token] = function
        if len(_arrived) > _MOST_REMEMBERED:
            _arrived.popitem(last=False)
    return function


def _find(module: str, qualified_name: str) -> object:
    names = qualified_name.split(".")
    return reduce(lambda owner, name: getattr(owner, name, None), names, sys.modules.get(module))


def _renamed(original: FunctionType, qualified_name: str) -> FunctionType:
    copy = FunctionType(
        original.__code__, original.__globals__, None, original.__defaults__, original.__closure__
    )
    copy.__kwdefaults__, copy.__doc__ = original.__kwdefaults__, original.__doc__
    copy.__module__, copy.__qualname__ = original.__module__, qualified_name
    return copy


def _identity(code: CodeType) -> tuple[Any, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_code, code.co_linetable


def _in_file(code: CodeType, filename: str | None) -> CodeType:
    if filename is None:
        return code
    constants = (_in_file(c, filename) if type(c) is CodeType else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
