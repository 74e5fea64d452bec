"""Operations on unions, and on None. These are asked first, so that no other resolver sees a union.

A module loads when a program needs it.
"""

import operator
from functools import partial

from cfg.ir import intrinsics, protocols
from hoopl._reads import CONTAINERS
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, is_among
from typeinfer.library.python.calls import python_function
from typeinfer.types import NONE, Closure, Compound, Type, Union, is_number, leaves

table = Table()

_PASS_ON = (
    ascii, format, partial, print, repr, str, intrinsics.as_object, intrinsics.call_spread,
    intrinsics.format_field, intrinsics.make_list, intrinsics.make_tuple, intrinsics.new_cell,
    intrinsics.new_list,
)  # fmt: skip
"""The functions that only hold their operands, or box them."""
_MOVE_ITEMS = (
    bool, len, tuple, operator.add, operator.call, operator.iadd, operator.is_, operator.is_not,
    operator.not_, protocols.match_class, protocols.match_sequence, intrinsics.get_item,
    intrinsics.iteration_length, intrinsics.loop_item, intrinsics.reversed_length,
    intrinsics.spread, intrinsics.unpack,
)  # fmt: skip
"""Those that never look at the items of a tuple that is their first operand."""


def _has_union(kind: Type) -> bool:
    return type(kind) is Union or (isinstance(kind, Compound) and any(map(_has_union, kind.items)))


@table._guard
def resolve_union(request: Request) -> Operation | None:
    """An operation that is given a union, or is given None where Python refuses that."""
    if not any(map(_has_union, request.types)):
        if NONE in request.types:
            from typeinfer.library.unions.none import raise_if_misused

            raise_if_misused(request)
        return None
    is_deep = not _only_moves_items(request)
    if _takes_unions(request) or not (is_deep or Union in map(type, request.types)):
        return None
    from typeinfer.library.unions.oblivious import without_tags

    if operation := without_tags(request, is_deep=is_deep):
        return operation
    from typeinfer.library.unions.dispatch import dispatch

    return dispatch(request, is_deep=is_deep)


def _takes_unions(request: Request) -> bool:
    """Whether the function is compiled for its operands' types, or only passes one of them on."""
    function = request.function
    if is_among(function, _PASS_ON):
        return True
    if function is min or function is max:
        return not request.keywords and all(map(is_number, leaves(request.types)))
    if function is operator.call:
        return isinstance(request.types[0], Closure)
    if isinstance(function, type):
        return issubclass(function, tuple) and function is not tuple
    has_resolver = request.context.table._resolvers_of(function) or hasattr(function, "_resolve")
    return bool(python_function(function)) and not has_resolver


def _only_moves_items(request: Request) -> bool:
    """Whether the unions inside its tuples can stay as they are."""
    function, first = request.function, request.types[0]
    is_method = type(function) is intrinsics.Member
    if isinstance(first, Union):
        first = first.principal
    if getattr(first.family, "python_class", None) in CONTAINERS:
        return is_method or function is intrinsics.set_item or function is intrinsics.get_item
    return isinstance(first, Compound) and (is_method or is_among(function, _MOVE_ITEMS))
