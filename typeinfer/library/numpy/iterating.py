"""The steps of loops over `np.ndindex` and `np.ndenumerate`, and the items of `a.flat`."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from cfg.ir import intrinsics
from cfg.ir.intrinsics import attribute, get_item, set_item
from hoopl._frozen import evolve
from typeinfer.ir.effects import ALLOCATES, in_bulk, on_items
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.indexing import as_offset
from typeinfer.library.numpy.reshaping import is_packed
from typeinfer.library.numpy.traversal.memory import fresh_type
from typeinfer.library.numpy.traversal.shapes import any_of
from typeinfer.library.numpy.views import view_type
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.tuples import is_sequence, rearrangement
from typeinfer.machine import ArrayValue, Check, Machine, Record, Word
from typeinfer.machine.checks import OVERFLOW, SHAPE
from typeinfer.machine.records import words_of
from typeinfer.types import INT, NONE, Array, Scalar, Slice, Tuple, Type
from typeinfer.types.structures import Flat

table = Table()

FLAT_BOUNDS = Check("flat bounds", IndexError)


@table.resolves(intrinsics.index_space)
def resolve_index_space(request: Request) -> Operation | None:
    """The arguments of `np.ndindex`, as a shape."""
    lengths = request.types[0].items if is_sequence(request.types[0]) else [None]
    if len(lengths) == 1 and isinstance(lengths[0], Tuple):
        lengths = lengths[0].items
    if not all(type(each) is Scalar and each.is_integer for each in lengths):
        return None
    kind = Tuple((INT,) * len(lengths))

    def expand(m: Machine, given: Record) -> Record:
        shape = [length.cast(INT) for length in words_of(given)]
        message = "negative dimensions are not allowed"
        m.check(SHAPE, lambda: any_of(m, [length < 0 for length in shape]), message)
        return Record(kind, shape)

    return request.operation(kind, expand, SHAPE)


@table.resolves(intrinsics.next_index)
def resolve_next_index(request: Request) -> Operation:
    """The index after one, as on an odometer."""
    kind = request.types[1]

    def following(m: Machine, index: Sequence[Word], shape: Sequence[Word]) -> Record:
        if not index:
            return Record(Tuple(()))
        part, last = Tuple((INT,) * len(index)), index[-1].plus(1)

        def carried() -> Record:
            return Record(part, (*following(m, index[:-1], shape[:-1]).fields, last.like(0)))

        return m.choose(last < shape[-1], lambda: Record(part, (*index[:-1], last)), carried)

    return request.operation(kind, lambda m, index, shape: following(m, index.fields, shape.fields))


@table.resolves(intrinsics.flat_of)
def resolve_flat(request: Request) -> Operation:
    """`a.flat`. Any other object has an attribute like the rest."""
    if type(request.types[0]) is not Array:
        return forwarded(request, attribute("flat"), [0])
    return rearrangement(request, Flat(()), lambda array, items: [array])


@table.resolves(intrinsics.iteration_length)
def resolve_length(request: Request) -> Operation | None:
    """How many items a loop over `a.flat` has."""
    if type(request.types[0]) is not Flat:
        return None
    return request.operation(INT, lambda m, flat: flat.fields[0].size, meaning=len)


@table.resolves(get_item, set_item)
def resolve_flat_item(request: Request) -> Operation | None:
    """`a.flat[i]`, and `a.flat[i] = x`: the same on a view of that one item."""
    flat, *others = request.types
    if type(flat) is not Flat or len(others) != 1 + (request.function is set_item):
        return None
    array = cast(Array, flat.items[0])
    if not all(type(each) is Scalar for each in others) or not others[-1].is_integer:
        return _of_several(request, array, others[-1])
    kind = view_type(array, 0, None)
    access = request.part(request.function, kind, *request.facts[1:-1], Tuple(()))

    def expand(m: Machine, items: Record, *operands: Any) -> Any:
        a, index = items.fields[0], as_offset(m, operands[-1])
        position = (index < 0).select(index + a.size, index)
        message = "index {} is out of bounds for size {}"
        m.check(
            FLAT_BOUNDS, lambda: position.unsigned() >= a.size.unsigned(), message, index, a.size
        )
        item = a.view(kind, _address(m, a, position), [], [])
        return access.apply(m, item, *operands[:-1], Record(Tuple(())))

    checks = FLAT_BOUNDS, OVERFLOW, *checks_of([access])
    return request.operation(access.result, expand, *checks, effect=access.effects)


def _of_several(request: Request, array: Array, index: Type) -> Operation | None:
    """A slice or an array as the index, which NumPy sees to."""
    if request.function is set_item:
        return request.in_python(NONE, on_items(writes=[0]))
    ndim = index.ndim if type(index) is Array else int(type(index) is Slice)
    result = fresh_type(array.item, ndim, swapped=array.swapped)
    return request.in_python(evolve(result, layout="A"), ALLOCATES) if ndim else None


@table.resolves(sum, min, max, any, all)
def resolve_reduction(request: Request) -> Operation | None:
    """`sum(a.flat)` and the like, as of `a.ravel()`."""
    if len(request.types) != 1 or type(flat := request.types[0]) is not Flat:
        return None
    ravel = request.part(np.ravel, flat.items[0])
    reduce = request.part(request.function, ravel.result)

    def expand(m: Machine, items: Record) -> Any:
        return reduce.apply(m, ravel.apply(m, items.fields[0]))

    return request.operation(
        reduce.result, expand, *checks_of([ravel, reduce]), effect=in_bulk([0])
    )


def _address(m: Machine, a: ArrayValue, position: Word) -> Word:
    """Where the item at this place in C order is."""

    def by_division() -> Word:
        indices, rest = [], position
        for length in a.shape[:0:-1]:
            indices.append(rest.remainder(length))
            rest /= length
        return a.address([rest, *indices[::-1]][: a.type.ndim])

    if a.type.ndim < 2:
        return by_division()
    return m.choose(is_packed(a), lambda: m.offset(a.data, position, a.type.item.size), by_division)
