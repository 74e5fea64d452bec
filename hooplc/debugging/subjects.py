"""The `function, arguments, **options` that `bisect`, `explain` and `prove` all take."""

from collections.abc import Mapping, Sequence
from numbers import Number
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from hooplc.compiling.labels import are_modes, with_any_strings
from hooplc.dispatch.binding import forwarder
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.options import Decorated, Options
from typeinfer.types import Type


class Subject(NamedTuple):
    function: Any
    arguments: tuple[Any, ...]
    """One for each parameter, defaults included."""
    options: Options


def subject_of(
    caller: str, function: Any, arguments: Sequence[Any], options: Mapping[str, Any]
) -> Subject:
    """The options of a decorated function count, unless `options` gives others."""
    if not isinstance(arguments, (tuple, list)):
        kind = type(arguments).__name__
        raise TypeError(f"{caller} takes the arguments as a tuple, such as (x,), not as {kind}")
    if isinstance(function, MethodType):
        function, arguments = function.__func__, (function.__self__, *arguments)
    if hasattr(function, "_loop_for"):  # what a ufunc compiles is a loop around its kernel
        own = checked_options(**{**function._scalar._options._asdict(), **options})
        (function, arguments), options = function._loop_for(arguments, own), {}
    if hasattr(function, "_compiled_from"):  # a C function
        function, kinds, own = function._compiled_from
        arguments = [*map(_as_c_passes, arguments, kinds), *arguments[len(kinds) :]]
        options = {**own._asdict(), **options}
    if isinstance(function, Decorated):
        function, options = function.py_func, {**function._options._asdict(), **options}
    if not isinstance(function, FunctionType):
        raise TypeError(f"{caller} needs a function written in Python, not {function!r}")
    code = function.__code__
    # Those beyond the positional parameters are for the keyword-only ones, in order.
    names = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    split = code.co_argcount if len(arguments) <= code.co_argcount + len(names) else len(arguments)
    keywords = dict(zip(names, arguments[split:], strict=False))
    values = by_position(function, arguments[:split], keywords)
    return Subject(function, values, checked_options(**options))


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
) -> tuple[Any, ...]:
    return tuple(forwarder(function, lambda *values: values)(*arguments, **keywords))
