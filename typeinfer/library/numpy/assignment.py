"""Storing into a part of an array: `a[1:] = b`, `m[i] = 0`, `a.fill(x)`."""

from collections.abc import Callable, Sequence
from typing import Any

from cfg.ir.intrinsics import method, set_item
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import in_bulk
from typeinfer.ir.fusible import Fusible
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.displays import as_item, display_of, item_checks, require_storable
from typeinfer.library.numpy.dtypes import dtype_of
from typeinfer.library.numpy.indexing import require_writable, stores_natively
from typeinfer.library.numpy.traversal.expressions import Stored, Uniform, expression_of
from typeinfer.library.numpy.traversal.memory import fresh_type
from typeinfer.library.numpy.traversal.shapes import require_fit
from typeinfer.library.numpy.traversal.storing import assign, fill
from typeinfer.library.numpy.traversal.vectors import copy_vector
from typeinfer.library.numpy.views import Selection
from typeinfer.machine import ArrayValue, Check, Datum, Machine
from typeinfer.machine.checks import MEMORY, READ_ONLY, SHAPE
from typeinfer.machine.encodings import always_casts
from typeinfer.types import NONE, Array, Scalar, Type

table = Table()

Store = Callable[[Machine, ArrayValue, Any], None]


def _storing(source: Type, target: Array) -> tuple[Store, Sequence[Check]] | None:
    """How a value of this type is stored over all of an array, and the checks that takes."""
    if isinstance(source, Scalar):
        if not stores_natively(source, target.item):
            return None
        require_storable(source, target.item)

        def store_scalar(m: Machine, view: ArrayValue, value: Datum) -> None:
            fill(m, view, Uniform(as_item(m, value, target.item)))

        return store_scalar, item_checks(source, target.item)
    if type(source) is Array:
        return (_store_array, (SHAPE, MEMORY)) if always_casts(source.item, target.item) else None
    if (display := display_of(source)) is None or len(display.shape) > target.ndim:
        return None
    for leaf in display.leaves:
        if not stores_natively(leaf, target.item):
            return None
        require_storable(leaf, target.item)

    def store_display(m: Machine, view: ArrayValue, value: Datum) -> None:
        items = display.build(m, value, fresh_type(target.item, len(display.shape)))
        require_fit(m, items.shape, view.shape)
        fill(m, view, Stored(items))

    return store_display, (*display.checks(target.item), SHAPE, MEMORY)


def _store_array(m: Machine, view: ArrayValue, value: Datum) -> None:
    source = expression_of(value)
    require_fit(m, source.shape, view.shape)
    is_vector = isinstance(value, ArrayValue) and view.type.ndim == 1 and value.type.ndim
    if is_vector and dtype_of(source.type) is dtype_of(view.type):
        copy_vector(m, view, source.fields[0])
    else:
        assign(m, view, source)


@table.resolves(set_item)
def resolve_assignment(request: Request) -> Operation | None:
    """`a[i:j] = value`, for any basic index."""
    array, source, *_ = request.types
    if type(array) is not Array or not (selection := Selection.of(array, request.facts[2:], 2)):
        return None
    if selection.is_item and type(source) is Array and source.ndim:
        return None  # whether one item may come from an array depends on NumPy's version
    if not (storing := _storing(source, selection.result)):
        return None
    store, value_checks = storing

    def expand(m: Machine, a: ArrayValue, value: Datum, *indices: Datum) -> None:
        require_writable(m, a)
        store(m, selection.view(m, a, indices), value)

    checks = dict.fromkeys([READ_ONLY] * (not array.writable) + [*selection.checks, *value_checks])
    fusible = Fusible(expand, [1], selection.result.ndim)
    return request.operation(
        NONE, fusible, *checks, effect=op.ASSIGN.effects, indices=selection.operand_indices
    )


@table.resolves(method("fill"))
def resolve_fill(request: Request) -> Operation | None:
    """`a.fill(x)`."""
    match request.types:
        case [Array() as array, Scalar() as source] if storing := _storing(source, array):
            store, value_checks = storing
        case _:
            return None

    def expand(m: Machine, a: ArrayValue, value: Datum) -> None:
        require_writable(m, a)
        store(m, a, value)

    checks = [READ_ONLY] * (not array.writable) + list(value_checks)
    return request.operation(NONE, expand, *checks, effect=in_bulk(writes=[0]))
