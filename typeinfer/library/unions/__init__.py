"""Operations on unions, and on None. These are asked first, so that no other resolver sees a union.

A module loads when a program needs it.
"""

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.types import NONE, Compound, Type, Union

table = Table()


def has_union(kind: Type) -> bool:
    """Whether a type is a union, or a tuple with one inside."""
    return type(kind) is Union or (isinstance(kind, Compound) and any(map(has_union, kind.items)))


@table._guard
def resolve_union(request: Request) -> Operation | None:
    """An operation that is given a union, or is given None where Python refuses that."""
    if any(map(has_union, request.types)):
        from typeinfer.library.unions.dispatch import dispatch

        return dispatch(request)
    if NONE in request.types:
        from typeinfer.library.unions.none import raise_if_misused

        raise_if_misused(request)
    return None
