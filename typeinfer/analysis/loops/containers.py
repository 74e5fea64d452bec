"""The operations that touch nothing but the built-in containers that they are given.

Their effects say that they may do anything, since an item's special methods could. They cannot if
every container was made in the same iteration, of numbers, strings and other such containers.
"""

import bisect
import heapq
import operator
import sys
from collections import Counter, defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView

from cfg.ir import intrinsics
from typeinfer.ir.operation import Operation
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import legal
from typeinfer.types import STR, Cursor, Object, Scalar, Static, Type, leaves

_CLASSES = list, dict, set, deque, defaultdict, Counter, KeysView, ValuesView, ItemsView
_FUNCTIONS = [
    *(*_CLASSES, len, bool, sum, min, max, any, all, sorted),
    *(intrinsics.new_list, intrinsics.get_item, intrinsics.set_item, intrinsics.unpack),
    *(intrinsics.is_in, intrinsics.is_not_in, intrinsics.update_dict),
    *(intrinsics.Stream, intrinsics.reversed_stream, intrinsics.loop_item),
    *(each for module in (operator, heapq, bisect) for each in vars(module).values()),
]


def holds_object(kind: Type) -> bool:
    """Whether a value of this type may refer to a Python object that can change."""
    return any(isinstance(each, Object) and each != STR for each in leaves([kind]))


def is_of_containers(operation: Operation) -> bool:
    """Whether it is such an operation, or copies such a container into a new array."""
    if type(call := operation.meaning) is not PythonCall:
        return False
    operands, results = list(leaves(operation.operands)), list(leaves([operation.result]))
    is_method = type(call.function) is intrinsics.Member
    copies = call.is_numpy and call.function is sys.modules["numpy"].array
    return (
        any(map(_is_container, (*operands, *results)))
        and legal(copies or is_method or any(call.function is each for each in _FUNCTIONS))
        and legal(all(map(_is_plain, operands if copies else (*operands, *results))))
    )


def _is_container(kind: Type) -> bool:
    return type(kind) is Cursor or (isinstance(kind, Object) and kind.python_class in _CLASSES)


def _is_plain(kind: Type) -> bool:
    if type(kind) is Static:
        return type(kind.value) in (str, type(None)) or any(
            kind.value is c for c in (int, float, list)
        )
    return isinstance(kind, Scalar) or kind == STR or _is_container(kind)
