"""Dtypes as values. They are always known when compiling."""

from functools import cache
from typing import Any

import numpy as np

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.types import Array, Scalar, Static, Type, scalar_for

table = Table()


def dtype_of(kind: Array | Scalar) -> Any:
    """A type's dtype: the same object every time, since constants are told apart by identity."""
    return _dtype(kind.item, kind.swapped) if isinstance(kind, Array) else kind.dtype


@cache
def _dtype(item: Scalar, swapped: bool) -> Any:
    return Array(item, 0, swapped=swapped).dtype


def named_dtype(kind: Type) -> Array | None:
    """The type of an array with no axes and the dtype that an operand names, if we have one."""
    if type(kind) is not Static:
        return None
    name = kind.value
    is_class = isinstance(name, type) and name.__module__ in ("builtins", "numpy")
    if not (is_class or isinstance(name, (str, np.dtype))):
        return None
    try:
        dtype = np.dtype(name)
    except TypeError as error:
        raise AlwaysRaises(error) from None
    except (ValueError, SyntaxError):
        return None
    if dtype.kind in "Mm" and np.datetime_data(dtype)[0] == "generic":
        return None  # the unit is then the operand's
    item = scalar_for(dtype)
    return Array(item, 0, swapped=not dtype.isnative) if item and not dtype.metadata else None


@table.resolves(np.dtype)
def resolve_dtype(request: Request) -> Operation | None:
    """`np.dtype(name)`."""
    named = named_dtype(request.types[0]) if len(request.types) == 1 else None
    return request.known(dtype_of(named)) if named else None


@table.resolves(*map(attribute, ("type", "kind", "itemsize", "name", "char")))
def resolve_attribute(request: Request) -> Operation | None:
    """An attribute of a dtype."""
    if not isinstance(dtype := request.constant(0), np.dtype):
        return None
    return request.known(getattr(dtype, request.function.name))


@table.resolves(method("type"))
def resolve_scalar_of_dtype(request: Request) -> Operation | None:
    """`a.dtype.type(x)`."""
    if not isinstance(dtype := request.constant(0), np.dtype) or len(request.types) != 2:
        return None
    make = request.part(dtype.type, request.facts[1])
    return request.operation(
        make.result,
        lambda m, _, x: make.apply(m, x),
        *make.checks,
        effect=make.effects.through([frozenset([1])]),
    )
