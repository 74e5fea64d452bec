"""Visiting the items of several arrays in step, one run along the innermost axis at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from typeinfer.library.numpy.traversal.memory import stretched_strides
from typeinfer.library.numpy.traversal.shapes import Shape, all_of, any_of, equal
from typeinfer.machine import ArrayValue, Machine, Word
from typeinfer.types import INT, Array

UNROLLED_UP_TO = 4
"""A run that is known to be this short becomes straight-line code."""
_WORK_PER_RUN = 8


class Slab(tuple[Word, ...]):
    """A shape of which only a box is to be walked: so many `lengths` from these `starts`."""

    starts: Shape
    lengths: Shape

    def __new__(cls, shape: Shape, starts: Shape, lengths: Shape) -> "Slab":
        slab = super().__new__(cls, shape)
        slab.starts, slab.lengths = starts, lengths
        return slab


class Run:
    """Some neighbouring items of each array."""

    def __init__(
        self, m: Machine, length: Word, lines: Mapping[ArrayValue, ArrayValue], is_dense: bool
    ) -> None:
        self.m, self.length = m, length
        self.lines = lines
        """For each array, a view of its items in this run."""
        self.is_dense = is_dense
        """Whether every view steps one item at a time, so that a loop can vectorise."""
        self.readers: dict[object, Any] = {}

    def each(self, visit: Callable[[Word], None]) -> None:
        """Visit each index of the run. No visit may load or store what another stores."""
        if is_unrolled(self.m, self.length):
            for index in range(self.length.constant):
                visit(self.length.like(index))
            return
        with self.m.count(self.length, small=not self.is_dense, independent=self.is_dense) as i:
            visit(i)

    def pieces(self, longest: int | None, visit: Callable[["Run"], None]) -> None:
        """Cut the run up, for a visitor that has room for only so many items."""
        m, length = self.m, self.length
        if longest is None or (length.constant is not None and length.constant <= longest):
            visit(self)
            return
        done = m.cell(length.like(0))
        with m.while_(lambda: done.get() < length, small=True):
            start = done.get()
            count = length.minus(start).at_most(longest)
            lines = {
                array: line.view(line.type, line.address([start]), [count], line.strides)
                for array, line in self.lines.items()
            }
            visit(Run(m, count, lines, self.is_dense))
            done.set(start.plus(count))


def is_unrolled(m: Machine, length: Word) -> bool:
    """Whether a run of this length becomes straight-line code."""
    is_short = length.constant is not None and length.constant <= UNROLLED_UP_TO
    return is_short and m._draw("unroll_run", f"it has {length.constant} items in a row")


def walk(
    m: Machine,
    shape: Shape,
    axes: Sequence[int],
    arrays: Sequence[ArrayValue],
    visit: Callable[[Run], None],
) -> None:
    """Every array must broadcast to the shape. `axes` starts with the innermost.

    Whether the runs are dense may be known only when the code runs, so `visit` can be expanded
    twice: into a loop that vectorises, and into a small one for any strides.
    """
    stretched = {array: stretched_strides(array, shape) for array in arrays}
    firsts = {array: array.data for array in arrays}
    if isinstance(shape, Slab):
        for array, steps in stretched.items():
            for start, step in zip(shape.starts, steps, strict=True):
                firsts[array] = m.offset(firsts[array], start, step)
        shape = shape.lengths
    lengths = [shape[axis] for axis in axes] or [m.constant(INT, 1)]
    strides = {
        array: [steps[axis] for axis in axes] or [m.constant(INT, 0)]
        for array, steps in stretched.items()
    }
    if len(lengths) > 1 and m._draw("merge_axes", "one axis may carry on where another ends"):
        _merge_axes(m, lengths, list(strides.values()))
    length = lengths[0]
    is_dense = all_of(m, [steps[0].equals(a.type.item.size) for a, steps in strides.items()])

    with _outer_loops(m, lengths) as indices:
        starts = dict(firsts)
        for array, steps in strides.items():
            for index, step in zip(indices, steps[1:], strict=True):
                starts[array] = m.offset(starts[array], index, step)

        def run(dense: bool) -> Word:
            lines = {
                array: array.view(_line_type(array.type, dense), starts[array], [length], steps[:1])
                for array, steps in strides.items()
            }
            visit(Run(m, length, lines, dense))
            return length

        if is_unrolled(m, length) or not m._draw("vectorise_run", "its items may be adjacent"):
            run(False)
        else:
            m.choose(is_dense, lambda: run(True), lambda: run(False))
        if indices or not is_unrolled(m, length):
            m.spend(length + _WORK_PER_RUN, in_loop=bool(indices))


def _line_type(kind: Array, is_dense: bool) -> Array:
    return Array(kind.item, 1, "C" if is_dense else "A", swapped=kind.swapped)


def _merge_axes(m: Machine, lengths: list[Word], strides: Sequence[Sequence[Word]]) -> None:
    """An axis that carries on where the innermost ends, in every array, becomes part of it."""
    for axis in range(1, len(lengths)):
        merges = all_of(m, [equal(steps[axis], steps[0] * lengths[0]) for steps in strides])
        lengths[0] = merges.select(lengths[0] * lengths[axis], lengths[0])
        lengths[axis] = merges.select(1, lengths[axis])


@contextmanager
def _outer_loops(m: Machine, lengths: Sequence[Word]) -> Iterator[list[Word]]:
    counts = list(lengths[1:])
    if counts:  # an empty array may still have a very long axis
        counts[-1] = any_of(m, [n.equals(0) for n in lengths[:-1]]).select(0, counts[-1])
    with ExitStack() as loops:
        yield [loops.enter_context(m.count(count, small=True)) for count in counts[::-1]][::-1]
