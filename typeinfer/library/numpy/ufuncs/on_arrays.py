"""Operators and ufuncs on whole arrays: into a new array, or in place."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from cfg.ir.values import IN_PLACE
from typeinfer.ir.effects import ALLOCATES, ANYTHING, in_bulk
from typeinfer.ir.fusible import Fusible
from typeinfer.ir.opcodes import opcode_of
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.numpy.indexing import require_writable
from typeinfer.library.numpy.traversal.expressions import (
    Batched,
    Expression,
    Mapped,
    Uniform,
    converted,
    expression_of,
)
from typeinfer.library.numpy.traversal.memory import fresh_type
from typeinfer.library.numpy.traversal.shapes import all_of, broadcast, require_fit
from typeinfer.library.numpy.traversal.storing import assign, producer
from typeinfer.library.numpy.ufuncs import kernels
from typeinfer.library.numpy.ufuncs.promotion import UFUNC_OF_OPERATOR, UFUNCS, Loop, loop_for
from typeinfer.library.numpy.ufuncs.shortcuts import ufunc_call
from typeinfer.machine import ArrayValue, Datum, Machine, convert
from typeinfer.machine.checks import ANY_ERROR, MEMORY, READ_ONLY, SHAPE
from typeinfer.machine.encodings import is_time
from typeinfer.types import BOOL, INT, NEVER, OBJECT, Array, Scalar, Type, Union

table = Table()

_MULTIPLIED_OUT = range(2, 9)
"""Powers of floats that are products. Higher ones would lose more than a little to rounding."""


class _Formula:
    """A ufunc on operands of certain types, with one result."""

    def __init__(self, ufunc: np.ufunc, loop: Loop, types: Sequence[Any], exponent: Any) -> None:
        self.loop, item = loop, loop.inputs[0]
        self.kernel = loop.kernel or kernels.array_kernel(ufunc, item)
        if ufunc is np.power and item.kind == "f" and exponent in _MULTIPLIED_OUT:
            count = int(exponent)
            self.kernel = lambda m, x, _: kernels.repeated_product(m, x, m.constant(INT, count))
        is_signed_power = ufunc is np.power and item.kind == "i"
        self.may_fail_midway = is_signed_power and getattr(types[1], "ndim", 0) > 0
        self.checks_exponent = is_signed_power and not self.may_fail_midway
        if self.checks_exponent:
            self.kernel = kernels.repeated_product
        self.result = result_type(self.loop.outputs[0], types)
        opcode = opcode_of(ufunc, loop.inputs, loop.outputs[0])
        self.slow_work = opcode.cost.get(item.kind, 0) if opcode else 0

    def describe(self, m: Machine, *data: Datum) -> Expression:
        operands = [
            converted(expression_of(datum), item, partial(convert, m, to=item))
            for datum, item in zip(data, self.loop.inputs, strict=False)
        ]
        shape = reduce(partial(broadcast, m), (each.shape for each in operands))
        if self.checks_exponent:
            assert isinstance(operands[1], Uniform)
            has_items = all_of(m, [length.differs(0) for length in shape])
            kernels.require_natural(m, has_items.select(operands[1].item, 0))
        if self.kernel:
            return Mapped(self.result, shape, operands, partial(self._item, m), self.slow_work)
        assert self.loop.inner
        return Batched(self.result, shape, operands, partial(self.loop.inner.run, m))

    def _item(self, m: Machine, *items: Datum) -> Any:
        assert self.kernel
        return convert(m, self.kernel(m, *items), self.result.item)


def result_type(item: Scalar, operands: Sequence[Type]) -> Array:
    """The result is in Fortran order if all the operands that have an order are."""
    arrays = [each for each in operands if isinstance(each, Array)]
    layouts = {each.layout for each in arrays if each.ndim > 1}
    ndim = max((each.ndim for each in arrays), default=0)
    return fresh_type(item, ndim, "F" if layouts == {"F"} else "C")


def _loop(ufunc: np.ufunc, types: Sequence[Any]) -> Loop | None:
    """A time that overflows would raise part of the way through, so NumPy gets such loops."""
    items = tuple(each.item if type(each) is Array else each for each in types)
    loop = loop_for(ufunc, items)
    return None if loop and loop.checks and any(map(is_time, items)) else loop


def _formula(request: Request, ufunc: np.ufunc) -> _Formula | None:
    types = request.types[: ufunc.nin]
    if ufunc.nout != 1 or not all(isinstance(each, (Array, Scalar)) for each in types):
        return None
    if not (call := ufunc_call(request, ufunc)):
        return None
    ufunc, types = call
    if not (loop := _loop(ufunc, types)):
        return None
    formula = _Formula(ufunc, loop, types, request.constant(1) if ufunc is np.power else None)
    return formula if formula.kernel or formula.loop.inner else None


@table.resolves(*UFUNC_OF_OPERATOR, *UFUNCS, keywords=True)
def resolve(request: Request) -> Operation | None:
    """An operator or a ufunc with an array among its operands."""
    ufunc, types = UFUNC_OF_OPERATOR.get(request.function, request.function), request.types
    if ufunc is request.function and len(types) == ufunc.nin + 1:
        is_array_out = request.keywords in ((), ("out",)) and type(types[-1]) is Array
        return _into(request, ufunc, ufunc.nin) if is_array_out else None
    if request.keywords or len(types) != ufunc.nin:
        return None
    if type(types[0]) is Array and request.function in IN_PLACE.values():
        return _into(request, ufunc, 0)
    if not any(type(each) is Array and each.ndim for each in types):
        return None
    if not (formula := _formula(request, ufunc)):
        return _power_in_numpy(request) if ufunc is np.power else None
    may_wait = not formula.may_fail_midway
    expand = producer(formula.describe, range(ufunc.nin), formula.result, may_wait=may_wait)
    checks = *formula.loop.checks, SHAPE, MEMORY
    effects = in_bulk(range(ufunc.nin), new=True)
    return request.operation(formula.result, expand, *dict.fromkeys(checks), effect=effects)


def _power_in_numpy(request: Request) -> Operation | None:
    """A few exponents may leave the result with the base's dtype, where the rest widen it."""
    base, exponent = request.types
    if type(base) is not Array or type(exponent) not in (Array, Scalar):
        return None
    if base.item.kind == "b" or request.constant(1) is not None:
        return None
    if not (loop := _loop(np.power, request.types)):
        return None
    usual = result_type(loop.outputs[0], request.types)
    result = usual if usual.item is base.item else Union.of([usual, OBJECT])
    return request.in_python(result, ALLOCATES, numpy_name="`**`")


