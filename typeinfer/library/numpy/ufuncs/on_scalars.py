"""Operators and ufuncs on scalars, and on arrays with no axes, which give scalars too."""

from typing import Any

import numpy as np

from cfg.ir.intrinsics import method
from cfg.ir.values import IN_PLACE
from typeinfer.ir.effects import PURE, on_items
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.ufuncs.kernels import (
    Kernel,
    exact_kernel,
    libm_kernel,
    loop_calls_libm,
    operator_kernel,
    squares_by_multiplying,
)
from typeinfer.library.numpy.ufuncs.promotion import UFUNC_OF_OPERATOR, UFUNCS, loop_for
from typeinfer.library.numpy.ufuncs.shortcuts import ufunc_call
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, convert
from typeinfer.types import Array, Scalar, Tuple, Type

table = Table()


@table.resolves(*UFUNC_OF_OPERATOR)
def resolve_operator(request: Request) -> Operation | None:
    """An operator with one of NumPy's scalars among its operands."""
    ufunc, types = UFUNC_OF_OPERATOR[request.function], request.types
    if len(types) != ufunc.nin or not all(isinstance(each, Scalar) for each in types):
        is_store = type(types[0]) is Array and request.function in IN_PLACE.values()
        has_array = any(type(each) is Array for each in types)
        return _apply(request, ufunc) if has_array and not is_store else None
    if not any(each.is_numpy for each in types):
        return None
    return _apply(request, ufunc, is_operator=True)


@table.resolves(*UFUNCS)
def resolve_ufunc(request: Request) -> Operation | None:
    """A call of a ufunc on scalars."""
    return _apply(request, request.function)


@table.resolves(method("conjugate"), method("conj"))
def resolve_conjugate(request: Request) -> Operation | None:
    """`x.conjugate()`."""
    is_ours = request.are_scalars("iufc", 1) and request.types[0].is_numpy
    return _apply(request, np.conjugate) if is_ours else None


def _items(types: tuple[Type, ...]) -> tuple[Any, ...]:
    return tuple(each.item if type(each) is Array and each.ndim == 0 else each for each in types)


def _apply(request: Request, ufunc: np.ufunc, *, is_operator: bool = False) -> Operation | None:
    items = _items(request.types)
    if len(items) != ufunc.nin or not all(isinstance(each, Scalar) for each in items):
        return None
    effect = PURE if items == request.types else on_items(reads=range(len(items)))
    if not (call := ufunc_call(request, ufunc)):
        return None
    ufunc, items = call[0], _items(call[1])
    if not (loop := loop_for(ufunc, items)):
        return None
    # A scalar hands over to the ufunc when neither operand has the type of the result.
    is_scalars_own = is_operator and loop.inputs[0] in items
    find_kernel = operator_kernel if is_scalars_own else exact_kernel
    kernel = loop.kernel or find_kernel(ufunc, loop.inputs[0])
    is_square = ufunc is np.power and not kernel and request.constant(1) == 2
    if is_square and squares_by_multiplying(loop.inputs[0]):
        kernel = _square
    if not (kernel or loop.inner):
        return None
    if ufunc is np.square and loop.inputs[0].kind == "c":
        return None  # its loop rounds by the strides, which for a scalar vary with NumPy's version
    result = loop.outputs[0] if ufunc.nout == 1 else Tuple(loop.outputs)

    def expand(m: Machine, *operands: Datum) -> Datum:
        values = [each.load([]) if isinstance(each, ArrayValue) else each for each in operands]
        inputs = [convert(m, *pair) for pair in zip(values, loop.inputs, strict=False)]
        if chosen := kernel or _libm_in_place_of(m, ufunc, loop.inputs[0]):
            outputs = [chosen(m, *inputs)] if ufunc.nout == 1 else chosen(m, *inputs)
        else:
            assert loop.inner
            outputs = loop.inner.once(m, inputs, loop.outputs)
        return outputs[0] if ufunc.nout == 1 else Record(result, outputs)

    return request.operation(result, expand, *loop.checks, effect=effect)


def _square(m: Machine, base: Word, _two: Word) -> Word:
    return base * base


def _libm_in_place_of(m: Machine, ufunc: np.ufunc, item: Scalar) -> Kernel | None:
    if not (kernel := libm_kernel(ufunc, item)) or not (m.fastmath or loop_calls_libm(ufunc, item)):
        return None
    reason = "fastmath=True" if m.fastmath else "NumPy's loop would call it"
    return kernel if m._draw("call_libm", reason) else None
