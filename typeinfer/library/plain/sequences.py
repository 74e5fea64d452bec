"""A short tuple or list of numbers where NumPy takes an array, as in `v + (1, 0, 0)`."""

from typing import Any

import numpy as np

from cfg import Const
from cfg.ir.intrinsics import get_item, set_item
from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.calls import Source
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.delegation.purity import is_for_numpy
from typeinfer.library.implementations import library_call
from typeinfer.library.numpy import table as expansions
from typeinfer.library.plain.declaring import Axis, is_array_like, library
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import Array, List, Static
from typeinfer.types.facts import Fact, fact_of_type

_MOST_OPERANDS = 4


def with_arrays(request: Request) -> Operation | None:
    """The call with an array in place of each sequence, if that has a native form."""
    count = len(request.types)
    if request.keywords or count > _MOST_OPERANDS or not _makes_arrays(request):
        return None
    facts = [_as_array_fact(request, fact) for fact in request.facts]
    if None in facts:
        return None
    converted = Request(request.context, request.function, list(filter(None, facts)))
    if not (native := expansions._find(converted) or library._find(converted)):
        return None
    if native.effects.writes and request.function not in (set_item, *IN_PLACE.values()):
        return None  # a store converts each number to the target's dtype, and checks it
    operands: list[Source] = [*range(count), *[Const(None)] * (_MOST_OPERANDS - count)]
    body: Any = _call
    return library_call(body, [Const(request.function), Const(count), *operands], request, True)


def _makes_arrays(request: Request) -> bool:
    function, types = request.function, request.types
    if not is_for_numpy(request) or Static in map(type, types):  # a dtype would convert them
        return False
    if function is np.take_along_axis:  # it takes only real arrays
        return False
    if function is get_item or function is set_item:
        first = 1 if function is get_item else 2
        sequences = [(at, kind) for at, kind in enumerate(types) if is_sequence(kind)]
        return all(at >= first and type(kind) is List for at, kind in sequences)
    is_operator = function in BINARY.values() or function in IN_PLACE.values()
    return not is_operator or Array in map(type, types)


def _as_array_fact(request: Request, fact: Fact) -> Fact | None:
    if not (fact.type and is_sequence(fact.type)):
        return fact
    if not is_array_like(fact.type):
        return None
    made = expansions._find(Request(request.context, np.array, [fact]))
    return fact_of_type(made.result) if made else None


def _call(function: Any, count: Axis, a: Any, b: Any, c: Any, d: Any) -> Any:
    return function(*(_as_array(a), _as_array(b), _as_array(c), _as_array(d))[:count])


def _as_array(operand: Any) -> Any:
    return np.array(operand) if isinstance(operand, (tuple, list)) else operand
