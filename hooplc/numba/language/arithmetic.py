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
from cfg.ir.values import BINARY, IN_PLACE, SetItem
from hooplc.dispatch.options import SelfResolving
from hooplc.numba.language import is_only_unsigned
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.python.forwarding import forwarded, resolved
from typeinfer.types import FLOAT64, INT, INT64, UINT64, Array, Scalar, Type, scalar_for, type_of
from typeinfer.types.contents import described

_ARITHMETIC, _BITWISE = {"+", "-", "*", "/", "//", "%", "**"}, {"&", "|", "^", "<<", ">>"}
_COMPARISONS = {"<", "<=", "==", "!=", ">=", ">"}
_WRAP_ALIKE = [IN_PLACE[op] for op in "+-*&|^"]
"""The result is the same whether the operand is wrapped first, or the result is."""


def _common_type(op: str, left: Scalar, right: Scalar) -> Scalar | None:
    """What Numba converts both operands to, or None if NumPy's rule serves."""
    of_numpy = [each for each in (left, right) if each.is_numpy]
    kinds = {left.kind, right.kind}
    if not of_numpy:
        return None
    if kinds & {"f", "c"}:
        if op in _BITWISE or (op == "**" and right.is_integer):
            return None
        both = scalar_for(np.promote_types(left.dtype, right.dtype))
        return None if both in of_numpy else both
    if op in _COMPARISONS or op == "/" or (kinds == {"b"} and op in ("&", "|", "^")):
        return None
    # Numba's `int64` for the next, and its `uint64` for any two unsigned, would meet the other
    # in a loop and become a float. So the sign changes only where a value needs it.
    if UINT64 in of_numpy and len(of_numpy) == 1:
        return None
    if kinds == {"u"} or (op in ("<<", ">>") and left.kind == "u"):
        widest = max(each.bits for each in (left, right) if each.kind == "u")
        if widest == 64 or (widest == 32 and op in ("*", "**", "<<")):
            return UINT64
    return None if INT64 in of_numpy and UINT64 not in of_numpy else INT64


def _is_narrow_array(kind: Type) -> bool:
    return isinstance(kind, Array) and kind.item.kind in "iu" and kind.item.bits < 64


def _stored_back(function: Callable[..., Any], array: Any, other: Any) -> Any:
    array[...] = function(array, other)
    return array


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

    def _conversions(self, left: Type, right: Type) -> list[Scalar | None]:
        """What each operand is converted to, if anything."""
        if self._function in _WRAP_ALIKE and (narrow := _item_type(left, right)):
            return [None, narrow]  # in `a += n`, since `n` may have been widened
        is_new_array = self._function not in IN_PLACE.values() and self._op not in _COMPARISONS
        if is_new_array and (_is_narrow_array(left) or _is_narrow_array(right)):
            return [INT64 if each is INT else None for each in (left, right)]
        return [self._wide_type(left, right)] * 2

    def _is_stored_back(self, left: Type, right: Type) -> bool:
        """Whether it is an `a //= b` that NumPy may refuse, since `b` has been widened."""
        if self._function not in IN_PLACE.values() or self._op == "/":
            return False
        if not isinstance(left, Array) or left.item.kind != "u" or left.item is UINT64:
            return False
        if isinstance(right, Array):
            return right.item is INT64
        return right is INT64 and self._function not in _WRAP_ALIKE

    def __call__(self, *operands: Any) -> Any:
        if self._is_stored_back(*map(type_of, operands)):
            return _stored_back(BINARY[self._op], *operands)
        if any(isinstance(each, np.integer) for each in operands):
            operands = tuple(np.uint64(x) if is_only_unsigned(x) else x for x in operands)
        pairs = zip(self._conversions(*map(type_of, operands)), operands, strict=True)
        return self._function(*(kind.coerce(x) if kind else x for kind, x in pairs))

    def _resolve(self, request: Request) -> Operation:
        if self._is_stored_back(*request.types):
            return forwarded(request, _stored_back, [Const(BINARY[self._op]), 0, 1])
        if any(type(x) is Scalar and x.is_numpy and x.is_integer for x in request.types):
            for at, fact in enumerate(request.facts):
                if fact.constant and is_only_unsigned(fact.constant.value):
                    unsigned = Const(np.uint64(fact.constant.value))
                    return forwarded(request, self, [0, unsigned] if at else [unsigned, 1])
        if any(kinds := self._conversions(*request.types)):
            pairs = zip(kinds, request.facts, strict=True)
            return request.part(self._function, *(kind or fact for kind, fact in pairs))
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
    """The built-in `sum`, which starts from a zero of 64 bits if its items are narrower."""

    __name__ = "sum"

    def _starts(self, items: Type) -> list[Any]:
        is_vector = isinstance(items, Array) and items.ndim == 1
        kinds = {items.item} if is_vector else set(getattr(items, "items", ()))  # type: ignore[attr-defined]
        item = kinds.pop() if len(kinds) == 1 else None
        wide = _common_type("+", INT, item) if type(item) is Scalar else None
        return [wide.coerce(0)] if wide else []

    def __call__(self, items: Any) -> Any:
        first = tuple(items[:1]) if type(items) is list else items
        return sum(items, *self._starts(type_of(first)))

    def _resolve(self, request: Request) -> Operation:
        if starts := self._starts(described(request.facts[0])):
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
            case Call(Const(callee), [left, right], ()) if callee is pow and type(value) is Call:
                node = node.with_value(operator("**", left, right))
            case Call(Const(callee), [items], ()) if (
                id(callee) in _REPLACED and type(value) is Call
            ):
                node = node.with_value(Call(Const(_REPLACED[id(callee)]), (items,)))
            case SetItem(container, indices, item):
                node = node.with_value(_Store(container, indices, item))
        return node  # type: ignore[no-any-return]

    return function.with_graph(function.graph.map_nodes(rewritten))
