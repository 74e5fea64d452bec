"""Calls of C functions that ctypes or cffi has loaded."""

import ctypes
import sys
from functools import partial
from typing import Any

from cfg.ir.intrinsics import Member
from hoopl._reads import read
from hooplc.foreign import pointers, prototypes
from hooplc.foreign.pointers import as_python_number, pointer_from, python_type, type_for, unowned
from lower.boundary.c_types import held_address, passed_as
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.python.forwarding import forwarded
from typeinfer.machine import Machine, NativeFunction
from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.conversions import cast, fit
from typeinfer.types import ADDRESS, NONE, UINT8, Array, Scalar, Type
from typeinfer.types.pointers import Pointer


def resolve(request: Request) -> Operation | None:
    """A call of a C function, a function of a library, or an operation on a pointer."""
    function = request.function
    if prototypes.is_c_function(function):
        return _call(request)
    if type(function) is Member and prototypes.is_c_library(library := request.constant(0)):
        try:
            found = read(getattr, library, function.name)
        except AttributeError as error:
            raise Unsupported(str(error), "check the spelling, and that it is declared") from None
        if not prototypes.is_c_function(found):
            return dynamic(request)  # a variable
        arguments = range(1, len(request.types))
        return forwarded(request, found, arguments) if function.is_method else request.known(found)
    return pointers.table._find(request) or pointers.as_integers(request)


def _call(request: Request) -> Operation:
    prototype = read(prototypes.prototype_of, request.function)
    wanted: list[Any] = [type_for(code) for code in prototype.parameters or ()]
    returns: Any = type_for(prototype.result)
    is_native = prototype.is_plain and prototype.parameters is not None and returns
    if is_native and (request.keywords or len(wanted) != len(request.types)):
        message = f"{request.name}() takes {len(wanted)} arguments, by position"
        raise Unsupported(message, "pass those that its prototype declares")
    if not (is_native and all(map(partial(_passes, request), request.types, wanted))):
        if isinstance(returns, Scalar) and prototype.is_plain:
            return request.in_python(python_type(returns), ANYTHING)
        return dynamic(request)
    holder = read(prototypes.holder_of, request.function)
    result = python_type(returns) if isinstance(returns, Scalar) else returns
    if prototype.is_cffi and isinstance(result, Pointer):
        result = Pointer(result.item, "buffer")
    types = [ADDRESS, *(passed_as(x) if isinstance(x, Scalar) else ADDRESS for x in wanted)]
    word = None if returns == NONE else ADDRESS if isinstance(returns, Pointer) else returns
    native = NativeFunction("", tuple(types), UINT8 if word and word.kind == "b" else word)

    def passed(m: Machine, datum: Any, kind: Type) -> Any:
        if datum.type == NONE:
            return m.constant(ADDRESS, 0)
        if not isinstance(kind, Scalar):
            return pointer_from(m, datum).fields[1]
        is_checked = prototype.is_cffi and kind.is_integer and datum.type.is_integer
        return (fit if is_checked else cast)(m, datum, kind).cast(passed_as(kind))

    def expand(m: Machine, *operands: Any) -> Any:
        arguments = [passed(m, *pair) for pair in zip(operands, wanted, strict=True)]
        returned = m.call(native, held_address(m, holder), *arguments)
        if isinstance(returns, Scalar):
            return as_python_number(m, cast(m, returned, returns))
        return unowned(m, result, returned) if isinstance(result, Pointer) else None

    meaning = partial(_call_with_any_pointers, request.function, prototype)
    return request.operation(result, expand, OVERFLOW, meaning=meaning, effect=ANYTHING)


def _passes(request: Request, given: Type, wanted: Type | None) -> bool:
    """Whether native code can pass it. If not, ctypes or cffi converts it or says why not."""
    if isinstance(wanted, Scalar):
        return type(given) is Scalar and given.kind in ("biuf" if wanted.kind == "f" else "biu")
    if not isinstance(wanted, Pointer):
        return False
    if isinstance(given, Array) or (
        isinstance(given, Pointer) and wanted.item and given.item not in (None, wanted.item)
    ):
        way_out = f"pass `a.ctypes` or `ffi.from_buffer(a)` of an array of {wanted.item or 'items'}"
        raise Unsupported(f"{request.name}() takes a {wanted}, and is given {given}", way_out)
    return given == NONE or pointers.is_address(given)


def _call_with_any_pointers(function: Any, prototype: prototypes.Prototype, *values: Any) -> Any:
    """The call, in which a pointer may be of any form, as it may in native code."""
    cffi: Any = sys.modules.get("_cffi_backend")
    kinds = cffi.FFI().typeof(function).args if prototype.is_cffi else function.argtypes

    def converted(value: Any, kind: Any, code: str) -> Any:
        if not code.endswith("*"):
            return value.item() if hasattr(value, "dtype") else value
        address = prototypes.address_of(value)
        return cffi.cast(kind, address) if prototype.is_cffi else ctypes.cast(address, kind)

    result = function(*map(converted, values, kinds, prototype.parameters or ()))
    return (result or 0) if prototype.result == "void*" and not prototype.is_cffi else result
