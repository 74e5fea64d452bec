"""Making NumPy's scalars, and taking them apart."""

import warnings
from typing import Any

import numpy as np

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.machine import Check, Machine, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import cast, fit, truncate
from typeinfer.machine.encodings import cast_checks, casts_natively
from typeinfer.types import FLOAT, INT, INT64, NUMPY_SCALARS, PYTHON_SCALARS, UINT64, Scalar
from typeinfer.types.model import FLOAT16

table = Table()


def pack(m: Machine, number: Any, to: Scalar) -> Any:
    """Convert as for a Python number, which must fit an integer type and loses its fraction."""
    if not to.is_integer or number.type.kind == "b":
        return convert(m, number, to)
    return truncate(m, number, to) if number.type.kind == "f" else fit(m, number, to)


def packing_checks(source: Scalar, to: Scalar) -> tuple[Check, ...]:
    """The checks of `pack`."""
    if not to.is_integer:
        return ()
    if source.kind == "f":
        return DOMAIN, OVERFLOW
    return () if to.min <= source.min and source.max <= to.max else (OVERFLOW,)


_MADE_BY = {scalar.python_class: scalar for scalar in NUMPY_SCALARS.values()}


@table.resolves(*_MADE_BY)
def resolve_constructor(request: Request) -> Operation | None:
    """`np.int32(x)` and the like."""
    to = _MADE_BY[request.function]
    if not request.are_scalars("biufc" if to.kind in "bc" else "biuf", 1):
        return None
    [source] = request.types
    if source.is_numpy:
        return request.operation(to, lambda m, x: cast(m, x, to))
    return request.operation(to, lambda m, x: pack(m, x, to), *packing_checks(source, to))


@table.resolves(attribute("real"), attribute("imag"))
def resolve_part(request: Request) -> Operation | None:
    """`x.real` and `x.imag`."""
    if not request.are_scalars("biufc", 1) or not (kind := request.types[0]).is_numpy:
        return None
    is_real = request.function.name == "real"
    if kind.kind != "c":
        return request.operation(kind, lambda m, x: x if is_real else x.like(0))
    return request.operation(kind.fields[0], lambda m, z: z.fields[0 if is_real else 1])


@table.resolves(method("item"))
def resolve_item(request: Request) -> Operation | None:
    """`x.item()`."""
    if not request.are_scalars("biufc", 1) or not (kind := request.types[0]).is_numpy:
        return None
    to = PYTHON_SCALARS[type(kind.python_class().item())]
    if kind is UINT64:
        return request.operation(to, lambda m, x: fit(m, x, to), OVERFLOW)
    return request.operation(to, lambda m, x: cast(m, x, to))


@table.resolves(np.float16, np.float32, np.float64, float)
def resolve_half(request: Request) -> Operation | None:
    """Conversions to and from `float16`."""
    to = {**_MADE_BY, np.float16: FLOAT16, float: FLOAT}[request.function]
    if request.types != (FLOAT16,) and not (to is FLOAT16 and request.are_scalars("biuf", 1)):
        return None
    return request.operation(to, lambda m, x: convert(m, x, to))


@table.resolves(np.datetime64, np.timedelta64)
def resolve_time(request: Request) -> Operation | None:
    """A time from a constant that names one, or from a count and a unit."""
    constants = [fact.constant.value for fact in request.facts if fact.constant]
    if len(constants) == len(request.types):
        is_plain = all(type(each) in (int, str) for each in constants)
        if not is_plain or any(str(each).lower() in ("now", "today") for each in constants):
            return None
        with warnings.catch_warnings(action="ignore"):
            return request.evaluated(*constants)
    counts = (INT,) if request.function is np.datetime64 else (INT, INT64)
    if len(request.types) != 2 or request.types[0] not in counts:
        return None
    if type(unit := request.constant(1)) is not str or unit == "generic":
        return None
    to: Any = request.evaluated(0, unit).result
    return request.operation(to, lambda m, count, _: cast(m, count, to))


@table.resolves(method("astype"))
def resolve_astype(request: Request) -> Operation | None:
    """`x.astype(dtype)`, which is how a time gives its count."""
    match request.types:
        case [Scalar(is_numpy=True) as source, name] if named := named_dtype(name):
            to = named.item
            if source.kind != "c" and not named.swapped and casts_natively(source, to):
                checks = cast_checks(source, to)
                return request.operation(to, lambda m, x, _: cast(m, x, to), *checks)
    return None
