"""Looking inside a client's own objects, without importing the libraries that made them."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")


@lru_cache(maxsize=1024)
def compared_fields(kind: type) -> tuple[str, ...] | None:
    """The fields that `==` compares, if an attrs class or a dataclass defines it."""
    owner = vars(next(base for base in kind.__mro__ if "__eq__" in vars(base)))
    if "_compared_" in owner:
        return tuple(owner["_compared_"])
    if "__attrs_attrs__" in owner:
        return tuple(field.name for field in owner["__attrs_attrs__"] if field.eq)
    if "__dataclass_fields__" in owner:
        from dataclasses import fields

        return tuple(field.name for field in fields(kind) if field.compare)
    return None


def attributes(value: object) -> dict[str, object]:
    """What the object's `__dict__` and slots hold, by name."""
    state = object.__getstate__(value)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return {**(in_dict or {}), **(in_slots or {})}


def map_attributes(value: T, function: Callable[[object], object]) -> T:
    """A copy of the object, even a frozen one, with `function` of each of its attributes."""
    twin = copy(value)
    if twin is not value:
        for name, part in attributes(value).items():
            object.__setattr__(twin, name, function(part))
    return twin


@lru_cache(maxsize=1024)
def is_numpy(kind: type) -> bool:
    """Whether this is NumPy's array or one of its scalars."""
    return hasattr(kind, "tobytes") and hasattr(kind, "dtype")
