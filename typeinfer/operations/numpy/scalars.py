"""Operators on NumPy's scalars, and the constructors of those scalars."""

from typing import Any

from typeinfer.machine import Check, Machine, Record, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import cast, fit, truncate
from typeinfer.operations.numpy.kernels import KERNELS
from typeinfer.operations.numpy.promotion import UFUNC_OF_OPERATOR, loop_for
from typeinfer.operations.operation import Operation
from typeinfer.operations.table import Request, Table
from typeinfer.types import NUMPY_SCALARS, Scalar, Tuple

table = Table()


@table.resolves(*UFUNC_OF_OPERATOR)
def resolve_operator(request: Request) -> Operation | None:
    ufunc = UFUNC_OF_OPERATOR[request.function]
    if not request.are_scalars("biuf", ufunc.nin) or not any(t.is_numpy for t in request.types):
        return None
    loop = loop_for(ufunc, request.types)
    result = loop.outputs[0] if ufunc.nout == 1 else Tuple(loop.outputs)

    def expand(m: Machine, *operands: Any) -> Any:
        inputs = [convert(m, *pair) for pair in zip(operands, loop.inputs, strict=True)]
        output = KERNELS[ufunc](m, *inputs)
        return output if ufunc.nout == 1 else Record(result, output)

    return request.operation(result, expand, *loop.checks)


def pack(m: Machine, number: Any, to: Scalar) -> Any:
    """Convert as for a Python number, which must fit an integer type and loses its fraction."""
    if not to.is_integer or number.type.kind == "b":
        return convert(m, number, to)
    return truncate(m, number, to) if number.type.kind == "f" else fit(m, number, to)


def packing_checks(source: Scalar, to: Scalar) -> tuple[Check, ...]:
    if not to.is_integer:
        return ()
    if source.kind == "f":
        return DOMAIN, OVERFLOW
    return () if to.min <= source.min and source.max <= to.max else (OVERFLOW,)


_MADE_BY = {scalar.python_class: scalar for scalar in NUMPY_SCALARS.values()}


@table.resolves(*_MADE_BY)
def resolve_constructor(request: Request) -> Operation | None:
    to = _MADE_BY[request.function]
    if not request.are_scalars("biufc" if to.kind in "bc" else "biuf", 1):
        return None
    [source] = request.types
    if source.is_numpy:
        return request.operation(to, lambda m, x: cast(m, x, to))
    return request.operation(to, lambda m, x: pack(m, x, to), *packing_checks(source, to))
