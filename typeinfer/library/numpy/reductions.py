"""`sum`, `min` and `max` of all the items of an array."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.ir.effects import in_bulk
from typeinfer.ir.fusible import Fusible
from typeinfer.ir.operation import Expansion, Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.traversal.expressions import BATCH, Expression, expression_of
from typeinfer.library.numpy.traversal.memory import axes_outwards
from typeinfer.library.numpy.traversal.selections import Selection
from typeinfer.library.numpy.traversal.shapes import any_of
from typeinfer.library.numpy.traversal.walking import Run
from typeinfer.machine import Cell, Check, Datum, Machine, Word
from typeinfer.machine.checks import SHAPE
from typeinfer.machine.conversions import cast
from typeinfer.machine.primitives import REASSOCIATE, Primitive
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.types import BOOL, FLOAT64, INT, INT64, UINT64, Array, Scalar, numpy_scalar

table = Table()

_DENSE_BLOCK, _STRIDED_BLOCK = 128, 16
"""A vectorised loop has at least eight partial sums. So at most 16 items are added one after
another, as in NumPy's pairwise sum."""


def _each_run(m: Machine, source: Expression, visit: Callable[[Run], None]) -> None:
    axes = axes_outwards(source.type)
    source.walk(m, source.shape, axes, lambda run: run.pieces(source.longest_run, visit))


def _fold(m: Machine, source: Expression, start: Word, step: Callable[[Word, Word], Word]) -> Word:
    total = m.cell(start)

    def visit(run: Run) -> None:
        read = source.reader(run)
        run.each(lambda i: total.set(step(total.get(), read(i))))

    _each_run(m, source, visit)
    return total.get()


def _integer_sum(m: Machine, source: Expression, result: Scalar) -> Word:
    return _fold(m, source, m.constant(result, 0), lambda total, item: total + item.cast(result))


def _float_sum(m: Machine, source: Expression, result: Scalar) -> Datum:
    """The items of a short block are added in any order, and the blocks with no loss to rounding.

    A block is closed only when the next is needed, so a short sum pays nothing for this.
    """
    zero, parts = m.constant(FLOAT64, 0), word_types(result)
    blocks = [m.cell(zero) for _ in parts]
    totals = [_CompensatedSum(m.cell(zero), m.cell(zero)) for _ in parts]
    in_block, is_long = m.cell(m.constant(INT, 0)), m.cell(m.constant(BOOL, False))

    def close_block() -> None:
        for total, block in zip(totals, blocks, strict=True):
            total.add(block.get())
            block.set(zero)

    def add_piece(run: Run) -> None:
        in_block.set(in_block.get().plus(run.length))
        with m.when(in_block.get() > _block_size(run), rarely=True):
            close_block()
            in_block.set(run.length)
            is_long.set(m.constant(BOOL, True))
        read = source.reader(run)

        def add_item(i: Word) -> None:
            for block, word in zip(blocks, words_of(read(i)), strict=True):
                terms = block.get(), word.cast(FLOAT64)
                block.set(m.compute(Primitive.ADD, FLOAT64, *terms, detail=REASSOCIATE))

        run.each(add_item)

    axes = axes_outwards(source.type)
    source.walk(m, source.shape, axes, lambda run: run.pieces(_block_size(run), add_piece))
    with m.when(is_long.get(), rarely=True):
        close_block()
        for total, block in zip(totals, blocks, strict=True):
            block.set(total.value())
    # NumPy's sum starts from +0.0, so it is never -0.0. Reordering may have dropped that term.
    return assemble(result, ((block.get() + zero).cast(parts[0]) for block in blocks))


def _block_size(run: Run) -> int:
    return min(_DENSE_BLOCK if run.is_dense else _STRIDED_BLOCK, BATCH)


class _CompensatedSum:
    def __init__(self, rounded: Cell[Word], lost: Cell[Word]) -> None:
        self._rounded, self._lost = rounded, lost

    def add(self, term: Word) -> None:
        """Knuth's two-sum finds the rounding error exactly."""
        before = self._rounded.get()
        after = before + term
        taken = after - before
        self._rounded.set(after)
        self._lost.set(self._lost.get() + ((before - (after - taken)) + (term - taken)))

    def value(self) -> Word:
        rounded, lost = self._rounded.get(), self._lost.get()
        return lost.is_finite().select(rounded + lost, rounded)


