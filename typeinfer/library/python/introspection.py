"""Questions about a value's type, which are answered when compiling."""

import operator
from collections.abc import Callable
from types import FunctionType, UnionType
from typing import Any, get_args

from hoopl._reads import class_member, read
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table, Unsupported
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.memmaps import question_of_class
from typeinfer.types import BOOL, Array, Closure, Compound, Object, Scalar, Static, Type, is_dynamic

table = Table()

_OF_EACH_MEMMAP = "_mmap", "filename", "mode", "offset"


def _by_class(request: Request, answer_for: Callable[[type], object]) -> Operation:
    """The operation for a question that the class of the first operand decides."""
    if isinstance(kind := request.types[0], Array):
        return question_of_class(request, answer_for)
    if isinstance(kind, Static):
        return request.known(answer_for(type(kind.value)))
    return request.known(answer_for(FunctionType if type(kind) is Closure else kind.python_class))


def _has_known_class(request: Request, count: int) -> bool:
    return len(request.types) == count and not is_dynamic(request.types[0])


@table.resolves(type)
def resolve_type(request: Request) -> Operation | None:
    """`type(x)`."""
    return _by_class(request, lambda own: own) if _has_known_class(request, 1) else None


@table.resolves(isinstance)
def resolve_isinstance(request: Request) -> Operation | None:
    """`isinstance(x, classes)`, where the classes are known."""
    if not _has_known_class(request, 2) or not request.facts[1].constant:
        return None
    kind, classes = request.types[0], request.constant(1)
    if _looks_at_the_instance(classes, kind):
        return request.in_python(BOOL, Effect.WRITES)
    if isinstance(kind, Static):
        return _answered_now(request, kind.value, classes)
    try:
        return _by_class(request, lambda own: read(issubclass, own, classes))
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
    """`hasattr` of numbers, tuples and arrays, whose class decides what attributes they have."""
    if len(request.types) != 2 or type(name := request.constant(1)) is not str:
        return None
    if not isinstance(request.types[0], (Scalar, Compound, Array)):
        return None

    def has_it(own: type) -> bool:
        return name in dir(own) or (own.__name__ == "memmap" and name in _OF_EACH_MEMMAP)

    return _by_class(request, has_it)


@table.resolves(callable)
def resolve_callable(request: Request) -> Operation | None:
    """`callable(x)`."""
    match request.types:
        case [Static() as kind]:
            return request.known(callable(kind.value))
        case [kind] if not isinstance(kind, Object):
            return request.known(isinstance(kind, Closure))
    return None
