"""Copying one vector over another of the same dtype.

NumPy copies the items one by one, in the direction that suits equal strides. Where the vectors
overlap with unequal ones, as in `a[::2] = a[:n]`, it reads items that it has already replaced.
This gives the same answer.
"""

from functools import cache

import numpy as np

from typeinfer.library.numpy.traversal import memory
from typeinfer.machine import ArrayValue, Machine, NativeFunction, Word
from typeinfer.machine.records import word_types
from typeinfer.types import ADDRESS, INT, Scalar

memmove = NativeFunction("memmove", (ADDRESS, ADDRESS, INT), ADDRESS)


def copy_vector(m: Machine, target: ArrayValue, source: ArrayValue) -> None:
    """Copy a vector over another that it fits."""
    [count], [step], item = target.shape, target.strides, target.type.item
    [source_step] = memory.stretched_strides(source, target.shape)

    def densely() -> Word:
        m.call(memmove, target.data, source.data, count.times(item.size))
        return count

    def by_items() -> Word:
        copy = _item_copier(item)
        is_opposed = ((step < 0) & (source_step > 0)) | ((step > 0) & (source_step < 0))
        is_unsafe = is_opposed if _numpy_reads_replaced_items() else step.differs(source_step)

        def through_a_spare() -> Word:
            spare = memory.new_array(m, memory.fresh_type(item, 1), target.shape)
            m.call(copy, spare.data, item.size, source.data, source_step, count)
            m.call(copy, target.data, step, spare.data, item.size, count)
            return count

        def directly() -> Word:
            m.call(copy, target.data, step, source.data, source_step, count)
            return count

        clashes = m.both(is_unsafe, lambda: memory.may_overlap(source, target))
        return m.choose(clashes, through_a_spare, directly)

    m.choose(step.equals(item.size) & source_step.equals(item.size), densely, by_items)
    m.spend(count)


@cache
def _numpy_reads_replaced_items() -> bool:
    probe = np.arange(6)
    probe[::2] = probe[:3]
    return bool(probe[4] != 2)


@cache
def _item_copier(item: Scalar) -> NativeFunction:
    def body(m: Machine, to: Word, step: Word, start: Word, start_step: Word, count: Word) -> None:
        def reversed_if(condition: Word, *ends: tuple[Word, Word]) -> list[tuple[Word, Word]]:
            return [
                (condition.select(m.offset(data, count - 1, by), data), condition.select(-by, by))
                for data, by in ends
            ]

        (to, step), (start, start_step) = reversed_if(step < 0, (to, step), (start, start_step))
        is_ahead = (start < to) & (to < m.offset(start, count, start_step))
        (to, step), (start, start_step) = reversed_if(is_ahead, (to, step), (start, start_step))
        with m.count(count, small=True) as i:
            parts = [(part, k * part.size) for k, part in enumerate(word_types(item))]
            words = [m.load(part, m.offset(start, at), [(i, start_step)]) for part, at in parts]
            for word, (_, at) in zip(words, parts, strict=True):
                m.store(word, m.offset(to, at), [(i, step)])

    parameters = ADDRESS, INT, ADDRESS, INT, INT
    return NativeFunction(f"{__name__}.copy.{item}", parameters, None, body=body, hot=True)
