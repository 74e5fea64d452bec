"""The few steps that the implementations need and that plain Python cannot say.

Each is a function, which is its meaning, and a resolver, which gives its expansion.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np

from typeinfer.ir.effects import in_bulk
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.numpy.traversal import memory
from typeinfer.library.numpy.ufuncs.inner_loops import inner_loop
from typeinfer.library.numpy.views import view_type
from typeinfer.library.plain.declaring import library
from typeinfer.machine import ArrayValue, Datum, Machine, Word
from typeinfer.machine.primitives import REASSOCIATE, Primitive
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.types import BOOL, INT


def add_in_any_order(total: Any, term: Any) -> Any:
    """`total + term`, of one type. A loop of these may be reordered, and so vectorised."""
    return total + term


@library.resolves(add_in_any_order)
def _resolve_addition(request: Request) -> Operation:
    if (kind := request.types[0]).kind not in "fc":
        return request.part(np.add, *request.types)

    def expand(m: Machine, total: Datum, term: Datum) -> Datum:
        pairs = zip(words_of(total), words_of(term), strict=True)
        sums = (m.compute(Primitive.ADD, a.type, a, b, detail=REASSOCIATE) for a, b in pairs)
        return assemble(kind, sums)

    return request.operation(kind, expand, operands=(kind, kind))


def may_overlap(a: Any, b: Any) -> bool:
    """Whether two arrays may share memory. If either is empty, the answer means nothing."""
    return bool(np.may_share_memory(a, b))


@library.resolves(may_overlap)
def _resolve_overlap(request: Request) -> Operation:
    return request.operation(BOOL, lambda m, a, b: memory.may_overlap(a, b))


def lines_of(a: Any, axis: int) -> Any:
    """A view whose last axis is this one, which must be in range and not negative."""
    return np.moveaxis(a, axis, -1)


@library.resolves(lines_of)
def _resolve_lines(request: Request) -> Operation:
    array = request.types[0]
    kind = view_type(array, array.ndim, None)

    def expand(m: Machine, a: ArrayValue, axis: Word) -> ArrayValue:
        def moved(words: Sequence[Word]) -> list[Word]:
            others, last = [], words[-1]
            for at, word in enumerate(words[:-1]):
                others.append((axis > at).select(word, words[at + 1]))
                last = axis.equals(at).select(word, last)
            return [*others, last]

        return a.view(kind, a.data, moved(a.shape), moved(a.strides))

    return request.operation(kind, expand, operands=(array, INT))


def with_new_axis(a: Any, axis: int) -> Any:
    """A view of a new array in C order, with an axis of length 1 in this place."""
    return np.expand_dims(a, axis)


@library.resolves(with_new_axis)
def _resolve_new_axis(request: Request) -> Operation:
    array = request.types[0]
    kind = view_type(array, array.ndim + 1, array.ndim)

    def expand(m: Machine, a: ArrayValue, axis: Word) -> ArrayValue:
        padded = axis.like(1), *a.shape, axis.like(1)
        shape = [
            axis.equals(at).select(1, (axis > at).select(padded[at + 1], padded[at]))
            for at in range(kind.ndim)
        ]
        strides = accumulate(shape[:0:-1], mul, initial=axis.like(array.item.size))
        return a.view(kind, a.data, shape, [*strides][::-1])

    return request.operation(kind, expand, operands=(array, INT))


def multiply_with_blas(a: Any, b: Any, out: Any) -> bool:
    """Store `a @ b` by NumPy's own loop, which picks a routine of BLAS, and say if that was done.

    The three have one dtype, and their shapes fit. The product of two vectors goes in `out[0]`.
    """
    out[...] = np.matmul(a, b)
    return True


@library.resolves(multiply_with_blas)
def _resolve_blas(request: Request) -> Operation:
    item = request.types[2].item
    if item.kind not in "fc" or not (loop := inner_loop(np.matmul, [item.dtype] * 3)):
        return request.known(False)

    def expand(m: Machine, a: ArrayValue, b: ArrayValue, out: ArrayValue) -> Word:
        zero, one = m.constant(INT, 0), m.constant(INT, 1)
        rows, inner = (one, *a.shape)[-2:]
        columns = (*b.shape, one)[1]
        out_steps = (*out.strides, zero)[:2] if a.type.ndim == 2 else (zero, *out.strides)
        steps = *(zero, *a.strides)[-2:], *(*b.strides, zero)[:2], *out_steps
        bits = a.data.cast(INT) | b.data.cast(INT)
        for step in (*a.strides, *b.strides):
            bits |= step
        is_aligned = (bits & word_types(item)[0].size - 1).equals(0)
        with m.when(is_aligned):
            data = a.data, b.data, out.data
            loop.call(m, data, (one, rows, inner, columns), (zero, zero, zero, *steps))
            m.spend((rows * columns).at_most(2**30) * inner.at_most(2**30))
        return is_aligned

    return request.operation(BOOL, expand, effect=in_bulk([0, 1], [2]))
