"""The built-in functions of Python's numbers, and their attributes and methods."""

import operator

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python import floats
from typeinfer.library.python.comparisons import is_plain
from typeinfer.machine import Machine, Record, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import fit, truncate, truth
from typeinfer.types import BOOL, FLOAT, INT, NONE, UINT64, Closure, List, Scalar, Static, Tuple

table = Table()


@table.resolves(bool, operator.truth, operator.not_)
def resolve_truth(request: Request) -> Operation | None:
    """`bool(x)` and `not x`."""
    negated = request.function is operator.not_
    match request.types:
        case [Scalar()]:
            return request.operation(BOOL, lambda m, x: ~truth(m, x) if negated else truth(m, x))
        case [Tuple(items) | List(items)]:
            return request.known(bool(items) != negated)
        case [Closure()]:
            return request.known(not negated)
        case [Static() as static] if is_plain(static.value):
            return request.known(bool(static.value) != negated)
    return None


@table.resolves(int, operator.index)
def resolve_int(request: Request) -> Operation | None:
    """`int(x)` and `operator.index(x)`."""
    if not request.are_scalars("biuf", 1):
        return None
    [kind] = request.types
    if request.function is operator.index and not (kind.is_integer or kind is BOOL):
        return None
    if kind.kind == "f":
        return request.operation(INT, truncate, DOMAIN, OVERFLOW)
    checks = [OVERFLOW] if kind is UINT64 else []
    return request.operation(INT, lambda m, n: n if kind is INT else fit(m, n, INT), *checks)


@table.resolves(float)
def resolve_float(request: Request) -> Operation | None:
    """`float(x)`."""
    if request.are_scalars("biuf", 1):
        return request.operation(FLOAT, lambda m, x: convert(m, x, FLOAT))
    return None


@table.resolves(int, float, bool)
def resolve_zero(request: Request) -> Operation | None:
    """`int()`, `float()` and `bool()`."""
    return None if request.types else request.known(request.function())


def _is_few(digits: object) -> bool:
    """Whether a float holds that power of ten."""
    return digits in range(23)


@table.resolves(round, keywords=True)
def resolve_round(request: Request) -> Operation | None:
    """`round(x)`. The interpreter is asked for digits, but for a constant few of a float."""
    if request.keywords not in ((), ("ndigits",)):
        return None
    match request.types:
        case [Scalar(kind="b", is_numpy=True) | Scalar(kind="c" | "e" | "M" | "m"), *_]:
            return None
        case [Scalar() as kind, *digits] if digits in ([], [NONE]):

            def expand(m: Machine, x: Word, *_: Record) -> Word:
                return truncate(m, x.intrinsic("roundeven")) if kind.kind == "f" else fit(m, x, INT)

            return request.operation(INT, expand, DOMAIN, OVERFLOW)
        case [Scalar(kind="f", bits=64) as kind, Scalar(kind="i")] if _is_few(request.constant(1)):
            scale = 10.0 ** int(request.constant(1))
            rounded = floats.round_scaled if kind.is_numpy else floats.round_exactly
            return request.operation(kind, lambda m, x, _digits: rounded(scale, x))
        case [Scalar() as kind, Scalar(kind="b" | "i" | "u")]:
            return request.in_python(INT if kind is BOOL else kind)
    return None


@table.resolves(attribute("real"), attribute("imag"))
def resolve_part(request: Request) -> Operation | None:
    """`x.real` and `x.imag`."""
    if not request.are_scalars("bifc", 1, numpy=False):
        return None
    [kind], position = request.types, int(request.function.name == "imag")
    if kind.kind == "c":
        return request.operation(kind.fields[0], lambda m, z: z.fields[position])
    kind = INT if kind is BOOL else kind
    return request.operation(kind, lambda m, x: x.like(0) if position else x, operands=[kind])


@table.resolves(method("conjugate"))
def resolve_conjugate(request: Request) -> Operation | None:
    """`x.conjugate()`."""
    if not request.are_scalars("bifc", 1, numpy=False):
        return None
    if (kind := request.types[0]).kind == "c":
        return request.operation(kind, lambda m, z: Record(kind, (z.fields[0], -z.fields[1])))
    return request.operation(INT if kind is BOOL else kind, lambda m, x: x)


@table.resolves(method("is_integer"))
def resolve_is_integer(request: Request) -> Operation | None:
    """`x.is_integer()`."""
    if not request.are_scalars("biuf", 1):
        return None
    if request.types[0].kind == "f":
        return request.operation(BOOL, lambda m, x: x.is_finite() & x.intrinsic("floor").equals(x))
    return request.known(True) if hasattr(request.types[0].python_class, "is_integer") else None


@table.resolves(method("bit_length"), method("bit_count"))
def resolve_bits(request: Request) -> Operation | None:
    """`n.bit_length()` and `n.bit_count()`."""
    if not request.are_scalars("bi", 1, numpy=False):
        return None

    def expand(m: Machine, n: Word) -> Word:
        if request.function.name == "bit_count":
            return abs(n).intrinsic("ctpop")
        return n.equals(0).select(0, 64 - abs(n).intrinsic("ctlz"))

    return request.operation(INT, expand, operands=[INT])


@table.resolves(method("as_integer_ratio"))
def resolve_ratio(request: Request) -> Operation | None:
    """`x.as_integer_ratio()`, by the interpreter."""
    is_known = request.are_scalars("bif", 1, numpy=False)
    return request.in_python(Tuple((INT, INT))) if is_known else None
