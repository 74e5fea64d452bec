"""The one way in which a compile reads the user's program: `read(getattr, module, "name")`.

The disk cache records these reads, and trusts an entry only if repeating them gives the same. So
whatever can differ between two processes must be fetched through `read`, in every compile that
uses it. This module lives apart from the compiler, which a hit in the cache does not load.
"""

import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value")


class Recorder(Protocol):
    """What makes a compile's reads for it, and keeps them."""

    def read(self, reader: Callable[..., Value], operands: tuple[Any, ...]) -> Value:
        """Call the reader, and note what it gives or raises."""


_recorders: list[Recorder] = []
"""Compiles take turns, so this need not be local to a thread."""


@contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    """Send the reads in this block to the recorder."""
    _recorders.append(recorder)
    try:
        yield
    finally:
        _recorders.pop()


def read(reader: Callable[..., Value], *operands: Any) -> Value:
    """`reader(*operands)`. The reader is a built-in or a function of this module."""
    return _recorders[-1].read(reader, operands) if _recorders else reader(*operands)


def global_named(namespace: dict[str, Any], name: str) -> Any:
    """The global, or else the built-in. Raises `KeyError` if there is neither."""
    if name in namespace:
        return namespace[name]
    fallback = namespace.get("__builtins__", builtins)
    return (vars(fallback) if isinstance(fallback, ModuleType) else fallback)[name]
