"""Which function of numbers a typed operation computes, whatever its operands' types."""

import math
import operator
from collections.abc import Hashable
from typing import Any

from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.opcodes import ADVANCE, LSHIFT, POW
from typeinfer.ir.operation import Operation
from typeinfer.types import Scalar

_SPELLINGS: dict[Any, str] = {
    **{function: spelling for spelling, function in (*BINARY.items(), *IN_PLACE.items())},
    **dict.fromkeys([int, float, operator.index, operator.pos, intrinsics.range_step], "copy"),
    **{function: function.__name__ for function in (abs, min, max, divmod, math.sqrt, math.exp)},
    math.fabs: "abs",
    operator.neg: "negate",
    operator.not_: "not",
    POW.meaning: "**",
    LSHIFT.meaning: "<<",
    ADVANCE.meaning: "advance",
    intrinsics.in_range: "in range",
}


def spelling_of(operation: Operation) -> str | None:
    """An operator, a builtin's name, or "copy" for a conversion. Only of real scalars."""
    for kind in operation.operands:
        if type(kind) is not Scalar or kind.kind == "c":
            return None
    if not operation.operands or not isinstance(meaning := operation.meaning, Hashable):
        return None
    if type(result := operation.result) is Scalar and result.is_numpy and type(meaning) is type:
        return "copy" if meaning is result.python_class else None
    return _SPELLINGS.get(meaning)


def is_integer(kind: object) -> bool:
    return type(kind) is Scalar and kind.is_integer


def indices_of(operation: Operation) -> tuple[Any, ...]:
    return operation.indices
