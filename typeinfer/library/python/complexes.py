"""Python's complex, to the bit. The four operations are in `complex_arithmetic`."""

import cmath
import operator
from typing import Any

from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.arithmetic import expands, libm
from typeinfer.library.python.comparisons import compare
from typeinfer.library.python.complex_arithmetic import multiply, of_parts
from typeinfer.machine import Datum, Machine, Record, Word, convert
from typeinfer.machine.checks import ANY_ERROR, OVERFLOW
from typeinfer.types import BOOL, COMPLEX, FLOAT, FLOAT64, INT, Tuple, Type

table = Table()

_LARGEST_MULTIPLIED_POWER = 100
"""Beyond this exponent CPython goes by way of polar form."""


def _is_pythons(request: Request) -> bool:
    """Whether there are two operands, and it is Python's complex that does the arithmetic."""
    is_mixed = request.are_scalars("bifc", 2, numpy=False) and COMPLEX in request.types
    return is_mixed or request.types == (COMPLEX, FLOAT64)


@expands(op.ABS, "c")
def absolute(m: Machine, z: Record) -> Word:
    """`abs(z)`."""
    real, imaginary = z.fields
    size = libm("hypot", real, imaginary)

    def overflowed() -> Word:
        return size.is_infinite() & real.is_finite() & imaginary.is_finite()  # type: ignore[no-any-return]

    m.check(OVERFLOW, overflowed, "absolute value too large")
    return size


@table.resolves(*op.POW.functions)
def resolve_power(request: Request) -> Operation | None:
    """`z ** n`, by multiplication for a small constant exponent."""
    if not _is_pythons(request):
        return None
    exponent = request.constant(1)
    if request.types[1] not in (INT, FLOAT) or exponent not in range(_LARGEST_MULTIPLIED_POWER + 1):
        return request.in_python(COMPLEX)

    def expand(m: Machine, square: Record, _exponent: Word) -> Record:
        power = of_parts(m.constant(FLOAT, 1), m.constant(FLOAT, 0))
        for bit in reversed(f"{int(exponent):b}"):
            power = multiply(m, power, square) if bit == "1" else power
            square = multiply(m, square, square)
        real, imaginary = power.fields
        overflowed = real.is_infinite() | imaginary.is_infinite()
        m.check(OVERFLOW, lambda: overflowed, "complex exponentiation")
        return power

    return request.operation(COMPLEX, expand, OVERFLOW)


@table.resolves(*op.EQ.functions, *op.NE.functions)
def resolve_equality(request: Request) -> Operation | None:
    """`==` and `!=` with a complex operand."""
    if not _is_pythons(request):
        return None

    def expand(m: Machine, *operands: Any) -> Word:
        (a, b), (c, d) = (getattr(z, "fields", (z, m.constant(FLOAT, 0))) for z in operands)
        equal: Word = compare(Word.equals, m, a, c) & b.equals(d)
        return equal if request.function is operator.eq else ~equal

    operands = [{BOOL: INT, FLOAT64: FLOAT}.get(kind, kind) for kind in request.types]
    return request.operation(BOOL, expand, operands=operands)


@table.resolves(complex, keywords=True)
def resolve_constructor(request: Request) -> Operation | None:
    """`complex(x, y)`."""
    if not request.types:
        return request.known(0j)
    if not request.keywords and request.are_scalars("biufc", 1):
        return request.operation(COMPLEX, lambda m, z: convert(m, z, COMPLEX))
    if not request.keywords and request.are_scalars("biuf", 2):
        return request.operation(COMPLEX, lambda m, *xy: of_parts(*xy), operands=(FLOAT, FLOAT))
    return request.in_python(COMPLEX)


_RESULTS: dict[object, Type] = {
    **dict.fromkeys(
        filter(callable, (getattr(cmath, n) for n in dir(cmath) if n[0] != "_")), COMPLEX
    ),
    **dict.fromkeys([cmath.isclose, cmath.isfinite, cmath.isinf, cmath.isnan], BOOL),
    cmath.phase: FLOAT,
    cmath.polar: Tuple((FLOAT, FLOAT)),
}


@table.resolves(cmath.exp)
def resolve_exponential(request: Request) -> Operation | None:
    """The one that fills hot loops. Only huge and infinite arguments need CPython's care."""
    if not request.are_scalars("biufc", 1):
        return None

    def expand(m: Machine, z: Record) -> Datum:
        x, y = z.fields

        def ordinary() -> Record:
            size = libm("exp", x)
            return of_parts(size * libm("cos", y), size * libm("sin", y))

        unusual = ~((abs(x) < 700) & y.is_finite())
        return m.choose(
            unusual, lambda: m.call_python(cmath.exp, [z], COMPLEX), ordinary, rarely=True
        )

    return request.operation(COMPLEX, expand, ANY_ERROR, operands=[COMPLEX])


@table.resolves(*_RESULTS, keywords=True)
def resolve_cmath(request: Request) -> Operation | None:
    """The rest of `cmath`, by the interpreter."""
    return request.in_python(_RESULTS[request.function])
