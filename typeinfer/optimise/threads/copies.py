"""The copies of a private array, in native code."""

from typing import Any

from typeinfer.library.numpy.traversal.expressions import Mapped, Stored, Uniform
from typeinfer.library.numpy.traversal.memory import axes_outwards
from typeinfer.library.numpy.traversal.storing import fill
from typeinfer.machine import ArrayValue, Machine, Word
from typeinfer.machine.records import select
from typeinfer.optimise.threads.arrays import Private

_CACHE_LINES = 128
"""Copies start a multiple of this apart, so that no two threads store to one line."""


class Copies:
    """One block of memory with a copy for each chunk but the first, which has the array itself."""

    def __init__(self, m: Machine, private: Private, array: ArrayValue, count: Word) -> None:
        self._m, self._monoid, self._array = m, private.monoid, array
        self._strides, size = list(array.shape), count.like(array.type.item.size)
        for axis in axes_outwards(array.type):
            self._strides[axis], size = size, size * array.shape[axis]
        self._size = (size | _CACHE_LINES - 1) + 1
        _, self._data = m.allocate(self._size * (count - 1))

    def _copy(self, chunk: Word) -> ArrayValue:
        data = self._m.offset(self._data, chunk - 1, self._size)
        return self._array.view(self._array.type, data, self._array.shape, self._strides)

    def for_chunk(self, chunk: Word) -> Any:
        """The array that a chunk is to use. Scratch is copied for the items that none stores to."""
        m, copy, monoid = self._m, self._copy(chunk), self._monoid
        with m.when(chunk > 0):
            fill(m, copy, Uniform(m.literal(monoid.identity)) if monoid else Stored(self._array))
        return select(chunk > 0, copy, self._array)

    def gather(self, last: Word) -> None:
        """Leave in the array what the chunks up to this one have done."""
        m, array, monoid = self._m, self._array, self._monoid
        with m.count(last + 1, 1 if monoid else last.at_least(1), small=True) as chunk:
            source: Any = Stored(self._copy(chunk))
            if monoid:
                operands, combine = [Stored(array), source], monoid.operation.apply
                source = Mapped(array.type, array.shape, operands, lambda *xs: combine(m, *xs))
            fill(m, array, source)
