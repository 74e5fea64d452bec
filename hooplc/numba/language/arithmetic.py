"""Numba's arithmetic on scalars, which has 64 bits where NumPy's keeps the operands' width.

So a sum of `uint8` items does not wrap at 256, and `0.0 + x` of a `float32` is a `float64`.
"""

from collections.abc import Callable
from functools import cache
from operator import index
from typing import Any

import numpy as np

from cfg import BinOp, Call, Const, FunctionGraph, Instruction
from cfg.ir.intrinsics import set_item
from cfg.ir.values import IN_PLACE, SetItem
from hooplc.dispatch.options import SelfResolving
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.python.forwarding import forwarded, resolved
from typeinfer.types import FLOAT64, INT, INT64, UINT64, Array, Scalar, Type, scalar_for, type_of

_ARITHMETIC, _BITWISE = {"+", "-", "*", "/", "//", "%", "**"}, {"&", "|", "^", "<<", ">>"}
_COMPARISONS = {"<", "<=", "==", "!=", ">=", ">"}
_WRAP_ALIKE = [IN_PLACE[op] for op in "+-*&|^"]
"""The result is the same whether the operand is wrapped first, or the result is."""


def _common_type(op: str, left: Scalar, right: Scalar) -> Scalar | None:
    """What Numba converts both operands to, or None if NumPy's rule serves."""
    numpys = [each for each in (left, right) if each.is_numpy]
    kinds = {left.kind, right.kind}
    if not numpys:
        return None
    if kinds & {"f", "c"}:
        if op in _BITWISE or (op == "**" and right.is_integer):
            return None
        both = scalar_for(np.promote_types(left.dtype, right.dtype))
        return None if both in numpys else both
    if op in _COMPARISONS or op == "/" or (kinds == {"b"} and op in ("&", "|", "^")):
        return None
    if UINT64 in numpys and (len(numpys) == 1 or (op in ("<<", ">>") and left is UINT64)):
        return UINT64 if len(numpys) == 2 else None
    if kinds <= {"u", "b"} and max(left.bits, right.bits) >= 32:
        return UINT64
    return None if INT64 in numpys and UINT64 not in numpys else INT64


def _item_type(container: Type, item: Type) -> Scalar | None:
    """The type of an array of integers that one of NumPy's widest is about to go into."""
    if isinstance(container, Array) and container.item.is_integer and item in (INT64, UINT64):
        return container.item
    return None


class _Widened(SelfResolving):
    """An operator whose scalar operands are converted first."""

    def __init__(self, op: str, function: Callable[..., Any], raises: bool) -> None:
        self._op, self._function, self.__name__ = op, function, function.__name__
        self._raises = raises or op not in ("/", "//", "%")
        """Whether Python's numbers raise on a division by zero."""

    def _wide_type(self, left: Type, right: Type) -> Scalar | None:
        if type(left) is not Scalar or type(right) is not Scalar:
            return None
        if self._raises or left.is_numpy or right.is_numpy or "c" in (left.kind, right.kind):
            return _common_type(self._op, left, right)
        return FLOAT64 if self._op == "/" or "f" in (left.kind, right.kind) else INT64

    def _narrow_type(self, left: Type, right: Type) -> Scalar | None:
        """`a += n` wraps an integer to the array's type, since `n` may have been widened."""
        return _item_type(left, right) if self._function in _WRAP_ALIKE else None

    def __call__(self, left: Any, right: Any) -> Any:
        if narrow := self._narrow_type(type_of(left), type_of(right)):
            right = narrow.coerce(right)
        if wide := self._wide_type(type_of(left), type_of(right)):
            left, right = wide.coerce(left), wide.coerce(right)
        return self._function(left, right)

    def _resolve(self, request: Request) -> Operation:
        if narrow := self._narrow_type(*request.types):
            return request.part(self._function, request.facts[0], narrow)
        if wide := self._wide_type(*request.types):
            return request.part(self._function, wide, wide)
        return resolved(Request(request.context, self._function, request.facts))


class _WrappingStore(SelfResolving):
    """A store that wraps NumPy's integers to the array's, so that `a[i] += 1` still does."""

    __name__ = "set_item"

    def __call__(self, container: Any, item: Any, *indices: Any) -> None:
        if isinstance(item, np.integer) and _item_type(type_of(container), type_of(item)):
            item = item.astype(container.dtype)
        set_item(container, item, *indices)

    def _resolve(self, request: Request) -> Operation:
        container, item, *indices = request.facts
        if (narrow := _item_type(*request.types[:2])) and narrow is not item.type:
            return request.part(set_item, container, narrow, *indices)
        return resolved(Request(request.context, set_item, request.facts))


class _WideSum(SelfResolving):
    """The built-in `sum`, which starts from a zero of 64 bits if it is given a vector."""

    __name__ = "sum"

    def _starts(self, items: Type) -> list[Any]:
        is_vector = isinstance(items, Array) and items.ndim == 1 and type(items.item) is Scalar
        wide = _common_type("+", INT, items.item) if is_vector else None  # type: ignore[attr-defined]
        return [wide.coerce(0)] if wide else []

    def __call__(self, items: Any) -> Any:
        return sum(items, *self._starts(type_of(items)))

    def _resolve(self, request: Request) -> Operation:
        if starts := self._starts(request.types[0]):
            return forwarded(request, sum, [0, Const(*starts)])
        return resolved(Request(request.context, sum, request.facts))


class _Bound(SelfResolving):
    """A bound of a loop's `range`, which may be a float."""

    __name__ = "index"

    def __call__(self, bound: Any) -> int:
        return int(bound) if isinstance(bound, float | np.floating) else index(bound)

    def _resolve(self, request: Request) -> Operation:
        function = int if request.are_scalars("f") else index
        return resolved(Request(request.context, function, request.facts))


_widened, _STORE = cache(_Widened), _WrappingStore()
_REPLACED = {id(sum): _WideSum(), id(index): _Bound()}


class _Operator(BinOp):
    """An operator of Numba's."""

    __slots__ = ()
    raises = True

    @property
    def function(self) -> Callable[..., Any]:
        return _widened(self.op, super().function, self.raises)


class _QuietOperator(_Operator):
    """One under `error_model="numpy"`, where a division by zero gives what NumPy's does."""

    __slots__ = ()
    raises = False


class _Store(SetItem):
    """A store of Numba's."""

    __slots__ = ()

    @property
    def function(self) -> Callable[..., Any]:
        return _STORE


def with_arithmetic(function: FunctionGraph, error_model: str) -> FunctionGraph:
    """The source graph, with Numba's operators and stores in place of Python's."""
    operator = _QuietOperator if error_model == "numpy" else _Operator

    def rewritten(node: Any) -> Instruction:
        match value := getattr(node, "value", None):
            case BinOp(op, left, right) if op in _ARITHMETIC | _BITWISE | _COMPARISONS:
                node = node.with_value(operator(op, left, right, in_place=value.in_place))
            case Call(Const(callee), [items], ()) if (
                id(callee) in _REPLACED and type(value) is Call
            ):
                node = node.with_value(Call(Const(_REPLACED[id(callee)]), (items,)))
            case SetItem(container, indices, item):
                node = node.with_value(_Store(container, indices, item))
        return node  # type: ignore[no-any-return]

    return function.with_graph(function.graph.map_nodes(rewritten))
