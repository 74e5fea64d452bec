"""`numba.extending`, as far as it is plain Python. What writes LLVM IR is refused by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import hooplc
from hooplc.numba.classes import as_numba_type
from hooplc.numba.language.vocabulary import add_overload, refusing

__all__ = [
    "as_numba_type",
    "is_jitted",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
]
__getattr__ = refusing("extending", "write it in Python, or as a `hooplc.extend.operation`")

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def overload(function: Callable[..., Any], /, *_options: Any, **_named: Any) -> Decorator:
    """Decorate a function from the types of a call's arguments to its implementation, or None."""
    return partial(add_overload, function)


def overload_method(owner: type, name: str, **_options: Any) -> Decorator:
    """Like `overload`, for a method of values whose type is of the class `owner`."""
    return partial(_overload_member, owner, (name, True))


def overload_attribute(owner: type, name: str, **_options: Any) -> Decorator:
    """Like `overload_method`, for an attribute."""
    return partial(_overload_member, owner, (name, False))


def _overload_member(
    owner: Any, member: tuple[str, bool], choose: Callable[..., Any]
) -> Callable[..., Any]:
    def choose_for_owner(own: object, *others: object, **named: object) -> Any:
        is_owner = own is owner or (isinstance(owner, type) and isinstance(own, owner))
        return choose(own, *others, **named) if is_owner else None

    add_overload(member, choose_for_owner)
    return choose


def register_jitable(*function: Callable[..., Any], **_options: Any) -> Any:
    """The function itself, since compiled code can call any."""
    return function[0] if function else register_jitable


def is_jitted(function: object) -> bool:
    """Whether `jit` made it."""
    return isinstance(function, hooplc.JitFunction)
