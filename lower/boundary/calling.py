"""The callable that native code is given for a call into Python.

It is made of built-ins and of `lower.runtime.calls`: that is quicker than the compiler's own
functions, and lets cached code load without the compiler.
"""

import operator
import sys
from functools import partial
from typing import Any

from cfg.ir import intrinsics
from lower.runtime import calls
from lower.runtime.failures import WrongResult
from typeinfer.ir.python_calls import PythonCall, describe_result
from typeinfer.types import Array, Compound, Scalar, Static, Type


def callable_and_complaint(function: Any, result: Type) -> tuple[Any, WrongResult]:
    """What to call, and what raises if its result is not of the promised type."""
    complaint = WrongResult(getattr(function, "__name__", "a call"), describe_result(result))
    if not isinstance(function, PythonCall):
        return function, complaint
    target = _standalone(function.function, function.types)
    if function.keywords:
        target = partial(calls.with_keywords, target, function.keywords)
    if function.is_numpy:
        target = partial(calls.call_numpy, calls.Quiet(), target, _promise(result))
    return target, complaint


def _standalone(function: Any, types: tuple[Type, ...]) -> Any:
    match function:
        case intrinsics.Member(is_method=False):
            return operator.attrgetter(function.name)
        case intrinsics.Member() if isinstance(types[0], Array):
            return getattr(sys.modules["numpy"].ndarray, function.name)
        case intrinsics.Member():
            return partial(calls.call_method, function.name)
        case intrinsics.get_item:
            return operator.getitem if len(types) == 2 else calls.get_item
        case intrinsics.set_item:
            return calls.set_item
        case intrinsics.is_in | intrinsics.is_not_in:
            return partial(calls.contains, function is intrinsics.is_in)
        case intrinsics.unpack:
            return calls.unpack
        case intrinsics.iteration_length:
            return len
        case intrinsics.concatenate:
            return ("{}" * len(types)).format
        case intrinsics.format_field if isinstance(conversion := types[1], Static):
            return ("{0" + "!" * len(conversion.value) + conversion.value + ":{2}}").format
    return function


def _promise(kind: Type) -> Any:
    if isinstance(kind, Compound):
        return list(map(_promise, kind.items))
    if isinstance(kind, Array):
        return kind.unit_axis
    return kind.python_class if isinstance(kind, Scalar) and kind.is_numpy else None
