"""The built-in functions of numbers: conversions, truth, `min`, `max`, `round`."""

import operator
from typing import Any

from typeinfer.machine import Machine, Record, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import fit, truncate, truth
from typeinfer.operations.operation import Operation
from typeinfer.operations.python.comparisons import is_plain
from typeinfer.operations.table import AlwaysRaises, Request, Table
from typeinfer.types import BOOL, FLOAT, INT, NONE, UINT64, List, Scalar, Static, Tuple

table = Table()


@table.resolves(bool, operator.truth, operator.not_)
def resolve_truth(request: Request) -> Operation | None:
    negated = request.function is operator.not_
    match request.types:
        case [Scalar()]:
            return request.operation(BOOL, lambda m, x: ~truth(m, x) if negated else truth(m, x))
        case [Tuple(items)]:
            return request.known(bool(items) != negated)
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
def resolve_constant_conversion(request: Request) -> Operation | None:
    """`float("inf")`, and the like with no argument."""
    texts = [request.constant(i) for i in range(len(request.types))]
    if len(texts) > 1 or not all(type(text) is str for text in texts):
        return None
    try:
        return request.known(request.function(*texts))
    except ValueError as error:
        raise AlwaysRaises(error) from None


@table.resolves(min, max)
def resolve_extreme(request: Request) -> Operation | None:
    is_packed = len(request.types) == 1 and isinstance(request.types[0], (Tuple, List))
    facts = request.facts[0].items if is_packed else request.facts
    if len(facts) < 2 - is_packed:
        return None
    if not all(type(fact.type) is Scalar and fact.type.kind != "c" for fact in facts):
        return None
    kind = request.common_type(facts, f"{request.name}()")
    beats = operator.lt if request.function is min else operator.gt

    def expand(m: Machine, *operands: Any) -> Any:
        best, *rest = operands[0].fields if is_packed else operands
        for other in rest:
            best = beats(other, best).select(other, best)  # the first of equals wins, as does NaN
        return best

    operands = [kind] * len(facts)
    packed = [request.types[0].with_items(operands)] if is_packed else None
    return request.operation(kind, expand, operands=packed or operands)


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


@table.resolves(pow)
def resolve_modular_power(request: Request) -> Operation | None:
    return request.in_python(INT) if request.are_scalars("bi", 3, numpy=False) else None