def _into(request: Request, ufunc: np.ufunc, position: int) -> Operation | None:
    """The result goes into the operand at `position`."""
    target = request.types[position]
    if not (formula := _formula(request, ufunc)):
        return None
    if formula.result.item is not target.item and any(
        map(is_time, (formula.result.item, target.item))
    ):
        return None
    source, to = formula.result.item.dtype, target.dtype
    if not np.can_cast(source, to, "same_kind"):
        message = (
            f"Cannot cast ufunc '{ufunc.__name__}' output from {source!r} to {to!r} "
            "with casting rule 'same_kind'"
        )
        return _refusal(request, position, TypeError(message))
    if formula.result.ndim > target.ndim:
        message = "non-broadcastable output operand has fewer axes than the broadcast shape"
        return _refusal(request, position, ValueError(message))

    def expand(m: Machine, *operands: Any) -> ArrayValue:
        output: ArrayValue = operands[position]
        require_writable(m, output)
        result = formula.describe(m, *operands)
        require_fit(m, result.shape, output.shape)
        assign(m, output, result)
        return output

    streamed = [each for each in range(ufunc.nin) if each != position]
    # The interpreter's test of READ_ONLY looks at the first operand.
    read_only = [READ_ONLY] * (position == 0 and not target.writable)
    checks = dict.fromkeys((*read_only, *formula.loop.checks, SHAPE, MEMORY))
    fusible = Fusible(expand, streamed, target.ndim)
    return request.operation(target, fusible, *checks, effect=in_bulk(range(ufunc.nin), [position]))


def _refusal(request: Request, position: int, error: Exception) -> Operation:
    """NumPy first sees whether the output is read-only."""
    if request.types[position].writable:
        raise AlwaysRaises(error)

    def expand(m: Machine, *operands: Any) -> None:
        require_writable(m, operands[position])
        m.fail_if(m.constant(BOOL, True), type(error), str(error))

    return request.operation(NEVER, expand, ANY_ERROR, effect=ANYTHING)