def _worst(m: Machine, kind: Scalar, *, is_max: bool) -> Word:
    least, greatest = (-math.inf, math.inf) if kind.kind == "f" else (kind.min, kind.max)
    return m.constant(kind, least if is_max else greatest)


def _extreme(m: Machine, source: Expression, result: Scalar, *, is_max: bool) -> Word:
    if result.kind == "f":
        return _float_extreme(m, source, result, is_max=is_max)
    worst = _worst(m, result, is_max=is_max)
    if result.kind == "b":
        return _fold(m, source, worst, Word.__or__ if is_max else Word.__and__)
    return _fold(m, source, worst, Word.at_least if is_max else Word.at_most)


def _float_extreme(m: Machine, source: Expression, result: Scalar, *, is_max: bool) -> Word:
    """Floats are compared as integers of the same order, since such a loop vectorises."""
    key, better = numpy_scalar("i", result.bits), Word.at_least if is_max else Word.at_most
    worst, unbeaten = (key.min, key.max) if is_max else (key.max, key.min)
    best = m.cell(m.constant(key, worst))

    def flip_negatives(bits: Word) -> Word:
        return bits ^ ((bits >> key.bits - 1) & key.max)

    def offer(item: Word) -> None:
        rank = item.is_nan().select(unbeaten, flip_negatives(item.reinterpret(key)))
        best.set(better(best.get(), rank))

    def visit(run: Run) -> None:
        read = source.reader(run)
        if run.is_dense:
            run.each(lambda i: offer(read(i)))
            return
        # One at a time, it is quicker to compare the floats themselves.
        of_run = m.cell(_worst(m, result, is_max=is_max))

        def compare(i: Word) -> None:
            item = read(i)
            of_run.set(better(of_run.get(), item))
            with m.when(item.is_nan(), rarely=True):
                best.set(m.constant(key, unbeaten))

        run.each(compare)
        offer(of_run.get())

    _each_run(m, source, visit)
    rank = best.get()
    return rank.equals(unbeaten).select(math.nan, flip_negatives(rank).reinterpret(result))


def _reduced(
    m: Machine, source: Expression, result: Scalar, reduce: Callable[[Machine, Expression], Datum]
) -> Datum:
    def alone(items: Expression) -> Datum:
        reduced: Datum = cast(m, reduce(m, items), result)
        return reduced

    if m.parallel:
        from typeinfer.library.numpy.traversal.sharing import is_shared, reduce_in_slabs

        if is_shared(m, source.shape):
            return reduce_in_slabs(m, source, result, alone)
    return alone(source)


def _reduction(request: Request, result: Scalar, expand: Expansion, *checks: Check) -> Operation:
    fusible = Fusible(expand, [0], request.types[0].ndim, folds=True)
    return request.operation(result, fusible, *checks, effect=in_bulk([0]))


def _items(array: Datum, identity: Datum) -> Expression:
    """The items to reduce, with an identity in place of those that a mask leaves out."""
    return array.or_else(identity) if isinstance(array, Selection) else expression_of(array)


@table.resolves(np.sum, method("sum"))
def resolve_sum(request: Request) -> Operation | None:
    """`np.sum(a)` and `a.sum()`."""
    match request.types:
        case [Array(Scalar(kind="f" | "c") as item)]:
            result, add = item, _float_sum
        case [Array(item)] if item.kind in "biu":
            result, add = UINT64 if item.kind == "u" else INT64, _integer_sum
        case _:
            return None

    def expand(m: Machine, array: Datum) -> Any:
        zero = cast(m, m.constant(INT, 0), item)
        return _reduced(m, _items(array, zero), result, partial(add, result=result))

    return _reduction(request, result, expand)


@table.resolves(np.min, np.amin, method("min"), np.max, np.amax, method("max"))
def resolve_extreme(request: Request) -> Operation | None:
    """`np.min(a)`, `np.max(a)` and the methods of those names."""
    match request.types:
        case [Array(item)] if item.kind in "biuf":
            is_max = request.name.endswith("max")
        case _:
            return None
    name = "maximum" if is_max else "minimum"
    message = f"zero-size array to reduction operation {name} which has no identity"

    def expand(m: Machine, array: Any) -> Any:
        m.check(SHAPE, lambda: any_of(m, [length.equals(0) for length in array.shape]), message)
        source = _items(array, _worst(m, item, is_max=is_max))
        return _reduced(m, source, item, partial(_extreme, result=item, is_max=is_max))

    return _reduction(request, item, expand, SHAPE)
