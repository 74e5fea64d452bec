"""The attributes and methods of Python's numbers."""

from typing import Any

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.machine import Machine, Record, Word
from typeinfer.types import BOOL, INT, Tuple

table = Table()


@table.resolves(attribute("real"), attribute("imag"))
def resolve_part(request: Request) -> Operation | None:
    if not request.are_scalars("bifc", 1, numpy=False):
        return None
    [kind], position = request.types, int(request.function.name == "imag")
    if kind.kind == "c":
        return request.operation(kind.fields[0], lambda m, z: z.fields[position])
    kind = INT if kind is BOOL else kind
    return request.operation(kind, lambda m, x: x.like(0) if position else x, operands=[kind])


@table.resolves(method("conjugate"))
def resolve_conjugate(request: Request) -> Operation | None:
    if not request.are_scalars("bifc", 1, numpy=False):
        return None
    if (kind := request.types[0]).kind == "c":
        return request.operation(kind, lambda m, z: Record(kind, (z.fields[0], -z.fields[1])))
    return request.operation(INT if kind is BOOL else kind, lambda m, x: x)


@table.resolves(method("is_integer"))
def resolve_is_integer(request: Request) -> Operation | None:
    if not request.are_scalars("biuf", 1):
        return None
    if request.types[0].kind == "f":
        return request.operation(BOOL, lambda m, x: x.is_finite() & x.intrinsic("floor").equals(x))
    return request.known(True) if hasattr(request.types[0].python_class, "is_integer") else None


@table.resolves(method("bit_length"), method("bit_count"))
def resolve_bits(request: Request) -> Operation | None:
    if not request.are_scalars("bi", 1, numpy=False):
        return None

    def expand(m: Machine, n: Word) -> Any:
        if request.function.name == "bit_count":
            return abs(n).intrinsic("ctpop")
        return n.equals(0).select(0, 64 - abs(n).intrinsic("ctlz"))

    return request.operation(INT, expand, operands=[INT])


@table.resolves(method("as_integer_ratio"))
def resolve_ratio(request: Request) -> Operation | None:
    is_known = request.are_scalars("bif", 1, numpy=False)
    return request.in_python(Tuple((INT, INT))) if is_known else None
