"""Questions about a value's type, which are answered when compiling."""

import operator
import sys
from types import FunctionType, UnionType
from typing import Any

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.types import Array, Closure, Compound, Scalar, Static, Type

table = Table()


def _class_of(kind: Type) -> Any:
    if isinstance(kind, Static):
        return type(kind.value)
    if isinstance(kind, Array):
        return sys.modules["numpy"].ndarray
    return FunctionType if isinstance(kind, Closure) else getattr(kind, "python_class", None)


@table.resolves(type)
def resolve_type(request: Request) -> Operation | None:
    return request.known(_class_of(request.types[0])) if len(request.types) == 1 else None


@table.resolves(isinstance)
def resolve_isinstance(request: Request) -> Operation | None:
    if len(request.types) != 2 or not request.facts[1].constant:
        return None
    kind, classes = request.types[0], request.constant(1)
    if isinstance(kind, Static):
        return request.evaluated(kind.value, classes)
    try:
        return request.known(issubclass(_class_of(kind), classes))
    except TypeError:
        raise Unsupported(f"isinstance() needs a class, not {classes!r}", "name one") from None


@table.resolves(issubclass, operator.or_)
def resolve_of_classes(request: Request) -> Operation | None:
    """`int | float` is a class too, as far as `isinstance` goes."""
    if len(request.types) != 2 or not all(fact.constant for fact in request.facts):
        return None
    if not isinstance(request.constant(0), (type, UnionType)):
        return None
    return request.evaluated(request.constant(0), request.constant(1))


@table.resolves(hasattr)
def resolve_hasattr(request: Request) -> Operation | None:
    """Of numbers, tuples and arrays, whose attributes are all their class's."""
    if len(request.types) != 2 or type(name := request.constant(1)) is not str:
        return None
    if not isinstance(kind := request.types[0], (Scalar, Compound, Array)):
        return None
    return request.known(name in dir(_class_of(kind)))


@table.resolves(callable)
def resolve_callable(request: Request) -> Operation | None:
    match request.types:
        case [Static() as kind]:
            return request.known(callable(kind.value))
        case [kind]:
            return request.known(isinstance(kind, Closure))
    return None
