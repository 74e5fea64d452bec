"""Arrays that are not in memory: formulas for their items, which a consumer's loop evaluates."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import mul
from typing import Any

from typeinfer.library.numpy.traversal.memory import stretched_strides
from typeinfer.library.numpy.traversal.shapes import Shape
from typeinfer.library.numpy.traversal.walking import Run, Slab, is_unrolled, walk
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word
from typeinfer.types import INT, OWNER, Array, Scalar

Reader = Callable[[Word], Any]
"""Gives the item at an index of a run."""

BATCH = 128
"""The items that a buffer on the stack holds."""
_WORK_PER_CALLED_ITEM = 16
_MOST_COST = 4096


class Expression(Record):
    """A formula for an array's items. Its fields are the arrays that it reads and keeps alive."""

    __slots__ = ("cost", "longest_run", "shape", "slow_work")
    type: Array

    def __init__(self, kind: Array, shape: Shape, operands: "Sequence[Expression]" = ()) -> None:
        super().__init__(kind, list(dict.fromkeys(a for each in operands for a in each.fields)))
        self.shape = shape
        self.longest_run: int | None = BATCH if any(e.longest_run for e in operands) else None
        self.cost: int = min(4 + sum(each.cost for each in operands), _MOST_COST)
        """A guess at the work of one item."""
        self.slow_work: int = min(sum(each.slow_work for each in operands), _MOST_COST)
        """What operations with loops of their own may add to that, at worst."""

    def reader(self, run: Run) -> Reader:
        """The function from an index in a run to the item. It is made once for each run."""
        if self not in run.readers:
            run.readers[self] = self._prepare(run)
        reader: Reader = run.readers[self]
        return reader

    def walk(
        self,
        m: Machine,
        shape: Shape,
        axes: Sequence[int],
        visit: Callable[[Run], Any],
        *targets: ArrayValue,
    ) -> None:
        """Visit runs of the arrays that it reads, in step with those of the targets."""
        walk(m, shape, axes, [*targets, *self.fields], visit)
        if self.slow_work:  # counted at the end, so that it brings on no poll part of the way
            lengths = shape.lengths if isinstance(shape, Slab) else shape
            m.spend(reduce(mul, lengths, m.constant(INT, self.slow_work)))

    def line(self, run: Run) -> ArrayValue:
        """The items of a run, in memory, aligned and in this machine's byte order."""
        buffer, read = _buffer(run, self.type.item), self.reader(run)
        run.each(lambda i: buffer.store([i], read(i)))
        return buffer

    @property
    def size(self) -> Word:
        """The number of items."""
        return reduce(mul, self.shape)

    def load(self, indices: Sequence[Word]) -> Any:
        """The item at these indices, which must be in bounds and not negative."""
        m, lines = indices[0].machine, {}
        for array in self.fields:
            data, kind = array.data, Array(array.type.item, 1, swapped=array.type.swapped)
            for index, stride in zip(indices, stretched_strides(array, self.shape), strict=True):
                data = m.offset(data, index, stride)
            lines[array] = array.view(kind, data, [index.like(1)], [index.like(0)])
        assert isinstance(m, Machine)
        if self.slow_work:
            m.spend(self.slow_work)
        return self.reader(Run(m, m.constant(INT, 1), lines, is_dense=False))(m.constant(INT, 0))

    def _prepare(self, run: Run) -> Reader:
        raise NotImplementedError


class Stored(Expression):
    """An array that is in memory."""

    __slots__ = ()

    def __init__(self, array: ArrayValue) -> None:
        super().__init__(array.type, array.shape)
        self.fields = (array,)

    def _prepare(self, run: Run) -> Reader:
        line = run.lines[self.fields[0]]
        return lambda i: line.load([i])


class Uniform(Expression):
    """A scalar, which broadcasts to any shape."""

    __slots__ = ("item",)

    def __init__(self, item: Any) -> None:
        super().__init__(Array(item.type, 0), ())
        self.item = item

    def _prepare(self, run: Run) -> Reader:
        return lambda _: self.item

    def line(self, run: Run) -> ArrayValue:
        return line_holding(run.m, self.item)


class Mapped(Expression):
    """A function of one item of each operand."""

    __slots__ = ("_function", "_operands")

    def __init__(
        self,
        kind: Array,
        shape: Shape,
        operands: Sequence[Expression],
        function: Callable[..., Any],
        slow_work: int = 0,
    ) -> None:
        super().__init__(kind, shape, operands)
        self.slow_work += slow_work
        self._operands, self._function = operands, function

    def _prepare(self, run: Run) -> Reader:
        readers = [operand.reader(run) for operand in self._operands]
        return cache(lambda i: self._function(*(read(i) for read in readers)))


class Batched(Expression):
    """A function that fills a whole run at once, through buffers that stay in the cache."""

    __slots__ = ("_fill", "_operands")

    def __init__(
        self,
        kind: Array,
        shape: Shape,
        operands: Sequence[Expression],
        fill: Callable[[Word, Sequence[ArrayValue]], None],
    ) -> None:
        super().__init__(kind, shape, operands)
        self._operands, self._fill, self.longest_run = operands, fill, BATCH
        self.cost += 8 * _WORK_PER_CALLED_ITEM

    def _prepare(self, run: Run) -> Reader:
        output = self.line(run)
        return lambda i: output.load([i])

    def line(self, run: Run) -> ArrayValue:
        if (self, "line") not in run.readers:
            output = run.readers[self, "line"] = _buffer(run, self.type.item)
            self._fill(run.length, [*(each.line(run) for each in self._operands), output])
            if not is_unrolled(run.m, run.length):
                run.m.spend(run.length.times(_WORK_PER_CALLED_ITEM), in_loop=True)
        line: ArrayValue = run.readers[self, "line"]
        return line


def expression_of(datum: object) -> Expression:
    """An operand as an expression. An array with no axes is read at once, as a scalar was."""
    if isinstance(datum, Expression):
        return datum
    if isinstance(datum, ArrayValue):
        return Stored(datum) if datum.type.ndim else Uniform(datum.load([]))
    return Uniform(datum)


def converted(source: Expression, item: Scalar, convert: Callable[[Any], Any]) -> Expression:
    """The expression with each item converted to another type."""
    if source.type.item is item:
        return source
    if isinstance(source, Uniform):
        return Uniform(convert(source.item))
    return Mapped(
        Array(item, source.type.ndim, source.type.layout), source.shape, [source], convert
    )


def scratch_line(m: Machine, item: Scalar, room: int, stride: int) -> ArrayValue:
    """A vector on the stack. A gap follows, as NumPy takes neighbouring buffers to overlap."""
    data, zero = m.scratch(room * item.size + 64), m.constant(INT, 0)
    owner = m.constant(OWNER, 0)
    kind = Array(item, 1, "C" if stride else "A")
    return ArrayValue.of(kind, owner, data, zero, [zero.like(room)], [zero.like(stride)])


def line_holding(m: Machine, item: Datum, *, is_dense: bool = False) -> ArrayValue:
    """One item: at every index, unless the line is dense."""
    assert isinstance(item.type, Scalar)
    line = scratch_line(m, item.type, 1, item.type.size * is_dense)
    line.store([m.constant(INT, 0)], item)
    return line


def _buffer(run: Run, item: Scalar) -> ArrayValue:
    return scratch_line(run.m, item, BATCH, item.size)
