"""What an array says of itself: its shape, size and dtype."""

import operator
from collections.abc import Callable
from typing import Any

from cfg.ir.intrinsics import attribute, iteration_length
from typeinfer.machine import Record
from typeinfer.operations.operation import Operation
from typeinfer.operations.table import AlwaysRaises, Request, Table
from typeinfer.types import INT, Array, Scalar, Tuple

table = Table()


def _declare(*functions: Any) -> Callable[[Callable[[Request, Array], Operation]], None]:
    def add(make: Callable[[Request, Array], Operation]) -> None:
        @table.resolves(*functions)
        def resolve(request: Request) -> Operation | None:
            match request.types:
                case [Array() as array]:
                    return make(request, array)
            return None

    return add


@_declare(attribute("shape"), attribute("strides"))
def _per_axis(request: Request, array: Array) -> Operation:
    kind, read = Tuple((INT,) * array.ndim), operator.attrgetter(request.function.name)
    return request.operation(kind, lambda m, a: Record(kind, read(a)))


@_declare(attribute("size"))
def _size(request: Request, array: Array) -> Operation:
    return request.operation(INT, lambda m, a: a.size)


@_declare(len, iteration_length)
def _length(request: Request, array: Array) -> Operation:
    if array.ndim == 0:
        is_len = request.function is len
        raise AlwaysRaises(
            TypeError("len() of unsized object" if is_len else "iteration over a 0-d array")
        )
    return request.operation(INT, lambda m, a: a.shape[0])


@table.resolves(attribute("ndim"), attribute("dtype"), attribute("itemsize"))
def resolve_from_type(request: Request) -> Operation | None:
    match request.types:
        case [Array(ndim=ndim) as kind]:
            pass
        case [Scalar(is_numpy=True) as kind]:
            ndim = 0
        case _:
            return None
    known = {"ndim": ndim, "dtype": kind.dtype, "itemsize": kind.dtype.itemsize}
    return request.known(known[request.function.name])
