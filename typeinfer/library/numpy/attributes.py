"""What an array says of itself: its shape, size, dtype and truth."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from cfg.ir.intrinsics import attribute, get_item, iteration_length, make_tuple
from typeinfer.ir.effects import on_items
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.numpy.dtypes import dtype_of
from typeinfer.library.python.forwarding import forwarded
from typeinfer.machine import ArrayValue, Machine, Record, Word
from typeinfer.machine.checks import SHAPE
from typeinfer.machine.conversions import truth
from typeinfer.types import BOOL, INT, Array, Scalar, Tuple

table = Table()

_NUMPY_VERSION = tuple(map(int, np.__version__.split(".")[:2]))


def _declare(*functions: Any) -> Callable[[Callable[[Request, Array], Operation]], None]:
    def add(make: Callable[[Request, Array], Operation]) -> None:
        @table.resolves(*functions)
        def resolve(request: Request) -> Operation | None:
            match request.types:
                case [Array() as array]:
                    return make(request, array)
            return None

    return add


@_declare(attribute("shape"), attribute("strides"), np.shape)
def _per_axis(request: Request, array: Array) -> Operation:
    kind, read = Tuple((INT,) * array.ndim), operator.attrgetter(request.name.strip("._"))
    return request.operation(kind, lambda m, a: Record(kind, read(a)))


@_declare(attribute("size"), np.size)
def _size(request: Request, array: Array) -> Operation:
    return request.operation(INT, lambda m, a: a.size)


@_declare(attribute("nbytes"))
def _bytes(request: Request, array: Array) -> Operation:
    return request.operation(INT, lambda m, a: a.size * array.item.size)


@_declare(len, iteration_length)
def _length(request: Request, array: Array) -> Operation:
    if array.ndim == 0:
        is_len = request.function is len
        raise AlwaysRaises(
            TypeError("len() of unsized object" if is_len else "iteration over a 0-d array")
        )
    return request.operation(INT, lambda m, a: a.shape[0])


@_declare(bool, operator.truth, operator.not_)
def _truth(request: Request, array: Array) -> Operation:
    ambiguous = "The truth value of {} is ambiguous. Use {}"
    if_many = ambiguous.format("an array with more than one element", "a.any() or a.all()")
    if_empty = ambiguous.format("an empty array", "`array.size > 0` to check that it is not empty")

    def expand(m: Machine, a: ArrayValue) -> Word:
        size = a.size
        m.check(SHAPE, lambda: size > 1, if_many)
        if _NUMPY_VERSION >= (2, 2):
            m.check(SHAPE, lambda: size.equals(0), if_empty)
        holds = m.both(size.equals(1), lambda: truth(m, a.load([size.like(0)] * array.ndim)))
        return ~holds if request.function is operator.not_ else holds

    return request.operation(BOOL, expand, SHAPE, effect=on_items([0]))


@table.resolves(attribute("ndim"), attribute("dtype"), attribute("itemsize"))
def resolve_from_type(request: Request) -> Operation | None:
    """The attributes that an array's or a scalar's type decides."""
    match request.types:
        case [Array(ndim=ndim) as kind]:
            pass
        case [Scalar(is_numpy=True) as kind]:
            ndim = 0
        case _:
            return None
    known = {"ndim": ndim, "dtype": dtype_of(kind), "itemsize": kind.dtype.itemsize}
    return request.known(known[request.function.name])


@table.resolves(np.ndim)
def resolve_ndim(request: Request) -> Operation | None:
    """`np.ndim(x)`, of an array or a number."""
    match request.types:
        case [Array() | Scalar() as kind]:
            return request.known(getattr(kind, "ndim", 0))
    return None


@table.resolves(get_item)
def resolve_index_expression(request: Request) -> Operation | None:
    """`np.s_[...]`, which gives its index."""
    if request.constant(0) is not np.s_:
        return None
    if len(request.types) > 2:
        return forwarded(request, make_tuple, range(1, len(request.types)))
    return request.operation(request.types[1], lambda m, _, index: index, refine=lambda _, f: f)
