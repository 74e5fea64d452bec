"""Python's float, to the bit."""

import operator

from typeinfer.ir.table import Table
from typeinfer.library.python.declaring import declarer, spelled
from typeinfer.machine import Machine, NativeFunction, Record, Word
from typeinfer.machine.checks import ZERO_DIVISION
from typeinfer.types import FLOAT, Tuple

table = Table()
declare = declarer(table, "bif", FLOAT)

declare(spelled("+"))(lambda m, a, b: a + b)
declare(spelled("-"))(lambda m, a, b: a - b)
declare(spelled("*"))(lambda m, a, b: a * b)
declare((operator.neg,), arity=1)(lambda m, a: -a)
declare((operator.pos,), arity=1)(lambda m, a: a)
declare((abs,), arity=1)(lambda m, a: abs(a))


def libm(name: str, *operands: Word) -> Word:
    """The C library's function, which is the one that CPython calls."""
    kind = operands[0].type
    symbol = f"{name}f" if kind.bits == 32 else name
    function = NativeFunction(symbol, (kind,) * len(operands), kind, pure=True)
    result: Word = operands[0].machine.call(function, *operands)
    return result


@declare(spelled("/"), ZERO_DIVISION)
def divide(m: Machine, a: Word, b: Word) -> Word:
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float division by zero")
    return a / b


def c_remainder(a: Word, b: Word) -> Word:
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
    return a.machine.choose(~is_usual, lambda: libm("fmod", a, b), by_subtraction, rarely=True)


def floor_divmod(a: Word, b: Word) -> tuple[Word, Word]:
    """Floor division and modulo by anything but zero. The remainder takes the divisor's sign."""
    truncated = c_remainder(a, b)
    wrong_side = truncated.differs(0) & ((b < 0) ^ (truncated < 0))
    remainder = wrong_side.select(truncated + b, truncated)
    remainder = truncated.differs(0).select(remainder, a.like(0).intrinsic("copysign", b))

    # This is a whole number but for rounding, so take the nearest one.
    ratio = (a - truncated) / b
    ratio = wrong_side.select(ratio - 1, ratio)
    floor = ratio.intrinsic("floor")
    quotient = (ratio - floor > 0.5).select(floor + 1, floor)
    return ratio.differs(0).select(quotient, a.like(0).intrinsic("copysign", a / b)), remainder


@declare(spelled("//"), ZERO_DIVISION)
def floor_divide(m: Machine, a: Word, b: Word) -> Word:
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float floor division by zero")
    return floor_divmod(a, b)[0]


@declare(spelled("%"), ZERO_DIVISION)
def modulo(m: Machine, a: Word, b: Word) -> Word:
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float modulo by zero")
    return floor_divmod(a, b)[1]


@declare((divmod,), ZERO_DIVISION, result=Tuple((FLOAT, FLOAT)))
def quotient_and_remainder(m: Machine, a: Word, b: Word) -> Record:
    m.check(ZERO_DIVISION, lambda: b.equals(0), "float divmod()")
    return Record(Tuple((FLOAT, FLOAT)), floor_divmod(a, b))
