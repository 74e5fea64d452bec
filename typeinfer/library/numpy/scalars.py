"""Making NumPy's scalars, and taking them apart."""

from typing import Any

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.machine import Check, Machine, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import cast, fit, truncate
from typeinfer.types import NUMPY_SCALARS, PYTHON_SCALARS, UINT64, Scalar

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
