"""Settle primitives on constants while expanding, so that `x // 2` emits no test for zero."""

import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from typeinfer.machine.primitives import INTEGER_MEANINGS, Primitive
from typeinfer.machine.words import Word
from typeinfer.types import INT, Scalar

if TYPE_CHECKING:
    from typeinfer.machine.machine import Machine

_RIGHT_IDENTITY = {
    Primitive.ADD: 0,
    Primitive.SUBTRACT: 0,
    Primitive.MULTIPLY: 1,
    Primitive.DIVIDE: 1,
    Primitive.OR: 0,
}


def wrapped(kind: Scalar, value: Any) -> Any:
    """The value as a word of this type holds it."""
    if kind.kind == "b":
        return bool(value)
    if kind.kind != "f":
        return (int(value) - kind.min) % (1 << kind.bits) + kind.min
    try:
        return float(value) if kind.bits == 64 else struct.unpack("f", struct.pack("f", value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)


def is_too_large(word: Word) -> bool:
    """Whether this is a constant Python int that no register can hold."""
    return (
        word.type is INT and word.constant is not None and not INT.min <= word.constant <= INT.max
    )


def fold(
    machine: "Machine", primitive: Primitive, result: Scalar, operands: Sequence[Word]
) -> Word | None:
    known = [word for word in operands if word.constant is not None]
    if not known or any(map(is_too_large, known)):
        return None
    first, last = operands[0], operands[-1]
    if primitive is Primitive.SELECT:
        return None if first.constant is None else operands[1 if first.constant else 2]
    if first.type.kind not in "biu":
        return None
    if primitive is Primitive.CAST:
        # Rounding an int twice, first to Python's float, could give another float32.
        exact = result.kind != "f" or abs(first.constant) <= 2**53
        return machine.constant(result, wrapped(result, first.constant)) if exact else None
    if len(known) == 2 and (meaning := INTEGER_MEANINGS.get(primitive)):
        return machine.constant(result, wrapped(result, meaning(first.constant, last.constant)))
    if first.type.kind == "b" and primitive in (Primitive.AND, Primitive.OR):
        other = last if known[0] is first else first
        return other if known[0].constant == (primitive is Primitive.AND) else known[0]
    if primitive in _RIGHT_IDENTITY and last.constant == _RIGHT_IDENTITY[primitive]:
        return first
    if primitive in (Primitive.ADD, Primitive.MULTIPLY):
        return last if first.constant == _RIGHT_IDENTITY[primitive] else None
    return None
