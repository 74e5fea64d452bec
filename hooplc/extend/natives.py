"""The expansion that calls a C function."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

from lower.boundary.c_types import c_type, held_address, passed_as
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.machine.conversions import cast
from typeinfer.types import ADDRESS, NONE, UINT8, Scalar, Type


@frozen(eq=False)
class _NativeCall:
    function: NativeFunction
    pointer: object
    """The ctypes function, if there is no symbol."""
    result: Type

    def __call__(self, m: Machine, *operands: Word) -> Any:
        arguments = [word.cast(passed_as(word.type)) for word in operands]
        if self.pointer is not None:
            arguments.insert(0, held_address(m, self.pointer))
        returned = m.call(self.function, *arguments)
        return cast(m, returned, self.result) if isinstance(self.result, Scalar) else None


def native_call(
    native: Any, operands: Sequence[Any], result: Any, *, pure: bool
) -> Callable[..., Any]:
    """`native` is a ctypes function, or the name of one that this process has loaded."""
    for kind in operands if result == NONE else (*operands, result):
        if not isinstance(kind, Scalar) or kind.fields:
            raise TypeError(
                f"native= takes and gives real numbers, not {kind}; "
                "write an expansion that calls a NativeFunction"
            )
    parameters = tuple(map(passed_as, operands))
    returned = None if result == NONE else UINT8 if result.kind == "b" else result
    if isinstance(native, str):
        if not native or not hasattr(ctypes.CDLL(None), native):
            raise ValueError(
                f"this process has no C function {native!r}; "
                f"load its library and pass `ctypes.CDLL(path).{native}`"
            )
        return _NativeCall(NativeFunction(native, parameters, returned, pure), None, result)
    if not isinstance(native, ctypes._CFuncPtr) or not native:  # type: ignore[attr-defined]
        raise TypeError(f"native= is a ctypes function or a C function's name, not {native!r}")
    _require_agreement(native, operands, result)
    return _NativeCall(NativeFunction("", (ADDRESS, *parameters), returned), native, result)


def _require_agreement(native: Any, operands: Sequence[Scalar], result: Any) -> None:
    """A function whose `argtypes` were never set says nothing of its types."""
    if native.argtypes is None:
        return
    declared = [*map(c_type, operands), None if result == NONE else c_type(result)]
    if declared != (known := [*native.argtypes, native.restype]):
        raise TypeError(f"the C function is {_spelled(known)}, not {_spelled(declared)}")


def _spelled(types: Sequence[Any]) -> str:
    *parameters, result = (getattr(each, "__name__", "void") for each in types)
    return f"{result}({', '.join(parameters)})"
