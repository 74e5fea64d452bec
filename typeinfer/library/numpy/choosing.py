"""Choosing items by a mask: `np.where(mask, x, y)` and `a[mask]`."""

from functools import partial, reduce
from typing import Any

import numpy as np

from cfg.ir.intrinsics import get_item
from typeinfer.ir.effects import in_bulk
from typeinfer.ir.fusible import Fusible
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.traversal.expressions import (
    Expression,
    Mapped,
    converted,
    expression_of,
)
from typeinfer.library.numpy.traversal.memory import fresh_type
from typeinfer.library.numpy.traversal.selections import Selection
from typeinfer.library.numpy.traversal.shapes import broadcast, equal
from typeinfer.library.numpy.traversal.storing import in_memory, producer
from typeinfer.library.numpy.ufuncs.on_arrays import result_type
from typeinfer.machine import ArrayValue, Check, Datum, Machine, convert
from typeinfer.machine.checks import MEMORY, OVERFLOW, SHAPE
from typeinfer.machine.conversions import cast
from typeinfer.machine.encodings import is_time
from typeinfer.machine.records import select
from typeinfer.types import BOOL_, INT, Array, Scalar, scalar_for

table = Table()

MASK_SHAPE = Check("mask shape", IndexError)
_MISFIT = "boolean index did not match indexed array along axis %d; size of axis is {} but size "
_MISFIT += "of corresponding boolean axis is {}"


@table.resolves(np.where)
def resolve_where(request: Request) -> Operation | None:
    """`np.where(condition, x, y)`. Of three scalars it is an array with no axes."""
    types = request.types
    if len(types) != 3 or not all(isinstance(kind, (Array, Scalar)) for kind in types):
        return None
    choices = {kind.item if type(kind) is Array else kind for kind in types[1:]}
    if len(choices) > 1 and any(map(is_time, choices)):
        return None
    weak = (
        k.python_class() if type(k) is Scalar and not k.is_numpy else k.dtype for k in types[1:]
    )
    item = scalar_for(np.result_type(*weak))
    if item is None or not all(_fits(request, position, item) for position in (1, 2)):
        return None
    result = result_type(item, types)

    def describe(m: Machine, *data: Any) -> Expression:
        operands = [
            converted(expression_of(datum), to, partial(convert if to is item else cast, m, to=to))
            for datum, to in zip(data, (BOOL_, item, item), strict=True)
        ]
        shape = reduce(partial(broadcast, m), (each.shape for each in operands))
        return Mapped(result, shape, operands, select)

    expand = producer(describe, range(3), result, may_wait=result.ndim > 0)
    effects = in_bulk(range(3), new=True)
    return request.operation(result, expand, SHAPE, MEMORY, OVERFLOW, effect=effects)


def _fits(request: Request, position: int, item: Scalar) -> bool:
    """Whether a choice surely fits. NumPy's versions differ on a Python int that does not."""
    if request.types[position] is not INT or not item.is_integer:
        return True
    value = request.constant(position)
    return item.max == INT.max if value is None else bool(item.min <= value <= item.max)


@table.resolves(get_item)
def resolve_mask(request: Request) -> Operation | None:
    """`a[mask]`, where the mask has all of the array's axes."""
    match request.types:
        case [Array(item, ndim, swapped=False), Array() as mask] if mask.item is BOOL_:
            if not 0 < ndim == mask.ndim:
                return None
        case _:
            return None
    result = fresh_type(item, 1)

    def describe(m: Machine, *data: Datum) -> Selection:
        source, chosen = map(expression_of, data)
        for axis, (length, given) in enumerate(zip(source.shape, chosen.shape, strict=True)):
            # NumPy lets an axis of no length stand for any.
            differs = ~equal(length, given) & given.differs(0)
            m.check(MASK_SHAPE, lambda differs=differs: differs, _MISFIT % axis, length, given)  # type: ignore[misc]
        return Selection(m, result, source, chosen)

    def expand(m: Machine, *data: Datum) -> ArrayValue:
        array: ArrayValue = in_memory(m, describe(m, *data))
        return array

    fusible = Fusible(expand, range(2), ndim, describe, selects=True)
    effects = in_bulk(range(2), new=True)
    return request.operation(result, fusible, MASK_SHAPE, SHAPE, MEMORY, effect=effects)
