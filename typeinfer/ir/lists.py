"""What range analysis knows of lists: the checks of an index, and what cannot shorten one.

A signal handler or another thread could shorten a list that is a Python object. So native code
drops a removed bounds check only if the list is unboxed.
"""

import operator
from collections import Counter, deque
from typing import Any

from cfg.ir import intrinsics
from typeinfer.ir.calls import Dispatch
from typeinfer.ir.effects import Memory
from typeinfer.ir.operation import Operation
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import legal
from typeinfer.machine.checks import Check, Index
from typeinfer.types import NONE, Cursor, Object, Scalar, Slice, Type, leaves

LIST = Object(list)
LENGTH = -1
"""The axis of a symbol that stands for the length of a list."""
LONGEST = 2**60


def _index_at(position: int) -> Index:
    def is_in_bounds(*operands: Any) -> bool:
        return bool(-len(operands[0]) <= int(operands[position]) < len(operands[0]))

    negative = Check("negative index", None, lambda *operands: bool(operands[position] >= 0))
    return Index(position, LENGTH, Check("bounds", IndexError, is_in_bounds), negative)


LIST_LOAD, LIST_STORE = _index_at(1), _index_at(2)

_NEVER_SHORTEN = (
    bool, len, operator.lt, operator.not_, operator.truth, intrinsics.Stream, intrinsics.get_item,
    intrinsics.is_in, intrinsics.is_not_in, intrinsics.loop_item, intrinsics.new_list,
    intrinsics.set_item, *map(intrinsics.method, ["add", "append", "appendleft", "get", "popleft"]),
)  # fmt: skip
_PLAIN = {NONE, Cursor(list), *map(Object, [Counter, deque, dict, list, set, str])}


def is_length(operation: Operation) -> bool:
    """Whether it is `len` of a list."""
    call = operation.meaning
    return type(call) is PythonCall and call.function is len and operation.operands == (LIST,)


def may_shorten(operation: Operation) -> bool:
    """Whether some list may be shorter after it."""
    if Memory.LENGTHS not in operation._effect.writes:
        return False
    if type(operation.detail) is Dispatch:
        return any(may_shorten(case) for _, case in operation.detail.cases)
    call, types = operation.meaning, operation.operands
    is_known = type(call) is PythonCall and any(call.function is each for each in _NEVER_SHORTEN)
    runs_no_code = all(map(_is_plain, leaves(types)))
    return not (legal(is_known) and legal(Slice not in map(type, types)) and legal(runs_no_code))


def _is_plain(kind: Type) -> bool:
    """Whether no method of the user's runs for such an operand."""
    return isinstance(kind, Scalar) or kind.family in _PLAIN
