"""Operators and built-in functions that a class gives a meaning with a special method.

The method is picked when compiling, by Python's rules. Where only the run can tell which one
answers, the interpreter does the whole operation.
"""

import operator
from collections.abc import Callable
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.calls import Source
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.instances.members import (
    compilable,
    interpreted,
    member,
    own_class,
    plain_class,
)
from typeinfer.library.instances.written import call_written, constants, passed_on
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.python.forwarding import forwarded
from typeinfer.types import (
    BOOL,
    FLOAT,
    INT,
    NEVER,
    OBJECT,
    Array,
    Records,
    Static,
    Type,
    is_dynamic,
)

table = Table()

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_ARITHMETIC = [BINARY[spelling] for spelling in IN_PLACE] + [divmod]
_DECLINES = Static(Const(NotImplemented))


def _name(function: Callable[..., object]) -> str:
    return function.__name__.strip("_")


@table.resolves(*_ARITHMETIC, *IN_PLACE.values(), *(getattr(operator, name) for name in _MIRRORED))
def resolve_binary(request: Request) -> Operation | None:
    """The first of the operands' methods that does not give `NotImplemented`."""
    if len(request.types) != 2:
        return None
    attempts = _attempts(request)
    if not attempts:
        return _by_default(request)
    (left, right), (method, order) = request.types, attempts[0]
    # NumPy's operators take any operand, and that of an unknown class may be a subclass.
    is_numpys = isinstance(left, (Array, Records)) or getattr(left, "is_numpy", False)
    if is_numpys or is_dynamic(left) or is_dynamic(right) or not compilable(method):
        return dynamic(request)
    try:
        operation = forwarded(request, method, order)
    except Unsupported:  # a mismatch, if it declines for some values and not for others
        if "NotImplemented" not in getattr(method, "py_func", method).__code__.co_names:
            raise
        return dynamic(request)
    results = getattr(operation.result, "members", [operation.result])
    if OBJECT not in results:
        return dynamic(request) if _DECLINES in results else operation
    lines = [
        f"result = method(x{order[0]}, x{order[1]})",
        "return function(hidden(x0), hidden(x1)) if result is NotImplemented else result",
    ]
    given = constants(method=method, function=request.function, hidden=intrinsics.as_object)
    return call_written(request, "operate", given | passed_on(request)[0], lines)


def _attempts(request: Request) -> list[tuple[Any, list[Source]]]:
    """The user's methods that Python would try, in order, each with its operands."""
    (left, right), name = map(own_class, request.types), _name(request.function)
    plain = name[1:] if request.function in IN_PLACE.values() else name
    mirrored = f"__{_MIRRORED.get(plain, 'r' + plain)}__"
    attempts: list[tuple[Any, list[Source]]] = [(member(left, f"__{plain}__"), [0, 1])]
    if left is not right or plain in _MIRRORED:
        reflected = member(right, mirrored)
        is_subclass = left and right and left is not right and issubclass(right, left)
        goes_first = is_subclass and (plain in _MIRRORED or reflected is not member(left, mirrored))
        attempts.insert(0 if goes_first else 1, (reflected, [1, 0]))
    if plain != name:
        attempts.insert(0, (member(left, f"__{name}__"), [0, 1]))
    return [attempt for attempt in attempts if attempt[0] is not None]


def _by_default(request: Request) -> Operation | None:
    """`!=` negates `==`, and `==` is `is`, between instances that define neither."""
    is_plain = all(plain_class(kind) or kind == Static(Const(None)) for kind in request.types)
    if request.function not in (operator.eq, operator.ne) or not is_plain:
        return None
    if any(member(plain_class(kind), "__eq__") for kind in request.types):
        return call_written(request, "differ", {"x": 0, "y": 1}, ["return not x == y"])
    return forwarded(
        request, operator.is_ if request.function is operator.eq else operator.is_not, [0, 1]
    )


_UNARY: dict[Any, Type | None] = {
    **dict.fromkeys([abs, round, operator.neg, operator.pos, operator.invert, next]),
    **dict.fromkeys([int, operator.index], INT),
    float: FLOAT,
}
"""Functions that call the method of their name, with any type that it must give."""


@table.resolves(*_UNARY)
def resolve_unary(request: Request) -> Operation | None:
    """A function of one instance."""
    if len(request.types) != 1:
        return None
    method = member(own_class(request.types[0]), f"__{_name(request.function)}__")
    if not compilable(method):
        return None
    operation = forwarded(request, method, [0])
    due = _UNARY[request.function]
    return operation if due is None or operation.result in (due, NEVER) else None


@table.resolves(len)
def resolve_length(request: Request) -> Operation | None:
    """`len(instance)`."""
    owner = plain_class(request.types[0]) if len(request.types) == 1 else None
    if not compilable(method := member(owner, "__len__")):
        return None
    if forwarded(request, method, [0]).result not in (INT, NEVER):
        return interpreted(request, INT)
    lines = [
        "length = self.__len__()",
        "if length < 0:",
        "    raise ValueError('__len__() should return >= 0')",
        "return length",
    ]
    return call_written(request, "length", {"self": 0}, lines)


@table.resolves(bool, operator.truth, operator.not_)
def resolve_truth(request: Request) -> Operation | None:
    """An instance is true, unless its `__bool__` or `__len__` says otherwise."""
    if len(request.types) != 1 or not (owner := plain_class(request.types[0])):
        return None
    negation = "not" if request.function is operator.not_ else ""
    if method := member(owner, "__bool__"):
        if not compilable(method) or forwarded(request, method, [0]).result not in (BOOL, NEVER):
            return interpreted(request, BOOL)
        return call_written(request, "truth", {"self": 0}, [f"return {negation} self.__bool__()"])
    if member(owner, "__len__"):
        return call_written(request, "truth", {"self": 0}, [f"return {negation} len(self) != 0"])
    return request.known(not negation)


@table.resolves(intrinsics.get_item, intrinsics.set_item, operator.delitem)
def resolve_subscript(request: Request) -> Operation | None:
    """`instance[i, j]`, as an expression, a target or in `del`."""
    is_store = request.function is intrinsics.set_item
    name = _name(request.function).replace("_", "")
    if not compilable(member(plain_class(request.types[0]), f"__{name}__")):
        return None
    names = [f"x{at}" for at in range(1, len(request.types))]
    key = ", ".join(names[is_store:])
    call = f"self.__{name}__(({key}), {names[0] if is_store else ''})"
    parameters: dict[str, Source] = {name: at for at, name in enumerate(["self", *names])}
    return call_written(
        request, name, parameters, [f"return {call}" if name == "getitem" else call]
    )


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    """`item in instance`."""
    if not compilable(member(plain_class(request.types[1]), "__contains__")):
        return None
    convert = "bool" if request.function is intrinsics.is_in else "not "
    lines = [f"return {convert}(self.__contains__(item))"]
    return call_written(request, "contains", {"item": 0, "self": 1}, lines)


@table.resolves(operator.call, keywords=True)
def resolve_call(request: Request) -> Operation | None:
    """`instance(...)`."""
    method: Any = member(plain_class(request.types[0]), "__call__") if request.types else None
    return forwarded(request, method, range(len(request.types))) if compilable(method) else None
