"""Turning keyword and default arguments into positional ones."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

from hooplc.dispatch.threads import on_large_stack

_VARARGS, _VARKEYWORDS = 0x04, 0x08
_FORWARDER = """
def forward({0}):
    try:
        return {own}target({1})
    except {own}Any as {own}error:
        {own}error.__traceback__ = {own}error.__traceback__.tb_next
        raise
"""


def has_varargs(function: FunctionType) -> bool:
    """Whether it has `*args`, which compiled code takes as one more parameter."""
    return bool(function.__code__.co_flags & _VARARGS)


def call_by_position(function: FunctionType, target: Callable[..., Any], *values: Any) -> Any:
    """Call what has this function's signature, given one value for each of `parameters_of`."""
    count = function.__code__.co_argcount
    rest = values[-1] if has_varargs(function) else ()
    names = function.__code__.co_varnames[count:][: function.__code__.co_kwonlyargcount]
    return target(*values[:count], *rest, **dict(zip(names, values[count:], strict=False)))


def parameters_of(function: FunctionType) -> tuple[str, ...]:
    """The names of its parameters, the keyword-only ones after the others, and `*args` last."""
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + has_varargs(function)]


def forwarder(function: FunctionType, target: Callable[..., Any]) -> Callable[..., Any]:
    """A function with the same signature that passes every parameter to `target` by position.

    CPython then does the binding: quickly, and with its own errors.
    """
    code = function.__code__
    names = parameters_of(function)
    signature = list(names)
    if has_varargs(function):
        rest = signature.pop()
        signature.insert(code.co_argcount, f"*{rest}")
    elif code.co_kwonlyargcount:
        signature.insert(code.co_argcount, "*")
    if code.co_posonlyargcount:
        signature.insert(code.co_posonlyargcount, "/")
    if code.co_flags & _VARKEYWORDS:
        signature, names = ["*arguments", "**keywords"], ()  # the target reports them unsupported
    own = "_" + "".join(names)  # a prefix unlike any parameter
    namespace = {f"{own}target": target, f"{own}Any": BaseException}
    source = _FORWARDER.format(", ".join(signature), ", ".join(names), own=own)
    on_large_stack(lambda: exec(source, namespace))  # from 3.14 the parser gives up on a small one
    forward: Any = namespace.pop("forward")  # or it would be in a cycle with its globals
    forward.__qualname__ = function.__qualname__
    forward.__defaults__, forward.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return cast(FunctionType, forward)
