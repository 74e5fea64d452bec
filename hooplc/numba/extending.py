"""`numba.extending`, as far as it is plain Python. What writes LLVM IR is refused by name."""

import ctypes
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import hooplc
from hooplc.numba.classes import as_numba_type
from hooplc.numba.language.registry import add_overload
from hooplc.numba.refusals import refusing

__all__ = [
    "as_numba_type",
    "get_cython_function_address",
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


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """The address of a C function that a Cython module exports."""
    exported = getattr(import_module(module_name), "__pyx_capi__", {})
    if function_name not in exported:
        raise ValueError(f"No function '{function_name}' found in __pyx_capi__ of '{module_name}'")
    api, text, anything = ctypes.pythonapi, ctypes.c_char_p, ctypes.py_object
    name_of = ctypes.PYFUNCTYPE(text, anything)(("PyCapsule_GetName", api))
    open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, anything, text)(("PyCapsule_GetPointer", api))
    return int(open_capsule(capsule := exported[function_name], name_of(capsule)))
