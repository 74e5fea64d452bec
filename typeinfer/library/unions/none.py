"""The uses of None that Python refuses. Each compiles to a raise of CPython's own error."""

import operator
from collections import deque
from typing import Any

from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE, UNARY
from typeinfer.ir.table import AlwaysRaises, Request, is_among
from typeinfer.types import NONE, STR, List, Object, Scalar, Tuple, Type

_DECIDED_BY_CLASSES = (
    *BINARY.values(), *IN_PLACE.values(), *UNARY.values(), abs, all, any, chr, complex, divmod,
    float, int, iter, len, list, max, min, ord, pow, range, round, sorted, sum, tuple,
    operator.index, intrinsics.get_item, intrinsics.set_item, intrinsics.range_step,
)  # fmt: skip
"""The functions whose `TypeError` depends only on the classes of their operands."""
_OF_THEIR_FIRST_OPERAND = (
    delattr, setattr, operator.call, operator.delitem, intrinsics.get_item, intrinsics.set_item,
    intrinsics.iteration_length, intrinsics.loop_item, intrinsics.reversed_length,
    intrinsics.spread, intrinsics.unpack, intrinsics.unpack_starred,
)  # fmt: skip
"""Those that fail for None in that place, whatever the others are."""
_BUILT_IN = bytes, bytearray, deque, dict, frozenset, list, set, str, tuple


class _NoSample(Exception):
    pass


def raise_if_misused(request: Request) -> None:
    """Raises `AlwaysRaises` if Python rejects the call, which is found by trying it on samples."""
    function = request.function
    is_first = type(function) is intrinsics.Member or is_among(function, _OF_THEIR_FIRST_OPERAND)
    try:
        if function is None or (is_first and request.types[0] == NONE):
            samples = [fact.constant.value if fact.constant else 0 for fact in request.facts]
        elif _is_decided_by_classes(request):
            samples = list(map(_sample, request.types))
        else:
            return
    except _NoSample:
        return
    try:
        intrinsics.call_with_keywords(function, samples, request.keywords)
    except (AttributeError, TypeError) as error:
        raise AlwaysRaises(error) from None
    except (ArithmeticError, LookupError, ValueError):
        pass  # the samples' fault


def _is_decided_by_classes(request: Request) -> bool:
    function = request.function
    is_formatting = is_among(function, (operator.mod, operator.imod))
    if request.keywords or (is_formatting and request.types[0].family in (STR, Object(bytes))):
        return False
    is_numeric = getattr(function, "__module__", "") in ("cmath", "math", "math.integer")
    return is_numeric or is_among(function, _DECIDED_BY_CLASSES)


def _sample(kind: Type) -> Any:
    """A value of the type on which no code of the user's can run."""
    if kind == NONE:
        return None
    if type(kind) is Scalar:
        return kind.python_class(1)
    if type(kind) is Tuple or type(kind) is List:
        return kind.put_together(map(_sample, kind.items))
    if type(family := kind.family) is Object and family.python_class in _BUILT_IN:
        return family.python_class()
    raise _NoSample
