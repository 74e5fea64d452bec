"""The `function, arguments, **options` that `bisect`, `explain` and `prove` all take."""

import math
from collections.abc import Mapping, Sequence
from numbers import Number
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from hooplc.compiling.labels import are_modes, with_any_strings
from hooplc.dispatch.binding import forwarder
from hooplc.dispatch.options import Options
from hooplc.exporting.kernels import function_and_options
from typeinfer.types import Type


class Bound(tuple[Any, ...]):
    """One argument for each of `parameters_of`, so that `*args` is one tuple."""


class Subject(NamedTuple):
    """A call that is to be studied."""

    function: FunctionType
    arguments: Bound
    options: Options


def subject_of(
    caller: str, function: Any, arguments: Sequence[Any], options: Mapping[str, Any]
) -> Subject:
    """What `jit` would compile for a call. A decorator's options count unless others are given."""
    if not isinstance(arguments, (tuple, list)):
        kind = type(arguments).__name__
        raise TypeError(f"{caller} takes the arguments as a tuple, such as (x,), not as {kind}")
    if isinstance(function, MethodType):
        function, arguments = function.__func__, (function.__self__, *arguments)
    if hasattr(function, "_loop_for"):  # what a ufunc compiles is a loop around its kernel
        _, own = function_and_options(caller, function._scalar, options)
        (function, arguments), options = function._loop_for(arguments, own), {}
    if hasattr(function, "_compiled_from"):  # a C function
        function, kinds, own = function._compiled_from
        arguments = [*map(_as_c_passes, arguments, kinds), *arguments[len(kinds) :]]
        options = {**own._asdict(), **options}
    function, checked = function_and_options(caller, function, options)
    if isinstance(arguments, Bound):
        return Subject(function, arguments, checked)
    code = function.__code__
    # Those beyond the positional parameters are for the keyword-only ones, in order.
    names = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    split = code.co_argcount if len(arguments) <= code.co_argcount + len(names) else len(arguments)
    keywords = dict(zip(names, arguments[split:], strict=False))
    return Subject(function, by_position(function, arguments[:split], keywords), checked)


def checked_timeout(timeout: object) -> float:
    """The timeout, or `ValueError` if it is no positive number of seconds."""
    if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}")
    return timeout


def _as_c_passes(argument: Any, kind: Type) -> Any:
    return kind.coerce(argument) if isinstance(argument, Number) else argument


def as_jit_compiles(
    function: FunctionType, types: tuple[Type, ...], options: Options
) -> tuple[Type, ...]:
    """The types of a call, with any string for a particular one unless `jit` keeps it apart."""
    if (general := with_any_strings(types)) == types:
        return types
    trusted = options._replace(rules=())
    return types if are_modes(function, types, trusted) else general


def by_position(
    function: FunctionType, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Bound:
    """The arguments of a call, as Python binds them."""
    return Bound(forwarder(function, lambda *values: values)(*arguments, **keywords))
