"""Python's int, in 64 bits: the same answer, or `OverflowError`."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.arithmetic import expands
from typeinfer.machine import Machine, Record, Word, routine
from typeinfer.machine.checks import (
    ANY_ERROR,
    FAR_OPERAND,
    INEXACT_OPERAND,
    NEGATIVE_OPERAND,
    NEGATIVE_SHIFT,
    OVERFLOW,
    ZERO_DIVISION,
)
from typeinfer.machine.meanings import wrap
from typeinfer.machine.primitives import Primitive
from typeinfer.types import BOOL, FLOAT, INT, UINT64, Tuple
from typeinfer.types.model import INT_OVERFLOW, NEGATIVE_POWER

table = Table()


_WITH_ANY_CONSTANT = (
    op.ADD, op.SUB, op.MUL, op.TRUEDIV, op.FLOORDIV, op.MOD, op.DIVMOD,
    op.AND, op.OR, op.XOR, op.RSHIFT,
)  # fmt: skip


@table.resolves(*(function for opcode in _WITH_ANY_CONSTANT for function in opcode.functions))
def resolve_with_large_constant(request: Request) -> Operation | None:
    """An operator with a constant beyond 64 bits, as in `x & 0xFFFFFFFFFFFFFFFF`."""
    if not request.are_scalars("bi", 2, numpy=False):
        return None
    constants = [request.constant(position) for position in range(2)]
    side = int(constants[0] is None)
    large, function = constants[side], request.function
    if constants.count(None) != 1 or INT.min <= large <= INT.max:
        return None
    is_modulus = function in op.MOD.functions and side == 1 and large > 0
    if is_modulus or function in op.AND.functions:
        native = partial(_modulo_large if is_modulus else _and_large, large)
        return request.operation(
            INT, lambda m, *pair: native(m, pair[1 - side]), OVERFLOW, operands=(INT, INT)
        )
    result = (
        FLOAT
        if function in op.TRUEDIV.functions
        else Tuple((INT, INT))
        if function is divmod
        else INT
    )

    bound = partial(_with_right if side else operator.call, function, large)

    def expand(m: Machine, *pair: Word) -> Any:
        return m.call_python(bound, [pair[1 - side]], result)

    return request.operation(result, expand, ANY_ERROR, operands=(INT, INT))


def _with_right(function: Callable[[int, int], Any], right: int, left: int) -> Any:
    return function(left, right)


def _and_large(mask: int, m: Machine, a: Word) -> Word:
    """A negative operand lets all of the mask's high bits through."""
    m.check(OVERFLOW, lambda: a < 0, INT_OVERFLOW)
    return a & (mask & INT.max)


def _modulo_large(modulus: int, m: Machine, a: Word) -> Word:
    least_too_large = max(INT.max - modulus + 1, INT.min)
    m.check(OVERFLOW, lambda: (a < 0) & (a >= least_too_large), INT_OVERFLOW)
    return (a < 0).select(a + wrap(INT, modulus), a)


def _checked(m: Machine, primitive: Primitive, a: Word, b: Word) -> Word:
    result, overflowed = m.overflowing(primitive, a, b)
    m.fail_if(overflowed, OverflowError, INT_OVERFLOW)
    return result


@expands(op.ADD, "ii")
def add(m: Machine, a: Word, b: Word) -> Word:
    """`a + b`."""
    return _checked(m, Primitive.ADD_OVERFLOWS, a, b) if m.needs(OVERFLOW) else a.plus(b)


@expands(op.SUB, "ii")
def subtract(m: Machine, a: Word, b: Word) -> Word:
    """`a - b`."""
    return _checked(m, Primitive.SUBTRACT_OVERFLOWS, a, b) if m.needs(OVERFLOW) else a.minus(b)


@expands(op.MUL, "ii")
def multiply(m: Machine, a: Word, b: Word) -> Word:
    """`a * b`."""
    return _checked(m, Primitive.MULTIPLY_OVERFLOWS, a, b) if m.needs(OVERFLOW) else a.times(b)


