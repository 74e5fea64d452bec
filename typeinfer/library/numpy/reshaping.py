"""The same items under another shape or order of axes. Each is a view wherever NumPy's is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfg.ir.intrinsics import attribute, method
from typeinfer.ir.effects import in_bulk
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.traversal.expressions import Stored
from typeinfer.library.numpy.traversal.memory import fresh_type, new_array
from typeinfer.library.numpy.traversal.shapes import Shape, all_of, any_of, equal
from typeinfer.library.numpy.traversal.storing import fill
from typeinfer.library.numpy.views import as_ndarray, unit_axis_among, view_type
from typeinfer.library.python.tuples import is_sequence
from typeinfer.machine import ArrayValue, Datum, Machine, Word
from typeinfer.machine.checks import MEMORY, OVERFLOW, SHAPE
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import WRITABLE, words_of
from typeinfer.types import INT, INT32, UINT64, Array, Scalar, Type, leaves

table = Table()

_MOST_AXES = 8
_REARRANGE_AXES = (
    *(np.transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.matrix_transpose, np.expand_dims),
    *(np.flip, np.fliplr, np.flipud, np.rot90, np.atleast_1d, np.atleast_2d, np.atleast_3d),
    *(method("transpose"), method("swapaxes"), attribute("T"), attribute("mT")),
)
_VIEWS_OR_COPIES = in_bulk([0], new=True)._replace(may_be_view=True)


@table.resolves(*_REARRANGE_AXES, keywords=True)
def resolve_rearrangement(request: Request) -> Operation | None:
    """A view whose axes are the array's, in another order or direction, or new ones of length 1.

    The real function shows which, on a model whose axes all differ in length.
    """
    if len(request.types) == len(request.keywords) or type(array := request.types[0]) is not Array:
        return None
    options = [fact.constant.value for fact in request.facts[1:] if fact.constant]
    is_integral = all(map(_is_length, leaves(request.types[1:])))
    if len(options) < len(request.types) - 1 or not is_integral:
        return None
    try:
        model = np.broadcast_to(0, range(2, array.ndim + 2))
        model = np.lib.stride_tricks.as_strided(model, strides=model.shape)
        seen = request.meaning(model, *options)
    except Exception:  # which NumPy will raise again
        return None
    if type(seen) is not np.ndarray:
        return None
    if seen is model:
        return request.operation(array, lambda m, a, *_: a)
    axes = [length - 2 if length > 1 else None for length in seen.shape]
    flipped = [axis for axis, step in zip(axes, seen.strides, strict=True) if step < 0]
    kind = view_type(array, len(axes), unit_axis_among(array, axes, flipped))

    def expand(m: Machine, a: ArrayValue, *_: Datum) -> ArrayValue:
        zero, source = m.constant(INT, 0), range(array.ndim)
        first = [(a.shape[at] - 1).at_least(0) if at in flipped else zero for at in source]
        steps = [-a.strides[at] if at in flipped else a.strides[at] for at in source]
        shape = [zero.like(1) if at is None else a.shape[at] for at in axes]
        return a.view(
            kind, a.address(first), shape, [zero if at is None else steps[at] for at in axes]
        )

    return request.operation(kind, expand)


@table.resolves(np.diagonal, method("diagonal"))
def resolve_diagonal(request: Request) -> Operation | None:
    """`m.diagonal(offset)`, which is read-only."""
    array, *offsets = request.types or [None]
    if type(array) is not Array or array.ndim != 2 or offsets not in ([], [INT]):
        return None
    kind = Array(array.item, 1, swapped=array.swapped)

    def expand(m: Machine, a: ArrayValue, offset: Word | None = None) -> ArrayValue:
        offset = m.constant(INT, 0) if offset is None else offset
        m.check(OVERFLOW, lambda: offset.cast(INT32).cast(INT) != offset, "offset is too large")
        first = (-offset).at_least(0), offset.at_least(0)
        length = (a.shape[0] - first[0]).at_most(a.shape[1] - first[1]).at_least(0)
        data = (length > 0).select(a.address(first), a.data)
        view = a.view(kind, data, [length], [a.strides[0] + a.strides[1]])
        return ArrayValue.of(kind, a.owner, data, view.flags & ~WRITABLE, view.shape, view.strides)

    return request.operation(kind, expand, OVERFLOW)


def _is_length(kind: Type) -> bool:
    return type(kind) is Scalar and kind.is_integer and kind is not UINT64


@table.resolves(np.reshape, method("reshape"))
def resolve_reshape(request: Request) -> Operation | None:
    """`a.reshape(n, -1)` and `np.reshape(a, (n, -1))`."""
    if len(request.types) < 2 or type(array := request.types[0]) is not Array:
        return None
    if len(lengths := request.types[1:]) > 1 and request.function is np.reshape:
        return None
    if len(lengths) == 1 and is_sequence(lengths[0]):
        lengths = lengths[0].items
    if not 0 < len(lengths) <= _MOST_AXES or not all(map(_is_length, lengths)):
        return None
    is_packed = array.ndim < 2 and array.layout == "C"
    kind = view_type(array, len(lengths), len(lengths) - 1 if is_packed else None)

    def expand(m: Machine, a: ArrayValue, *given: Datum) -> ArrayValue:
        shape = _completed(m, [n.cast(INT) for each in given for n in words_of(each)], a.size)
        jumps = _jumps(a)
        strides, blocks = _strides_over(a, jumps, shape)
        view = a.view(kind, a.data, shape, strides)
        if array.ndim < 2:
            return view
        fit = (any_of(m, [~j.happens, *(equal(j.block, n) for n in blocks)]) for j in jumps)
        is_view = all_of(m, [*fit]) | a.size.equals(0)
        return m.choose(is_view, lambda: view, lambda: _copied(m, a, kind, shape))

    if array.ndim < 2:
        return request.operation(kind, expand, SHAPE)
    return request.operation(kind, expand, SHAPE, MEMORY, effect=_VIEWS_OR_COPIES)


@table.resolves(np.ravel, method("ravel"))
def resolve_ravel(request: Request) -> Operation | None:
    """`a.ravel()`, which copies unless the items are packed in C order."""
    if len(request.types) != 1 or type(array := request.types[0]) is not Array:
        return None
    kind = view_type(array, 1, 0)

    def view(m: Machine, a: ArrayValue) -> ArrayValue:
        return a.view(kind, a.data, [a.size], [m.constant(INT, array.item.size)])

    def expand(m: Machine, a: ArrayValue) -> ArrayValue:
        return m.choose(is_packed(a), lambda: view(m, a), lambda: _copied(m, a, kind, [a.size]))

    if array.ndim < 2 and array.layout == "C":
        return request.operation(kind, view)
    return request.operation(kind, expand, SHAPE, MEMORY, effect=_VIEWS_OR_COPIES)


@table.resolves(np.ascontiguousarray)
def resolve_packing(request: Request) -> Operation | None:
    """`np.ascontiguousarray(a)`, which copies when `ravel` does."""
    if len(request.types) != 1 or type(array := request.types[0]) is not Array or not array.ndim:
        return None
    kind = view_type(array, array.ndim, array.ndim - 1)

    def expand(m: Machine, a: ArrayValue) -> ArrayValue:
        return m.choose(
            is_packed(a), lambda: as_ndarray(a, kind), lambda: _copied(m, a, kind, a.shape)
        )

    return request.operation(kind, expand, SHAPE, MEMORY, effect=_VIEWS_OR_COPIES)


@table.resolves(method("flatten"))
def resolve_flatten(request: Request) -> Operation | None:
    """`a.flatten()`, which always copies."""
    if len(request.types) != 1 or type(array := request.types[0]) is not Array:
        return None
    kind = fresh_type(array.item, 1, swapped=array.swapped)

    def expand(m: Machine, a: ArrayValue) -> ArrayValue:
        return _copied(m, a, kind, [a.size])

    return request.operation(kind, expand, SHAPE, MEMORY, effect=in_bulk([0], new=True))


def _completed(m: Machine, lengths: Shape, size: Word) -> Shape:
    """The shape, with a negative length replaced by whatever makes the size right."""
    known, unknowns, overflows = size.like(1), size.like(0), []
    for length in lengths:
        unknowns += (length < 0).cast(INT)
        factor = (length < 0).select(1, length)
        if known.constant == 1:
            known = factor
        elif (
            None in (known.constant, factor.constant) or known.constant * factor.constant > INT.max
        ):
            known, overflowed = m.overflowing(Primitive.MULTIPLY_OVERFLOWS, known, factor)
            overflows.append(overflowed)
        else:
            known *= factor
    m.check(SHAPE, lambda: unknowns > 1, "can only specify one unknown dimension")
    is_open = unknowns > 0
    rest = m.choose(is_open, lambda: size / known.at_least(1), lambda: size.like(1))
    misfits = [*overflows, (known * rest).differs(size), is_open & known.equals(0)]
    message = "cannot reshape array of size {} into this shape"
    m.check(SHAPE, lambda: any_of(m, misfits), message, size)
    return [(length < 0).select(rest, length) for length in lengths]


class _Jump(NamedTuple):
    """A step along an axis, which may not be where the items before it, in C order, lead."""

    happens: Word
    block: Word
    """How many items come between two such steps."""
    stride: Word


def _jumps(a: ArrayValue) -> list[_Jump]:
    """One for each axis, from the last."""
    block = a.machine.constant(INT, 1)
    jumps, expected = [], block.like(a.type.item.size)
    for length, stride in zip(a.shape[::-1], a.strides[::-1], strict=True):
        jumps.append(_Jump(length.differs(1) & ~equal(stride, expected), block, stride))
        block, expected = block * length, length.equals(1).select(expected, stride * length)
    return jumps


def is_packed(a: ArrayValue) -> Word:
    """Whether the items are side by side, in C order."""
    return ~any_of(a.machine, [jump.happens for jump in _jumps(a)]) | a.size.equals(0)


def _strides_over(a: ArrayValue, jumps: Sequence[_Jump], shape: Shape) -> tuple[Shape, Shape]:
    """The strides of a new shape, and its blocks. They are right if each jump ends a block."""
    block = a.machine.constant(INT, 1)
    strides, blocks, stride = [], [], block.like(a.type.item.size)
    for length in shape[::-1]:
        for jump in jumps:
            stride = (jump.happens & equal(jump.block, block)).select(jump.stride, stride)
        strides.append(stride)
        blocks.append(block)
        stride, block = stride * length, block * length
    return strides[::-1], blocks


def _copied(m: Machine, a: ArrayValue, kind: Array, shape: Shape) -> ArrayValue:
    """A new array of this shape, with the items in C order."""
    copy = new_array(m, fresh_type(kind.item, kind.ndim, swapped=kind.swapped), shape)
    like = fresh_type(kind.item, a.type.ndim, swapped=kind.swapped)
    fill(m, copy.view(like, copy.data, a.shape, _strides_over(a, [], a.shape)[0]), Stored(a))
    return ArrayValue(kind, copy.fields)
