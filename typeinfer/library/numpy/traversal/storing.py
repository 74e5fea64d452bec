"""Evaluating an expression into memory."""

from collections.abc import Callable, Collection
from typing import Any

from typeinfer.ir.fusible import Fusible
from typeinfer.library.numpy.traversal import memory
from typeinfer.library.numpy.traversal.expressions import Expression, Stored, converted
from typeinfer.library.numpy.traversal.selections import Selection
from typeinfer.library.numpy.traversal.shapes import Shape, any_of
from typeinfer.library.numpy.traversal.vectors import memmove
from typeinfer.library.numpy.traversal.walking import Run, is_unrolled
from typeinfer.machine import ArrayValue, Datum, Machine, Word, convert
from typeinfer.machine.conversions import cast
from typeinfer.types import OWNER, Array


def producer(
    describe: Callable[..., Expression],
    streamed: Collection[int],
    result: Array,
    *,
    may_wait: bool = True,
) -> Fusible:
    """The expansion that puts what `describe` gives into a new array."""

    def expand(m: Machine, *operands: Datum) -> ArrayValue:
        array: ArrayValue = in_memory(m, describe(m, *operands), result)
        return array

    return Fusible(expand, streamed, result.ndim, describe if may_wait else None)


def in_memory(m: Machine, datum: Any, kind: Array | None = None) -> Any:
    """A new array for an operand that was deferred. Any other is given back as it is."""
    if isinstance(datum, Selection):
        return datum.gathered()
    if not isinstance(datum, Expression):
        return datum
    array = memory.new_array(m, kind or _spare_type(datum.type), datum.shape)
    fill(m, array, datum)
    return array


def fill(m: Machine, target: ArrayValue, source: Expression) -> None:
    """Store the source over the target, where no store changes another item of the source."""
    source = _cast_for(m, target, source)

    def store(run: Run) -> None:
        line = run.lines[target]
        if run.is_dense and _is_plain_copy(source, target):
            size = run.length.times(target.type.item.size)
            m.call(memmove, line.data, run.lines[source.fields[0]].data, size)
        else:
            read = source.reader(run)
            run.each(lambda i: line.store([i], read(i)))

    def fill_part(shape: Shape) -> None:
        axes = memory.axes_outwards(target.type)
        source.walk(m, shape, axes, lambda run: run.pieces(source.longest_run, store), target)

    if m.parallel:
        from typeinfer.library.numpy.traversal.sharing import Slabs, is_shared

        if is_shared(m, target.shape):
            is_safe = memory.has_distinct_items(target)
            slabs = Slabs(m, target.type, target.shape, source.cost + 8, is_safe)
            slabs.each(lambda _, slab: fill_part(slab))
            return
    fill_part(target.shape)


def assign(m: Machine, target: ArrayValue, source: Expression) -> None:
    """Store the source over the target, as if all of it were read before any is written."""
    if not source.fields:
        fill(m, target, source)
    elif target.type.ndim == 1 and is_unrolled(m, target.shape[0]):
        _assign_from_registers(m, target, _cast_for(m, target, source))
    else:
        # One loop serves both cases. It stores to a temporary if it might overwrite its input.
        kind, clashes = _spare_type(target.type), _clashes(m, target, source)
        spare = m.choose(
            clashes,
            lambda: convert(m, memory.new_array(m, kind, target.shape), target.type),
            lambda: _unowned(target),
        )
        fill(m, spare, source)
        with m.when(clashes):
            fill(m, target, Stored(spare))


def _clashes(m: Machine, target: ArrayValue, source: Expression) -> Word:
    is_distinct = memory.has_distinct_items(target)
    hazards = []
    for array in source.fields:
        if array is target:
            hazards.append(~is_distinct)
        else:
            in_step = memory.coincides(array, target) & is_distinct
            hazards.append(memory.may_overlap(array, target) & ~in_step)
    return any_of(m, hazards)


def _assign_from_registers(m: Machine, target: ArrayValue, source: Expression) -> None:
    def store(run: Run) -> None:
        read, indices = source.reader(run), map(run.length.like, range(run.length.constant))
        for index, item in [(index, read(index)) for index in indices]:
            run.lines[target].store([index], item)

    source.walk(m, target.shape, [0], store, target)


def _spare_type(kind: Array) -> Array:
    return memory.fresh_type(kind.item, kind.ndim, kind.layout, swapped=kind.swapped)


def _unowned(array: ArrayValue) -> ArrayValue:
    """An operand outlives its operation, so there is no reference to count."""
    return ArrayValue(array.type, (array.machine.constant(OWNER, 0), *array.fields[1:]))


def _cast_for(m: Machine, target: ArrayValue, source: Expression) -> Expression:
    return converted(source, target.type.item, lambda item: cast(m, item, target.type.item))


def _is_plain_copy(source: Expression, target: ArrayValue) -> bool:
    return isinstance(source, Stored) and source.type.swapped == target.type.swapped
