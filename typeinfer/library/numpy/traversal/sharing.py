"""Sharing an operation on whole arrays among threads, each of which walks some slabs of them."""

import math
from collections.abc import Callable
from typing import Any

from typeinfer.ir import schedule
from typeinfer.library.numpy.traversal.expressions import Expression, Mapped, Stored, scratch_line
from typeinfer.library.numpy.traversal.memory import axes_outwards
from typeinfer.library.numpy.traversal.shapes import Shape
from typeinfer.library.numpy.traversal.walking import Slab
from typeinfer.machine import Datum, Machine, Word
from typeinfer.machine.checks import POLL
from typeinfer.types import BOOL, INT, Array, Scalar

_LONG_AXIS = 64
"""An axis this long has enough slabs for any team."""


def is_shared(m: Machine, shape: Shape) -> bool:
    """Whether an operation is threaded. One that may not poll could not wait for the threads."""
    lengths = [length.constant for length in shape]
    is_small = None not in lengths and math.prod(lengths) * _LONG_AXIS < schedule.PATIENCE
    return not is_small and m.needs(POLL) and m._draw("thread_array", "parallel=True")


class Slabs:
    """A shape cut across one axis: the outermost that is long, or else the longest."""

    def __init__(self, m: Machine, kind: Array, shape: Shape, cost: int, is_safe: Word) -> None:
        self._m, self._shape = m, shape
        self._axis, self._length, total = (m.constant(INT, each) for each in (-1, 1, cost))
        for axis in axes_outwards(kind):
            is_better = shape[axis] >= self._length.at_most(_LONG_AXIS)
            self._axis = is_better.select(axis, self._axis)
            self._length, total = is_better.select(shape[axis], self._length), total * shape[axis]
        chunks = (is_safe & (total >= schedule.PATIENCE)).select(schedule.chunks_for(total), 1)
        multiple = (self._length >= 1024).select(64, 1)  # whole cache lines
        self._size = schedule.chunk_size(self._length, chunks, multiple)
        self.count = (self._length - 1) / self._size + 1

    def each(self, visit: Callable[[Word, Slab], None]) -> None:
        """Visit each slab, with its index, on any thread."""

        def run(index: Word) -> None:
            first, starts, lengths = index * self._size, [], []
            for axis, length in enumerate(self._shape):
                is_cut = self._axis.equals(axis)
                starts.append(is_cut.select(first, 0))
                lengths.append(is_cut.select(self._size.at_most(length - first), length))
            visit(index, Slab(self._shape, starts, lengths))

        self._m.in_chunks(self.count, self.count.like(0), run)


def reduce_in_slabs(
    m: Machine, source: Expression, result: Scalar, reduce: Callable[[Expression], Datum]
) -> Datum:
    """Reduce each slab, and then their results. `reduce` gives a value of the type `result`."""
    slabs = Slabs(m, source.type, source.shape, source.cost, m.constant(BOOL, True))
    results = scratch_line(m, result, schedule.MOST_CHUNKS, result.size)
    results = results.view(results.type, results.data, [slabs.count], results.strides)

    def visit(index: Word, slab: Slab) -> None:
        part: Any = reduce(Mapped(source.type, slab, [source], lambda item: item))
        results.store([index], part)

    slabs.each(visit)
    return reduce(Stored(results))
