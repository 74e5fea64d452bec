"""Python's float, to the bit."""

import math
from collections.abc import Callable

from typeinfer.ir import opcodes as op
from typeinfer.library.python.arithmetic import expands, libm
from typeinfer.machine import Machine, Record, Word
from typeinfer.machine.checks import ZERO_DIVISION
from typeinfer.types import FLOAT, Tuple, numpy_scalar

expands(op.ADD, "ff")(lambda m, a, b: a + b)
expands(op.SUB, "ff")(lambda m, a, b: a - b)
expands(op.MUL, "ff")(lambda m, a, b: a * b)
expands(op.NEG, "f")(lambda m, a: -a)
expands(op.POS, "f")(lambda m, a: a)
expands(op.ABS, "f")(lambda m, a: abs(a))


def is_negative(x: Word) -> Word:
    """The sign bit, which a zero and a NaN have too."""
    return x.reinterpret(numpy_scalar("i", x.type.bits)) < 0


def or_wins_tie(beats: Word, extreme: Callable[[float, float], float], a: Word, b: Word) -> Word:
    """Whether `a` beats `b`, or they are zeros of which `extreme` gives the first.

    C leaves that open. On x86-64 it is never the first, and on aarch64 it goes by the sign.
    """
    for zero in (0.0, -0.0):
        if (sign := math.copysign(1, zero)) == math.copysign(1, extreme(zero, -zero)):
            beats |= a.equals(b) & is_negative(a).equals(sign < 0)
    return beats


@expands(op.TRUEDIV, "ff")
def divide(m: Machine, a: Word, b: Word) -> Word:
    """`a / b`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float division by zero")
    return a / b


def c_remainder(m: Machine, a: Word, b: Word) -> Word:
    """C's `fmod`, which takes a step for each bit of the quotient.

    A quotient below `2 ** 52` is exact or one too large, and `fma` then subtracts without loss.
    """
    if a.type.bits != 64:
        return libm("fmod", a, b)
    x, y = abs(a), abs(b)
    quotient = (x / y).intrinsic("trunc")

    def by_subtraction() -> Word:
        rest = (-quotient).intrinsic("fma", y, x)
        return (rest < 0).select(rest + y, rest).intrinsic("copysign", a)

    is_usual = (quotient < 2.0**52) & y.is_finite()
    return m.choose(~is_usual, lambda: libm("fmod", a, b), by_subtraction, rarely=True)


def floor_divmod(m: Machine, a: Word, b: Word) -> tuple[Word, Word]:
    """Floor division and modulo by anything but zero. The remainder takes the divisor's sign."""
    truncated = c_remainder(m, a, b)
    wrong_side = truncated.differs(0) & ((b < 0) ^ (truncated < 0))
    remainder = wrong_side.select(truncated + b, truncated)
    remainder = truncated.differs(0).select(remainder, a.like(0).intrinsic("copysign", b))

    # This is a whole number but for rounding, so take the nearest one.
    ratio = (a - truncated) / b
    ratio = wrong_side.select(ratio - 1, ratio)
    floor = ratio.intrinsic("floor")
    quotient = (ratio - floor > 0.5).select(floor + 1, floor)
    return ratio.differs(0).select(quotient, a.like(0).intrinsic("copysign", a / b)), remainder


@expands(op.FLOORDIV, "ff")
def floor_divide(m: Machine, a: Word, b: Word) -> Word:
    """`a // b`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float floor division by zero")
    return floor_divmod(m, a, b)[0]


@expands(op.MOD, "ff")
def modulo(m: Machine, a: Word, b: Word) -> Word:
    """`a % b`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float modulo by zero")
    return floor_divmod(m, a, b)[1]


@expands(op.DIVMOD, "ff")
def quotient_and_remainder(m: Machine, a: Word, b: Word) -> Record:
    """`divmod(a, b)`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float divmod()")
    return Record(Tuple((FLOAT, FLOAT)), floor_divmod(m, a, b))


def round_scaled(scale: float, x: Word) -> Word:
    """NumPy's `round` to a multiple of `1 / scale`, which takes the rounded product as it is."""
    return (x * scale).intrinsic("roundeven") / scale


def round_exactly(scale: float, x: Word) -> Word:
    """Python's, in which what the product lost breaks a tie. A large float is round already."""
    scaled = x * scale
    lost, nearest = x.intrinsic("fma", scale, -scaled), scaled.intrinsic("roundeven")
    is_false_tie = abs(scaled - nearest).equals(0.5) & lost.differs(0)
    whole = is_false_tie.select(scaled + x.like(0.5).intrinsic("copysign", lost), nearest)
    return (abs(scaled) > 2.0**53).select(x, (whole / scale).intrinsic("copysign", x))
