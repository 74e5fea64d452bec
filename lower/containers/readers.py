"""The calls of the interpreter that can be given a copy of an unboxed container.

Each reads the whole of an operand, so a copy costs no more than the call does. None changes that
operand or keeps it.
"""

import heapq
import math
import sys
from collections import Counter, deque
from typing import NamedTuple

from cfg.ir import intrinsics
from cfg.ir.intrinsics import method
from lower.containers.cells import is_container, is_view
from lower.containers.values import CLASSES, MAPPINGS, SEQUENCES, Boxing
from typeinfer.ir.python_calls import PythonCall
from typeinfer.types import Object, Type

_PRINTING = print, str, repr, intrinsics.format_field
_ITERATING = (
    list, tuple, deque, set, frozenset, dict, Counter, bytes, bytearray, sorted, sum, min, max,
    intrinsics.spread, math.fsum, math.prod, method("most_common"),
)  # fmt: skip
_ITERATING_SECOND = heapq.nlargest, heapq.nsmallest, *map(method, ["join", "extend", "update"])
_RECEIVERS = *CLASSES, str, bytes, bytearray
_NUMPY = """amax amin argmax argmin argsort array asarray bincount concatenate cumsum diff hstack
    max mean median min percentile prod sort stack std sum unique var vstack"""


class Copy(NamedTuple):
    """How an operand is copied."""

    boxing: Boxing
    is_deep: bool
    """If not, the call may keep the items, so the containers among them must be real."""


def called(call: PythonCall) -> object:
    """The function of a call. A `sum` has been given the zero to start from."""
    return sum if getattr(call.function, "func", None) is sum else call.function


def copy_for(call: PythonCall, position: int, kind: Type) -> Copy | None:
    """How the call can take a copy of an operand, if it can."""
    function, positional = called(call), len(call.types) - len(call.keywords)
    if not (is_container(kind) or is_view(kind)) or position >= positional:
        return None
    assert isinstance(kind, Object)
    if _is_among(function, _PRINTING):
        return None if is_view(kind) else Copy("copy", is_deep=True)
    if _is_numpys(function):
        return Copy("copy", False) if not position and kind.python_class in SEQUENCES else None
    if position == 0:
        is_read = positional == 1 or function is method("most_common")
        is_read &= _is_among(function, _ITERATING)
    else:
        receiver = getattr(call.types[0].family, "python_class", None)
        is_built_in = type(function) is not intrinsics.Member or receiver in _RECEIVERS
        is_read = position == 1 and is_built_in and _is_among(function, _ITERATING_SECOND)
    # A list of a set's items keeps the order that a loop over it has.
    return Copy("copy" if kind.python_class in MAPPINGS else "items", False) if is_read else None


def _is_among(function: object, functions: tuple[object, ...]) -> bool:
    return any(function is each for each in functions)


def _is_numpys(function: object) -> bool:
    name = getattr(function, "__name__", "")
    return name in _NUMPY.split() and getattr(sys.modules.get("numpy"), name, None) is function
