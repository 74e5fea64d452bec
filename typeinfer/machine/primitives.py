"""Every primitive: all that a back end has to emit. None of them raises.

Integer primitives wrap, and read their operands as signed or not by their type.
"""

import operator
from collections.abc import Callable
from enum import Enum, auto
from typing import Any


class Primitive(Enum):
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    """These three take the detail `EXACT` where the integer result is known to fit."""
    DIVIDE = auto()
    REMAINDER = auto()
    """On integers these truncate, and the divisor must be safe. On floats there is no remainder."""
    NEGATE = auto()
    """Floats only."""
    AND = auto()
    OR = auto()
    XOR = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    """A count outside the width gives a word that may be discarded by `SELECT`, and no more."""
    EQUAL = auto()
    NOT_EQUAL = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    SELECT = auto()
    ADD_OVERFLOWS = auto()
    SUBTRACT_OVERFLOWS = auto()
    MULTIPLY_OVERFLOWS = auto()
    """These three give two words: the wrapped result, and whether it wrapped."""
    CAST = auto()
    """C's conversion. A float that the integer type cannot hold is as a bad shift count."""
    REINTERPRET = auto()
    """The same bits as another type of that width."""
    INTRINSIC = auto()
    """The detail is one of `INTRINSICS`. Operands and result have one type."""
    OFFSET = auto()
    LOAD = auto()
    STORE = auto()
    """The operands are an address, then pairs of an index and a stride in bytes. A store has
    the word to store before them. No alignment is assumed."""
    STACK = auto()
    """The address of `detail` bytes that last as long as the call."""
    STACK_POINTER = auto()
    OBJECT = auto()
    """The address of the detail: a Python object, or a `NativeFunction`."""
    CALL = auto()
    """The detail is a `NativeFunction`."""
    KEEP = auto()
    """Emits nothing: the operands are owners that must live until here."""


EXACT = "exact"
REASSOCIATE = "reassociate"
"""A detail of float arithmetic that lets the back end reorder it."""
INDEPENDENT = "independent"
"""A detail of the loads and stores of a loop in which no iteration touches what another stores."""

INTRINSICS = frozenset({
    "sqrt", "fabs", "floor", "ceil", "trunc", "roundeven", "copysign", "fma",
    "bswap", "ctpop", "ctlz", "cttz",
})  # fmt: skip

INTEGER_MEANINGS: dict[Primitive, Callable[[Any, Any], Any]] = {
    Primitive.ADD: operator.add,
    Primitive.SUBTRACT: operator.sub,
    Primitive.MULTIPLY: operator.mul,
    Primitive.AND: operator.and_,
    Primitive.OR: operator.or_,
    Primitive.XOR: operator.xor,
    Primitive.EQUAL: operator.eq,
    Primitive.NOT_EQUAL: operator.ne,
    Primitive.LESS: operator.lt,
    Primitive.LESS_EQUAL: operator.le,
}
"""Enough to settle, when compiling, the tests that an expansion makes on a constant operand."""
