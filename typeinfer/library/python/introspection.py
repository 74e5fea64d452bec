"""Questions about a value's type, which are answered when compiling."""

import operator
import sys
from types import FunctionType, UnionType
from typing import Any, get_args

from hoopl._reads import class_member, read
from typeinfer.ir.operation import Effect, Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table, Unsupported
from typeinfer.library.python.calls import python_function
from typeinfer.types import BOOL, Array, Closure, Compound, Scalar, Static, Type

table = Table()


def _class_of(kind: Type) -> Any:
    if isinstance(kind, Static):
        return type(kind.value)
    if isinstance(kind, Array):
        return sys.modules["numpy"].ndarray
    return FunctionType if isinstance(kind, Closure) else getattr(kind, "python_class", None)


@table.resolves(type)
def resolve_type(request: Request) -> Operation | None:
    """`type(x)`."""
    return request.known(_class_of(request.types[0])) if len(request.types) == 1 else None


@table.resolves(isinstance)
def resolve_isinstance(request: Request) -> Operation | None:
    """`isinstance(x, classes)`, where the classes are known."""
    if len(request.types) != 2 or not request.facts[1].constant:
        return None
    kind, classes = request.types[0], request.constant(1)
    if _looks_at_the_instance(classes, kind):
        return request.in_python(BOOL, Effect.WRITES)
    if isinstance(kind, Static):
        return _answered_now(request, kind.value, classes)
    try:
        return request.known(read(issubclass, _class_of(kind), classes))
    except TypeError:
        raise Unsupported(f"isinstance() needs a class, not {classes!r}", "name one") from None


def _looks_at_the_instance(classes: Any, kind: Type) -> bool:
    """Whether the test can give two answers for values of one type."""
    if not isinstance(classes, type):
        parts = classes if isinstance(classes, tuple) else read(get_args, classes)
        return any(_looks_at_the_instance(part, kind) for part in parts)
    if isinstance(kind, Static) and read(getattr, classes, "_is_protocol", False):
        return hasattr(kind.value, "__dict__") and not isinstance(kind.value, (type, FunctionType))
    return bool(python_function(read(class_member, type(classes), "__instancecheck__")))


def _answered_now(request: Request, *constants: object) -> Operation:
    try:
        return request.known(read(request.function, *constants))
    except Exception as error:
        raise AlwaysRaises(error) from None


@table.resolves(issubclass, operator.or_)
def resolve_of_classes(request: Request) -> Operation | None:
    """`int | float` is a class too, as far as `isinstance` goes."""
    if len(request.types) != 2 or not all(fact.constant for fact in request.facts):
        return None
    if not isinstance(request.constant(0), (type, UnionType)):
        return None
    return _answered_now(request, request.constant(0), request.constant(1))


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
    """`callable(x)`."""
    match request.types:
        case [Static() as kind]:
            return request.known(callable(kind.value))
        case [kind]:
            return request.known(isinstance(kind, Closure))
    return None
