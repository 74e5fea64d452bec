"""The items that a mask selects, before they are gathered. A reduction need never gather them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from typeinfer.library.numpy.traversal.expressions import Expression, Mapped
from typeinfer.library.numpy.traversal.memory import new_array
from typeinfer.library.numpy.traversal.walking import Run
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word
from typeinfer.machine.records import select
from typeinfer.types import INT, Array


class Selection(Record):
    """`source[mask]`. Its fields are the arrays that it reads and keeps alive."""

    __slots__ = ("_both", "_m", "_mask", "_source")
    type: Array

    def __init__(self, m: Machine, kind: Array, source: Expression, mask: Expression) -> None:
        self._m, self._source, self._mask = m, source, mask
        self._both = Expression(source.type, mask.shape, [source, mask])
        super().__init__(kind, self._both.fields)

    @property
    def size(self) -> Word:
        """How many items there are. Each use of this counts them."""
        count = self._m.cell(self._m.constant(INT, 0))

        def visit(run: Run) -> None:
            is_chosen = self._mask.reader(run)
            run.each(lambda i: count.set(count.get().plus(is_chosen(i).cast(INT))))

        self._walk(self._mask, visit)
        return count.get()

    @property
    def shape(self) -> tuple[Word]:
        """As an array has."""
        return (self.size,)

    def or_else(self, filler: Datum) -> Expression:
        """All the items of the source, with the filler in place of those that are left out."""
        operands = [self._mask, self._source]
        return Mapped(
            self._source.type, self._mask.shape, operands, partial(select, if_false=filler)
        )

    def gathered(self) -> ArrayValue:
        """A new array of the items. Each is stored, and kept if it is chosen, with no branch."""
        m, count = self._m, self.size
        room, kept = new_array(m, self.type, [count.plus(1)]), m.cell(count.like(0))

        def visit(run: Run) -> None:
            is_chosen, read = self._mask.reader(run), self._source.reader(run)
            with m.count(run.length, small=True) as i:
                room.store([kept.get().at_most(count)], read(i))  # a thread may change the mask
                kept.set(kept.get().plus(is_chosen(i).cast(INT)))

        self._walk(self._both, visit)
        return room.view(self.type, room.data, [count], room.strides)

    def _walk(self, read: Expression, visit: Callable[[Run], Any]) -> None:
        axes = range(len(read.shape))[::-1]
        read.walk(self._m, read.shape, axes, lambda r: r.pieces(read.longest_run, visit))
