"""The built-in functions of numbers: conversions, truth and `round`."""

import operator

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.comparisons import is_plain
from typeinfer.machine import Machine, Record, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import fit, truncate, truth
from typeinfer.types import BOOL, FLOAT, INT, NONE, UINT64, Closure, List, Scalar, Static, Tuple

table = Table()


@table.resolves(bool, operator.truth, operator.not_)
def resolve_truth(request: Request) -> Operation | None:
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
    if request.are_scalars("biuf", 1):
        return request.operation(FLOAT, lambda m, x: convert(m, x, FLOAT))
    return None


@table.resolves(int, float, bool)
def resolve_zero(request: Request) -> Operation | None:
    return None if request.types else request.known(request.function())


@table.resolves(round, keywords=True)
def resolve_round(request: Request) -> Operation | None:
    if request.keywords not in ((), ("ndigits",)):
        return None
    match request.types:
        case [Scalar(kind="b", is_numpy=True) | Scalar(kind="c"), *_]:
            return None
        case [Scalar() as kind, *digits] if digits in ([], [NONE]):

            def expand(m: Machine, x: Word, *_: Record) -> Word:
                return truncate(m, x.intrinsic("roundeven")) if kind.kind == "f" else fit(m, x, INT)

            return request.operation(INT, expand, DOMAIN, OVERFLOW)
        case [Scalar() as kind, Scalar(kind="b" | "i" | "u")]:
            return request.in_python(INT if kind is BOOL else kind)
    return None
