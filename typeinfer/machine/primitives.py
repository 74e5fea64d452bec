"""Every primitive: all that a back end has to emit. None of them raises.

Integer primitives wrap, and read their operands as signed or not by their type. `meanings.py`
says exactly what each does.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from hoopl._tuples import NamedTuple
from typeinfer.types import Scalar


class Primitive(Enum):
    """An instruction on words. Some take a detail, which is known when compiling."""

    __hash__ = object.__hash__  # an enum's own is in Python, and many tables have these as keys

    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    """These three take the detail `EXACT` where the integer result is known to fit."""
    DIVIDE = auto()
    REMAINDER = auto()
    """On integers these truncate, and the divisor must be safe. A float's remainder is `fmod`."""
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
    """C's conversion, of no number to a bool. A float that does not fit is as a bad count."""
    REINTERPRET = auto()
    """The same bits as another type of that width."""
    INTRINSIC = auto()
    """The detail is one of `INTRINSICS`. Operands and result have one type."""
    PACK = auto()
    """A vector of the operands, or of the one operand in every lane. Arithmetic, comparisons,
    `SELECT`, `CAST`, `REINTERPRET`, `INTRINSIC`, `LOAD` and `STORE` take vectors too."""
    LANE = auto()
    """The lane of a vector that the second operand numbers."""
    LANE_BITS = auto()
    """A vector of bools as an unsigned integer with a bit for each, from the lowest."""
    LANE_UNION = auto()
    """The bits that are set in any lane of a vector of integers."""
    OPAQUE = auto()
    """A vector of numbers as it is. A back end should forget how it was made. With the detail
    `MASK` they stand for bools, and a processor that has registers for those may use them."""
    OFFSET = auto()
    LOAD = auto()
    STORE = auto()
    """The operands are an address, then pairs of an index and a stride in bytes. A store has
    the word to store before them. No alignment is assumed."""
    ATOMIC_LOAD = auto()
    COMPARE_EXCHANGE = auto()
    """These two act on an aligned int that threads share, in one order that all threads see. The
    second takes the address, the int expected and its replacement, and gives what it found."""
    PREFETCH = auto()
    """Has no effect, whatever the address: a load from it may come soon."""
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
MASK = "mask"
REASSOCIATE = "reassociate"
"""A detail of float arithmetic that lets the back end reorder it."""
INDEPENDENT = "independent"
"""A detail of the loads and stores of a loop in which no iteration touches what another stores."""


class Region(Enum):
    """A detail of a load or a store: it touches no memory that one of another region does."""

    HEADER = auto()
    OWNERS = auto()
    NUMBERS = auto()
    """The three parts of an unboxed container."""


INTRINSICS = frozenset({
    "sqrt", "fabs", "floor", "ceil", "trunc", "roundeven", "copysign", "fma",
    "bswap", "ctpop", "ctlz", "cttz",
})  # fmt: skip


class NativeFunction(NamedTuple):
    """A function with C's calling convention."""

    symbol: str
    """Empty for a call through a pointer, which is then the first parameter."""
    parameters: tuple[Scalar, ...]
    result: Scalar | None
    pure: bool = False
    """Whether it only computes its result, so that calls may be moved and merged."""
    variadic: bool = False
    body: Callable[..., Any] | None = None
    """For a routine, the expansion that defines it. It is compiled once in a process."""
    hot: bool = False
    """Whether the routine is worth the time that it takes to optimise."""
    library: str = ""
    """The extension module that exports it, if the process as a whole does not."""


def routine(
    *parameters: Scalar, result: Scalar | None = None, pure: bool = False, hot: bool = False
) -> Callable[[Callable[..., Any]], NativeFunction]:
    """Keep a long or rarely run expansion out of line. It must not make checks."""

    def define(body: Callable[..., Any]) -> NativeFunction:
        symbol = f"{body.__module__}.{body.__qualname__}"
        return NativeFunction(symbol, parameters, result, pure, body=body, hot=hot)

    return define
