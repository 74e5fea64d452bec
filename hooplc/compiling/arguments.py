"""The types to compile a function for."""

import sys
from collections.abc import Callable, Sequence
from types import FunctionType

from cfg import CompileError, Span
from cfg.binding import translate
from cfg.diagnostics import Diagnostic
from cfg.ir.values import is_small_tuple
from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.threads import exclusively
from typeinfer.types import (
    PYTHON_SCALARS,
    STR,
    Tuple,
    Type,
    UnsupportedValue,
    argument_type,
    scalar_for,
)


def actual_types(function: FunctionType, values: Sequence[object]) -> tuple[Type, ...]:
    """The types of the values that a call passes. Raises `CompileError` if one has none."""
    return _types(function, values, argument_type)


def declared_types(function: FunctionType, values: Sequence[object]) -> tuple[Type, ...]:
    """Like `actual_types`, where a class or a type stands for a value of it."""
    return _types(function, values, _declared)


def _declared(value: object) -> Type:
    """`int`, `np.float32` and `Array(...)` stand for values of that type."""
    if isinstance(value, Type):
        return value
    if type(value) is tuple and is_small_tuple(value):
        return Tuple(tuple(map(_declared, value)))
    if isinstance(value, type):
        if value is type(None):
            return argument_type(None)
        if value is str:
            return STR
        if scalar := PYTHON_SCALARS.get(value):
            return scalar
        numpy = sys.modules.get("numpy")
        if value in (list, dict, set, tuple) or (numpy and value is numpy.ndarray):
            raise TypeError(f"`{value.__name__}` does not say what it holds: give a sample value")
        if (
            numpy
            and issubclass(value, numpy.generic)
            and (scalar := scalar_for(numpy.dtype(value)))
        ):
            return scalar
    return argument_type(value)


def _types(
    function: FunctionType, values: Sequence[object], find: Callable[[object], Type]
) -> tuple[Type, ...]:
    types, refused = [], []
    for name, value in zip(parameters_of(function), values, strict=False):
        try:
            types.append(find(value))
        except UnsupportedValue as unsupported:
            refused.append((name, value, str(unsupported)))
    if not refused and len(types) == len(parameters_of(function)):
        return tuple(types)
    graph, others = exclusively(lambda: translate(function))
    errors = [_refusal(graph.span, *each) for each in refused]
    raise CompileError(errors + others)


def _refusal(span: Span, name: str, value: object, what: str) -> Diagnostic:
    way_out = "pass numbers, None, NumPy arrays, strings, functions, containers or instances"
    dtypes = "a bool, integer, float, complex or time dtype"
    if type(value).__module__ == "numpy" and type(value).__name__ not in ("matrix", "recarray"):
        way_out = f"convert it with `.astype`, or pass its fields apart, to have {dtypes}"
    elif hasattr(value, "__array__"):
        way_out = f"pass `np.asarray({name})`, with {dtypes}"
    return Diagnostic(f"argument '{name}' is {what}, which is not supported", span, help=way_out)