@expands(op.NEG, "i")
def negate(m: Machine, a: Word) -> Word:
    """`-a`."""
    m.check(OVERFLOW, lambda: a.equals(INT.min), INT_OVERFLOW)
    return -a


@expands(op.ABS, "i")
def absolute(m: Machine, a: Word) -> Word:
    """`abs(a)`."""
    m.check(OVERFLOW, lambda: a.equals(INT.min), INT_OVERFLOW)
    return abs(a)


expands(op.POS, "i")(lambda m, a: a)
expands(op.INVERT, "i")(lambda m, a: ~a)


def floor_divmod(m: Machine, a: Word, b: Word) -> tuple[Word, Word]:
    """Floor division and modulo by anything but zero. The least integer over -1 wraps."""
    is_power = (
        b.constant is not None and 0 < b.constant <= b.type.max and b.constant.bit_count() == 1
    )
    if is_power and m._draw("divide_by_shifting", f"{b.constant} is a power of two"):
        return a >> (b.constant.bit_length() - 1), a & (b.constant - 1)
    pair = Tuple((a.type, a.type))

    def of_naturals() -> Record:
        x, y = a.unsigned(), b.unsigned()
        return Record(pair, ((x / y).cast(a.type), x.remainder(y).cast(a.type)))

    def of_any_signs() -> Record:
        by_minus_one = b.equals(-1)  # the one division that can trap
        divisor = by_minus_one.select(1, b)
        quotient, remainder = by_minus_one.select(-a, a / divisor), a.remainder(divisor)
        rounded_up = remainder.differs(0) & ((remainder ^ b) < 0)
        floored = quotient - rounded_up.cast(a.type)
        return Record(pair, (floored, rounded_up.select(remainder + b, remainder)))

    if a.type.kind == "u" or not m.needs(NEGATIVE_OPERAND):
        result = of_naturals()
    elif b.constant is not None:
        result = of_any_signs()
    else:
        result = m.choose((a | b) < 0, of_any_signs, of_naturals)
    return result.fields[0], result.fields[1]


@expands(op.DIVMOD, "ii")
def quotient_and_remainder(m: Machine, a: Word, b: Word) -> Record:
    """`divmod(a, b)`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "integer division or modulo by zero")
    m.check(OVERFLOW, lambda: b.equals(-1) & a.equals(INT.min), INT_OVERFLOW)
    return Record(Tuple((INT, INT)), floor_divmod(m, a, b))


@expands(op.FLOORDIV, "ii")
def floor_divide(m: Machine, a: Word, b: Word) -> Word:
    """`a // b`."""
    quotient: Word = quotient_and_remainder(m, a, b).fields[0]
    return quotient


def near_remainder(m: Machine, a: Word, b: Word) -> Word:
    """`a % b`, if `-b <= a < 2 * b`."""
    lowered = (a >= b).select(a - b, a)
    return (a < 0).select(a + b, lowered) if m.needs(NEGATIVE_OPERAND) else lowered


@expands(op.MOD, "ii")
def modulo(m: Machine, a: Word, b: Word) -> Word:
    """`a % b`."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "integer modulo by zero")
    return floor_divmod(m, a, b)[1] if m.needs(FAR_OPERAND) else near_remainder(m, a, b)


@expands(op.TRUEDIV, "ii")
def true_divide(m: Machine, a: Word, b: Word) -> Word:
    """`a / b`, rounded once."""
    m.check(ZERO_DIVISION, lambda: b.equals(0), "division by zero")

    def as_floats() -> Word:
        return a.cast(FLOAT) / b.cast(FLOAT)

    if not m.needs(INEXACT_OPERAND):
        return as_floats()
    inexact = ((a + 2**53) | (b + 2**53)).unsigned() >= 2**54
    return m.choose(inexact, lambda: m.call(_divide_exactly, a, b), as_floats, rarely=True)


