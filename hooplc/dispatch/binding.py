"""Turning keyword and default arguments into positional ones."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

from hooplc.dispatch.threads import on_large_stack

_VARIADIC = 0x04 | 0x08
_FORWARDER = """
def forward({0}):
    try:
        return {own}target({1})
    except {own}Any as {own}error:
        {own}error.__traceback__ = {own}error.__traceback__.tb_next
        raise
"""


def parameters_of(function: FunctionType) -> tuple[str, ...]:
    """The names of its parameters, the keyword-only ones last."""
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def forwarder(function: FunctionType, target: Callable[..., Any]) -> Callable[..., Any]:
    """A function with the same signature that passes every parameter to `target` by position.

    CPython then does the binding: quickly, and with its own errors.
    """
    code = function.__code__
    names = parameters_of(function)
    signature = list(names)
    if code.co_kwonlyargcount:
        signature.insert(code.co_argcount, "*")
    if code.co_posonlyargcount:
        signature.insert(code.co_posonlyargcount, "/")
    if code.co_flags & _VARIADIC:
        signature, names = ["*arguments", "**keywords"], ()  # the target reports them unsupported
    own = "_" + "".join(names)  # a prefix unlike any parameter
    namespace = {f"{own}target": target, f"{own}Any": BaseException}
    source = _FORWARDER.format(", ".join(signature), ", ".join(names), own=own)
    on_large_stack(lambda: exec(source, namespace))  # from 3.14 the parser gives up on a small one
    forward: Any = namespace.pop("forward")  # or it would be in a cycle with its globals
    forward.__qualname__ = function.__qualname__
    forward.__defaults__, forward.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return cast(FunctionType, forward)
