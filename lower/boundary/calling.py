"""The callable that native code is given for a call into Python.

It is made of built-ins and of `lower.runtime.calls`: that is quicker than the compiler's own
functions, and lets cached code load without the compiler.
"""

import operator
import sys
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from types import MethodDescriptorType
from typing import Any

from cfg.ir import intrinsics
from lower.runtime import calls
from lower.runtime.failures import WrongResult
from typeinfer.ir.python_calls import PythonCall, describe_result
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.types import Array, Compound, Cursor, Object, Scalar, Static, Type, Union


class Caller(Machine):
    """A machine that can take results from Python, and pass on its exceptions."""

    @abstractmethod
    def propagate_if(self, failed: Word) -> None:
        """Leave with the exception that is already set."""

    @abstractmethod
    def raise_if(self, failed: Word, error: type[Exception], arguments: tuple[object, ...]) -> None:
        """Raise an exception whose arguments are constants."""

    @abstractmethod
    def raise_with(self, operands: Sequence[Datum]) -> None:
        """Raise an exception, given its class and then its arguments."""

    @abstractmethod
    def result_of(self, call: PythonCall, pointer: Word, *, is_borrowed: bool = False) -> Datum:
        """The native form of what a shortcut found, which is null if it raised."""

    @abstractmethod
    def before_other_code(self) -> None:
        """Pin the arrays that were passed in, as a call of the interpreter does by itself."""

    @abstractmethod
    def need_not_keep(self, owner: Word) -> None:
        """Let an operand's owner die before the end of the operation."""

    @abstractmethod
    def adopted(self, pointer: Word, kind: Type) -> Record:
        """The object of a new reference, which is null if making it raised."""


def complaint_for(function: Any, result: Type) -> WrongResult:
    """What raises if a call's result is not of the promised type."""
    is_item = isinstance(function, PythonCall) and function.is_item
    is_item = is_item and function.shortcut != "read_field"
    return WrongResult(getattr(function, "__name__", "a call"), describe_result(result), is_item)


def callable_for(function: Any, result: Type) -> Any:
    """What to call."""
    if not isinstance(function, PythonCall):
        return function
    target = _standalone(function.function, function.types)
    if function.keywords:
        target = partial(calls.with_keywords, target, function.keywords)
    if function.is_numpy:
        target = partial(calls.call_numpy, calls.Quiet(), target, _promise(result))
    return target


def vector_call_for(function: Any, result: Type) -> tuple[Any, tuple[str, ...], bool]:
    """What to call, its keywords, and whether it is the name of a method.

    CPython passes keywords and finds methods several times quicker than a wrapper can.
    """
    if not isinstance(function, PythonCall) or function.is_numpy:
        return callable_for(function, result), (), False
    target = _standalone(function.function, function.types)
    if type(target) is partial and target.func is calls.call_method:
        return sys.intern(target.args[0]), tuple(function.keywords), True
    return target, tuple(function.keywords), False


def _standalone(function: Any, types: tuple[Type, ...]) -> Any:
    match function:
        case intrinsics.Member(is_method=False):
            return operator.attrgetter(function.name)
        case intrinsics.Member() if isinstance(types[0], Array):
            return getattr(sys.modules["numpy"].ndarray, function.name)
        case intrinsics.Member() if method := _built_in_method(types[0], function.name):
            return method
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
        case intrinsics.new_list:
            return calls.new_list
        case intrinsics.sort_by_keys:
            return calls.sort_by_keys
        case intrinsics.Stream:
            return calls.cursor
        case intrinsics.reversed_stream:
            return calls.reversed_cursor
        case intrinsics.loop_item:
            return calls.fetched
        case operator.lt | operator.gt if Cursor in map(type, types):
            return partial(calls.fetch, isinstance(types[1], Cursor))
        case intrinsics.concatenate:
            return ("{}" * len(types)).format
        case intrinsics.format_field if isinstance(conversion := types[1], Static):
            return ("{0" + "!" * len(conversion.value) + conversion.value + ":{2}}").format
    return function


def _built_in_method(kind: Type, name: str) -> Any:
    """The method of an object of a built-in class, which has no attributes to hide it."""
    if not isinstance(owner := kind.family, Object) or owner.python_class.__dictoffset__:
        return None
    found = vars(owner.python_class).get(name) if owner.is_exact else None
    return found if type(found) is MethodDescriptorType else None


def _promise(kind: Type) -> Any:
    if isinstance(kind, Union):
        return None if isinstance(kind.principal, Scalar) else _promise(kind.principal)
    if isinstance(kind, Compound):
        return list(map(_promise, kind.items))
    if isinstance(kind, Array):
        return kind.unit_axis
    return kind.python_class if isinstance(kind, Scalar) and kind.is_numpy else None
