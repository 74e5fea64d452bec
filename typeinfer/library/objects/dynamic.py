"""The last resort for an operation on a Python object: the interpreter does it, whatever it is.

The result is any object, unless the function alone says more. That is how `float(x)`, `len(x)` and
a truth test lead back to native code.
"""

import math
import operator
from typing import Any

from cfg.ir import intrinsics
from hoopl._frozen import evolve
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.types import BOOL, COMPLEX, FLOAT, INT, NONE, OBJECT, Type
from typeinfer.types.contents import exposing

_REAL = """acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh degrees dist erf erfc exp
    exp2 expm1 fabs fmod fsum gamma hypot lgamma log log10 log1p log2 pow radians sin sinh sqrt tan
    tanh"""
_TESTS = (
    all, any, bool, callable, hasattr, isinstance, issubclass, intrinsics.is_in,
    intrinsics.is_not_in, math.isclose, math.isfinite, math.isinf, math.isnan, operator.is_,
    operator.is_not, operator.not_, operator.truth,
)  # fmt: skip
_RESULTS: dict[Any, Type] = {
    **dict.fromkeys(_TESTS, BOOL),
    **dict.fromkeys([hash, int, len, ord, operator.index, intrinsics.range_step], INT),
    **dict.fromkeys([float, *(getattr(math, name) for name in _REAL.split())], FLOAT),
    **dict.fromkeys([complex, intrinsics.rounding_error], COMPLEX),
    **dict.fromkeys([delattr, setattr, operator.delitem, intrinsics.set_item], NONE),
}

_NEVER_STORE = "math", "numpy", "scipy"
"""The packages whose functions neither add to a container nor give it to what may."""


def dynamic(request: Request) -> Operation:
    """The operation for any call."""
    function = request.function
    result = next((kind for known, kind in _RESULTS.items() if known is function), OBJECT)
    shortcut = "is" if function is operator.is_ or function is operator.is_not else ""
    operation = request.in_python(result, ANYTHING, shortcut=shortcut)
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    only_reads = result not in (OBJECT, NONE) or package in _NEVER_STORE or _compares(function)
    if not only_reads and (fields := request.context.callees.gathering):
        fields.note_interpreted(request)
    return operation if only_reads else evolve(operation, stores=exposing(request.facts))


def _compares(function: object) -> bool:
    return any(function is f for f in (operator.eq, operator.ne, operator.lt, operator.gt))
