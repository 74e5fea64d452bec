"""The types of a C function, from ctypes' or from a signature."""

import ctypes
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from cfg.ir.nodes import RETURN
from hooplc.dispatch.options import Options
from hooplc.foreign.pointers import type_for
from hooplc.foreign.prototypes import code_of
from hooplc.signatures import types as declared
from hooplc.signatures.casts import compiler_type
from hooplc.signatures.declarations import declarations_for
from lower.boundary.c_types import c_type
from typeinfer.types import PYTHON_SCALARS, Scalar, Type
from typeinfer.types.pointers import VOID_POINTER, Pointer

_PYTHON_TWINS = {kind.twin: kind for kind in PYTHON_SCALARS.values()}


def declared_by(
    function: FunctionType, types: Sequence[Any], result: Any, options: Options
) -> tuple[tuple[Any, ...], Options]:
    """The compiler's types for the parameters, and options that convert the result."""
    if len(types) == 1 and isinstance(types[0], str | declared.Signature):
        signature = declared.as_signature(types[0])
        types, result = signature.args, result or signature.return_type
    if not isinstance(result, type | declared.Type | Type | None):
        result = declared.as_type(result)
    if isinstance(returns := _type_for(result), Scalar | type):
        as_declared = {RETURN: returns.dtype if isinstance(returns, Scalar) else returns}
        declarations = declarations_for(function, [], as_declared, extending=options.declared)
        options = options._replace(declared=declarations)
    return tuple(map(_type_for, types)), options


def prototype_for(signature: declared.Signature) -> Any:
    """The ctypes class of the functions that have this signature."""
    kinds = map(_type_for, (signature.return_type, *signature.args))
    return ctypes.CFUNCTYPE(*map(c_type, kinds))


def _type_for(spelling: Any) -> Any:
    """Python's numbers stand for C's widest, as they do in a ctypes callback."""
    if isinstance(spelling, declared.CPointer) or spelling is declared.voidptr:
        item = compiler_type(getattr(spelling, "dtype", spelling))
        return Pointer(item) if type(item) is Scalar and item.kind != "c" else VOID_POINTER
    if isinstance(spelling, declared.Scalar):
        kind: Any = compiler_type(spelling)
    elif isinstance(spelling, type) and issubclass(spelling, ctypes.c_int.__mro__[-2]):
        kind = type_for(code_of(spelling)) or spelling
    else:
        return spelling
    return _PYTHON_TWINS.get(kind, kind)
