"""Making new arrays."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.ir.effects import ALLOCATES, in_bulk
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.displays import can_store, display_of
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.numpy.traversal.expressions import Expression, Mapped, Uniform, expression_of
from typeinfer.library.numpy.traversal.memory import fresh_type, new_array
from typeinfer.library.numpy.traversal.shapes import any_of
from typeinfer.library.numpy.traversal.storing import fill, producer
from typeinfer.library.numpy.views import as_ndarray
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, convert
from typeinfer.machine.checks import MEMORY, OVERFLOW, SHAPE
from typeinfer.machine.conversions import cast
from typeinfer.machine.encodings import always_casts
from typeinfer.types import FLOAT64, INT, NONE, Array, List, Scalar, Static, Tuple, Type
from typeinfer.types.facts import Fact

table = Table()

_QUICKLY_MADE = 64


class _Arguments:
    """The operands of a call, by the names of its parameters."""

    def __init__(self, request: Request, *parameters: str, required: int = 1) -> None:
        by_position = len(request.types) - len(request.keywords)
        names = [*parameters[:by_position], *request.keywords]
        self._request, self.position = request, {name: i for i, name in enumerate(names)}
        given = set(names)
        self.are_understood = len(given) == len(request.types) and (
            set(parameters[:required]) <= given <= set(parameters)
        )

    def type(self, name: str) -> Any:
        return self._request.types[self.position[name]] if name in self.position else NONE

    def result(self, like: Array, default_order: str) -> Array | None:
        """The type that `dtype` and `order` ask for. `like` supplies what they leave open."""
        dtype, order = self.type("dtype"), self.type("order")
        named = like if dtype == NONE else named_dtype(dtype)
        if named is None or type(order) is not Static or order.value not in (None, "C", "F"):
            return None
        layout = order.value or (like.layout if default_order == "K" else default_order)
        return fresh_type(named.item, like.ndim, layout, swapped=named.swapped)


def _axes_named_by(kind: Type) -> int | None:
    lengths = kind.items if isinstance(kind, (Tuple, List)) else (kind,)
    is_shape = all(type(each) is Scalar and each.is_integer for each in lengths)
    return len(lengths) if is_shape and len(lengths) <= 64 else None


def _shape_from(m: Machine, datum: Datum) -> Sequence[Word]:
    if isinstance(datum, ArrayValue):
        return datum.shape
    shape = [each.cast(INT) for each in (datum.fields if isinstance(datum, Record) else [datum])]
    m.check(SHAPE, lambda: any_of(m, [n < 0 for n in shape]), "negative dimensions are not allowed")
    return shape


_FILLED_WITH: dict[object, int | None] = {
    np.empty: None, np.empty_like: None, np.zeros: 0, np.zeros_like: 0, np.ones: 1, np.ones_like: 1,
}  # fmt: skip


@cache
def _checks_fill() -> bool:
    """Whether a Python int must fit the array that it fills. NumPy 2.0 casts it as an int64."""
    try:
        np.full(1, 300, np.uint8)
    except OverflowError:
        return True
    return False


@table.resolves(*_FILLED_WITH, np.full, np.full_like, keywords=True)
def resolve_filled(request: Request) -> Operation | None:
    """`np.empty`, `zeros`, `ones` and `full`, and their `_like` forms."""
    is_like, is_full = request.name.endswith("_like"), request.function not in _FILLED_WITH
    needed = ["a" if is_like else "shape", *["fill_value"] * is_full]
    arguments = _Arguments(request, *needed, "dtype", "order", required=len(needed))
    model, value = arguments.type(needed[0]), arguments.type("fill_value")
    if not arguments.are_understood or (is_full and not isinstance(value, Scalar)):
        return None
    if is_like:
        kind = arguments.result(model, "K") if type(model) is Array else None
    elif (ndim := _axes_named_by(model)) is not None:
        item = (value.twin or value) if is_full else FLOAT64
        kind = arguments.result(Array(item, ndim), "C")
    else:
        return None
    if kind is None or (is_full and not can_store(value, kind.item)):
        return None
    constant = _FILLED_WITH.get(request.function)

    def expand(m: Machine, *operands: Datum) -> ArrayValue:
        shape = _shape_from(m, operands[arguments.position[needed[0]]])
        array = new_array(m, kind, shape, zeroed=constant == 0)
        if is_full or constant:
            item = operands[arguments.position["fill_value"]] if is_full else m.literal(constant)
            fill(m, array, Uniform((convert if _checks_fill() else cast)(m, item, kind.item)))
        elif (size := array.size).constant is None or size.constant > _QUICKLY_MADE:
            m.spend(size)  # getting memory from the system takes time too
        return array

    checks = [SHAPE, MEMORY] + [OVERFLOW] * (value is INT)
    return request.operation(kind, expand, *checks, effect=in_bulk(new=True))


def _copying(request: Request, kind: Array | None, position: int) -> Operation | None:
    if kind is None or not always_casts(request.types[position].item, kind.item):
        return None

    def describe(m: Machine, *operands: Datum) -> Expression:
        source = expression_of(operands[position])
        if source.type == kind:
            return source
        return Mapped(kind, source.shape, [source], lambda item: cast(m, item, kind.item))

    expand = producer(describe, [position], kind, may_wait=kind.ndim > 0)
    return request.operation(kind, expand, SHAPE, MEMORY, effect=in_bulk([position], new=True))


@table.resolves(np.copy, method("copy"), method("astype"), keywords=True)
def resolve_copy(request: Request) -> Operation | None:
    """`np.copy(a)`, `a.copy()` and `a.astype(dtype)`."""
    dtype = ["dtype"] * (request.function is method("astype"))
    arguments = _Arguments(request, "a", *dtype, "order", required=1 + len(dtype))
    if not arguments.are_understood or type(source := arguments.type("a")) is not Array:
        return None
    if dtype and arguments.type("dtype") == NONE:
        return None
    kind = arguments.result(source, "C" if request.function is method("copy") else "K")
    return _copying(request, kind, arguments.position["a"])


def _holds_a_long_int(fact: Fact) -> bool:
    if fact.type is INT:
        return bool(fact.constant and not INT.min <= fact.constant.value <= INT.max)
    return isinstance(fact.type, (Tuple, List)) and any(map(_holds_a_long_int, fact.items))


@table.resolves(np.array, np.asarray, keywords=True)
def resolve_array(request: Request) -> Operation | None:
    """`np.array` and `np.asarray` of an array, or of nested numbers."""
    name = "object" if request.function is np.array else "a"
    arguments = _Arguments(request, name, "dtype")
    if not arguments.are_understood:
        return None
    source, position = arguments.type(name), arguments.position[name]
    if type(source) is Array:
        kind = arguments.result(source, "K")
        if request.function is np.asarray and kind and kind.family == source.family:
            return request.operation(source, lambda m, *data: as_ndarray(data[position], source))
        return _copying(request, kind, position)
    if (display := display_of(source)) is None or not display.shape:
        return None
    if _holds_a_long_int(request.facts[position]):  # its value decides the dtype
        return None
    kind = arguments.result(Array(display.natural_item, len(display.shape)), "C")
    if kind is None or not all(can_store(leaf, kind.item) for leaf in display.leaves):
        return None

    def expand(m: Machine, *operands: Datum) -> ArrayValue:
        return display.build(m, operands[position], kind)

    checks = dict.fromkeys((*display.checks(kind.item), MEMORY))
    return request.operation(kind, expand, *checks, effect=ALLOCATES)
