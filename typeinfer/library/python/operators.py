"""The part of the standard table that a loop over Python's numbers needs, which loads first."""

from cfg.ir import intrinsics
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python import (
    arithmetic,
    builtins,
    comparisons,  # noqa: F401  # this and `floats` only give the forms their expansions
    floats,  # noqa: F401
    integers,
    ranges,
)
from typeinfer.types import BOOL, FLOAT, INT

table = Table(integers.table, ranges.table, arithmetic.table, builtins.table)
"""Special cases come before the forms."""

_MODULES = "_operator", intrinsics.__name__


def resolve_operator(request: Request) -> Operation | None:
    """What the whole table would give for an operator but `**`, or a step of a range, on reals."""
    function = request.function
    is_ours = getattr(function, "__module__", "") in _MODULES and function not in op.POW.functions
    return table._find(request) if is_ours and {*request.types} <= {BOOL, INT, FLOAT} else None
