"""Numba's names for the compiler, each with what it means to plain Python."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

from hooplc.signatures.types import (
    as_type,
)

T = TypeVar("T")


class _StandsForBuiltIn(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__bases__)


class List(list[Any], metaclass=_StandsForBuiltIn):
    """Makes a `list`. Compiled code shares Python's own, and finds the type of its items."""

    def __new__(cls, items: Iterable[Any] = (), /, **_details: Any) -> Any:
        return list(items)

    @staticmethod
    def empty_list(item_type: object, allocated: int = 0) -> list[Any]:
        """A new list."""
        return []


class Dict(dict[Any, Any], metaclass=_StandsForBuiltIn):
    """Makes a `dict`. Compiled code shares Python's own, and finds the type of its items."""

    def __new__(cls, items: Any = (), /, **_details: Any) -> Any:
        return dict(items)

    @staticmethod
    def empty(key_type: object, value_type: object, n_keys: int = 0) -> dict[Any, Any]:
        """A new dict."""
        return {}


class _IsItsOwnBlock(type):
    """`with objmode:` needs no call."""

    def __enter__(cls) -> None:
        """Python needs no change of mode."""

    def __exit__(cls, *_details: object) -> None:
        """Any exception passes on."""


class objmode(metaclass=_IsItsOwnBlock):
    """A block whose calls the interpreter makes. The keywords give the types of its results."""

    def __init__(self, **results: Any) -> None:
        for spelling in results.values():
            as_type(spelling)

    __enter__, __exit__ = _IsItsOwnBlock.__enter__, _IsItsOwnBlock.__exit__


def literal_unroll(items: T) -> T:
    """The tuple, for a loop that is compiled once for each item, since their types differ."""
    return items


def literally(value: T) -> T:
    """The value, which an overload may be told even if it is only known as the code runs."""
    return value


def get_thread_id() -> int:
    """0, since a `prange` loop gives what one thread would."""
    return 0


def get_parallel_chunksize() -> int:
    """0, since the pool chooses."""
    return 0


def set_parallel_chunksize(_size: int) -> int:
    """A hint that is not taken. Gives the earlier size."""
    return 0


def parallel_chunksize(_size: int) -> AbstractContextManager[None]:
    """Likewise, for a block."""
    return nullcontext()


class WrapperAddressProtocol:
    """The base of a C function that gives its `__wrapper_address__` and its `signature`."""

    @cached_property
    def _pointer(self: Any) -> Any:
        prototype = import_module("hooplc.exporting.c_signatures").prototype_for(self.signature())
        return prototype(self.__wrapper_address__())

    def __call__(self, *arguments: Any) -> Any:
        return self._pointer(*arguments)