@routine(INT, INT, result=FLOAT, pure=True)
def _divide_exactly(m: Machine, a: Word, b: Word) -> Word:
    """Long division to 56 bits and a sticky one, so that the quotient is rounded only once."""
    dividend, divisor = abs(a).unsigned(), abs(b).unsigned()
    quotient, remainder = m.cell(dividend / divisor), m.cell(dividend.remainder(divisor))
    scale = m.cell(((a ^ b) < 0).select(m.constant(FLOAT, -1), 1))
    with m.while_(lambda: (quotient.get() < 2**55) & remainder.get().differs(0), small=True):
        doubled = remainder.get() << 1
        bit = doubled >= divisor
        quotient.set(quotient.get() << 1 | bit.cast(UINT64))
        remainder.set(bit.select(doubled - divisor, doubled))
        scale.set(scale.get() * 0.5)
    return (quotient.get() | remainder.get().differs(0).cast(UINT64)).cast(FLOAT) * scale.get()


@expands(op.LSHIFT, "ii")
def shift_left(m: Machine, a: Word, count: Word) -> Word:
    """`a << count`."""
    m.check(NEGATIVE_SHIFT, lambda: count < 0, "negative shift count")
    limited = count.at_most(63)
    shifted = a << limited

    def lost_bits() -> Word:
        return (shifted >> limited).differs(a) | ((count > 63) & a.differs(0))

    m.check(OVERFLOW, lost_bits, INT_OVERFLOW)
    return shifted


@expands(op.RSHIFT, "ii")
def shift_right(m: Machine, a: Word, count: Word) -> Word:
    """`a >> count`."""
    m.check(NEGATIVE_SHIFT, lambda: count < 0, "negative shift count")
    return a >> count.at_most(63)


expands(op.AND, "bb", "ii")(lambda m, a, b: a & b)
expands(op.OR, "bb", "ii")(lambda m, a, b: a | b)
expands(op.XOR, "bb", "ii")(lambda m, a, b: a ^ b)


def power_by_squaring(
    m: Machine, base: Word, exponent: Word, times: Callable[[Word, Word], Word]
) -> Word:
    """A power with a natural exponent. No product is larger than the result, as one may raise."""
    is_small = exponent.constant is not None and 0 < exponent.constant <= 64
    if is_small and m._draw("expand_power", f"the exponent is {exponent.constant}"):
        power = base
        for bit in f"{exponent.constant:b}"[1:]:
            power = times(power, power)
            power = times(power, base) if bit == "1" else power
        return power
    result, square, left = m.cell(base.like(1)), m.cell(base), m.cell(exponent)
    with m.while_(lambda: left.get() > 0, small=True):
        with m.when((left.get() & 1).differs(0)):
            result.set(times(result.get(), square.get()))
        left.set(left.get() >> 1)
        with m.when(left.get() > 0):
            square.set(times(square.get(), square.get()))
    return result.get()


@expands(op.POW, "ii")
def power(m: Machine, base: Word, exponent: Word) -> Word:
    """`base ** exponent`. A negative exponent raises, since the result would be a float."""
    with m.when(exponent < 0, rarely=True):
        m.fail_if(base.equals(0), ZeroDivisionError, "0.0 cannot be raised to a negative power")
        m.fail_if(m.constant(BOOL, True), ValueError, NEGATIVE_POWER)
    if base.constant == -1:
        return 1 - ((exponent & 1) << 1)
    if base.constant == 2:
        m.check(OVERFLOW, lambda: exponent > 62, INT_OVERFLOW)
        return 1 << exponent.at_most(62)
    return power_by_squaring(m, base, exponent, lambda a, b: multiply(m, a, b))


@table.resolves(*op.POW.functions)
def resolve_negative_power(request: Request) -> Operation | None:
    """An int to a power that is known to be negative is a float."""
    if request.are_scalars("bi", 2, numpy=False) and (request.constant(1) or 0) < 0:
        return request.part(request.function, FLOAT, FLOAT)
    return None
