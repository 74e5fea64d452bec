"""Words that hold one number in each of several lanes, and what the primitives mean for them."""

from collections.abc import Callable
from functools import cache
from itertools import repeat

from typeinfer.machine.meanings import MEANINGS, Meaning, Typing, Value
from typeinfer.machine.primitives import Primitive
from typeinfer.types import Scalar


class Vector(Scalar):
    """The type of such a word. Its kind and bits are those of one lane."""

    __slots__ = ("item", "lanes")

    def __init__(self, item: Scalar, lanes: int) -> None:
        super().__init__(f"{item}x{lanes}", item.kind, item.bits)
        self.item, self.lanes = item, lanes


vector_of = cache(Vector)
"""The one instance for a type of item and a number of lanes."""


def lanewise(primitive: Primitive) -> Meaning:
    """What a primitive means for vectors, which are tuples. In memory, lanes are adjacent."""
    meaning = MEANINGS[primitive]
    if primitive in (Primitive.PACK, Primitive.LANE, Primitive.LANE_BITS, Primitive.LANE_UNION):
        return meaning

    def in_each(function: Callable[..., Value], t: Typing, *operands: Value) -> tuple[Value, ...]:
        operand, result = (getattr(kind, "item", kind) for kind in (t.operand, t.result))
        lanes = range(max(t.operand.lanes, t.result.lanes))
        columns = [each if type(each) is tuple else repeat(each) for each in operands]
        if primitive in (Primitive.LOAD, Primitive.STORE):
            columns += tuple(lanes), repeat((result if t.result.lanes > 1 else operand).size)
        typing = t._replace(operand=operand, result=result)
        return tuple(function(typing, *row) for row in zip(*columns, strict=False))

    return Meaning(
        lambda t, *operands: in_each(meaning.value, t, *operands),
        lambda t, *operands: all(in_each(meaning.defined, t, *operands)),
    )
