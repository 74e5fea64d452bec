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
    """Whether it has `*args` or `**keywords`. Compiled code takes each as one more parameter."""
    return bool(function.__code__.co_flags & (_VARARGS | _VARKEYWORDS))


def call_by_position(
    function: FunctionType, target: Callable[..., Any], *values: Any, flag: int = _VARARGS
) -> Any:
    """Call what has this function's signature, given one value for each of `parameters_of`.

    It reads no global, since it also serves while Python shuts down.
    """
    code, later = function.__code__, iter(values[function.__code__.co_argcount :])
    names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    keywords = dict(zip(names, later, strict=False))
    rest = next(later) if code.co_flags & flag else ()
    for more, *given in later:  # as `pack_keywords` has them
        keywords.update(zip(more, given, strict=True))
    return target(*values[: code.co_argcount], *rest, **keywords)


def parameters_of(function: FunctionType) -> tuple[str, ...]:
    """The names of its parameters: the keyword-only ones after the others, and then the starred."""
    code = function.__code__
    starred = (code.co_flags & (_VARARGS | _VARKEYWORDS)).bit_count()
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]


def forwarder(function: FunctionType, target: Callable[..., Any]) -> Callable[..., Any]:
    """A function with the same signature that passes every parameter to `target` by position.

    CPython then does the binding: quickly, and with its own errors.
    """
    code = function.__code__
    names = parameters_of(function)
    signature, passed = list(names), list(names)
    if code.co_flags & _VARKEYWORDS:
        signature[-1], passed[-1] = f"**{names[-1]}", f"((*{names[-1]},), *{names[-1]}.values())"
    if code.co_flags & _VARARGS:
        rest = signature.pop(code.co_argcount + code.co_kwonlyargcount)
        signature.insert(code.co_argcount, f"*{rest}")
    elif code.co_kwonlyargcount:
        signature.insert(code.co_argcount, "*")
    if code.co_posonlyargcount:
        signature.insert(code.co_posonlyargcount, "/")
    own = "_" + "".join(names)  # a prefix unlike any parameter
    namespace = {f"{own}target": target, f"{own}Any": BaseException}
    source = _FORWARDER.format(", ".join(signature), ", ".join(passed), own=own)
    on_large_stack(lambda: exec(source, namespace))  # from 3.14 the parser gives up on a small one
    forward: Any = namespace.pop("forward")  # or it would be in a cycle with its globals
    forward.__qualname__ = function.__qualname__
    forward.__defaults__, forward.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return cast(FunctionType, forward)
