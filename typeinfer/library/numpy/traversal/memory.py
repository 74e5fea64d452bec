"""Where the items of an array are: new memory, and whether two arrays share any."""

from typing import Literal

from typeinfer.library.numpy.traversal.shapes import Shape, all_of, any_of, equal
from typeinfer.machine import ArrayValue, Machine, Word
from typeinfer.machine.checks import SHAPE
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import WHOLE, WRITABLE
from typeinfer.types import INT, Array, Scalar

TOO_BIG = (
    "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size."
)


def fresh_type(item: Scalar, ndim: int, layout: str = "C", *, swapped: bool = False) -> Array:
    """The type of a new array."""
    order: Literal["C", "F"] = "F" if layout == "F" and ndim > 1 else "C"
    return Array(item, ndim, order, writable=True, swapped=swapped)


def axes_outwards(kind: Array) -> list[int]:
    """The axes, starting with the one whose items are thought to be closest together."""
    return list(range(kind.ndim))[:: 1 if kind.layout == "F" else -1]


def new_array(m: Machine, kind: Array, shape: Shape, *, zeroed: bool = False) -> ArrayValue:
    """Allocate an array. No length may be negative."""
    strides, size = list(shape), m.constant(INT, kind.item.size)
    for axis in axes_outwards(kind):
        strides[axis], size = size, _checked_product(m, size, shape[axis].at_least(1))
    is_empty = any_of(m, [length.equals(0) for length in shape])
    owner, data = m.allocate(is_empty.select(0, size), zeroed=zeroed)
    return ArrayValue.of(kind, owner, data, m.constant(INT, WHOLE | WRITABLE), shape, strides)


def _checked_product(m: Machine, a: Word, b: Word) -> Word:
    if a.constant is not None and b.constant is not None and a.constant * b.constant <= INT.max:
        return a * b
    product, overflowed = m.overflowing(Primitive.MULTIPLY_OVERFLOWS, a, b)
    m.check(SHAPE, lambda: overflowed, TOO_BIG)
    return product


def stretched_strides(array: ArrayValue, shape: Shape) -> list[Word]:
    """The strides that broadcast an array to a shape that it fits."""
    strides = [array.machine.constant(INT, 0)] * len(shape)
    for axis in range(-min(array.type.ndim, len(shape)), 0):
        strides[axis] = equal(array.shape[axis], shape[axis]).select(array.strides[axis], 0)
    return strides


def may_overlap(one: ArrayValue, other: ArrayValue) -> Word:
    """Whether the ranges of addresses meet. For an empty array the answer means nothing."""
    (low, high), (other_low, other_high) = _extent(one), _extent(other)
    return (low < other_high) & (other_low < high)


def _extent(array: ArrayValue) -> tuple[Word, Word]:
    low = array.data.cast(INT)
    high = low + array.type.item.size
    for length, stride in zip(array.shape, array.strides, strict=True):
        reach = (length - 1) * stride
        low += (stride < 0).select(reach, 0)
        high += (stride < 0).select(0, reach)
    return low, high


def coincides(source: ArrayValue, target: ArrayValue) -> Word:
    """Whether each item of the source, once broadcast, is just where the target's is."""
    m = target.machine
    alike = map(equal, stretched_strides(source, target.shape), target.strides)
    same_width = m.constant(INT, source.type.item.size).equals(target.type.item.size)
    return all_of(m, [same_width, equal(source.data, target.data), *alike])


def has_distinct_items(array: ArrayValue) -> Word:
    """True only if no two items share a byte: each axis steps over all the finer ones."""
    m, size = array.machine, array.type.item.size
    axes = [(length, abs(step)) for length, step in zip(array.shape, array.strides, strict=True)]
    nested = []
    for axis, (length, step) in enumerate(axes):
        finer = step.like(size)
        for other_length, other_step in axes[:axis] + axes[axis + 1 :]:
            finer += (other_step <= step).select((other_length - 1) * other_step, 0)
        nested.append((step >= finer) | (length <= 1))
    return all_of(m, nested)
