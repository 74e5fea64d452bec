"""What each ufunc does to one item of each operand, once they have its loop's types."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from typeinfer.machine import Machine, Word
from typeinfer.operations.python import floats, integers
from typeinfer.operations.python.comparisons import RELATIONS, compare
from typeinfer.types import INT

Kernel = Callable[..., Any]


def _divmod(m: Machine, a: Word, b: Word) -> tuple[Word, Word]:
    by_zero = b.equals(0)
    if a.type.kind == "f":
        quotient, remainder = floats.floor_divmod(a, b)
        return by_zero.select(a / b, quotient), remainder
    quotient, remainder = integers.floor_divmod(m, a, by_zero.select(1, b))
    return by_zero.select(0, quotient), remainder


def _power(m: Machine, base: Word, exponent: Word) -> Any:
    if base.type.kind == "f":
        return floats.c_power(m, base, exponent)
    if base.type.kind == "i":
        m.fail_if(exponent < 0, ValueError, "Integers to negative integer powers are not allowed.")
    return integers.power_by_squaring(m, base, exponent, operator.mul)


def _shift_left(m: Machine, a: Word, count: Word) -> Word:
    return (count.unsigned() < a.type.bits).select(a << count, 0)


def _shift_right(m: Machine, a: Word, count: Word) -> Word:
    shifted_out = a >> a.type.bits - 1 if a.type.kind == "i" else 0
    return (count.unsigned() < a.type.bits).select(a >> count, shifted_out)


def _comparison(function: Any) -> Kernel:
    def kernel(m: Machine, a: Word, b: Word) -> Word:
        if a.type.kind == "b":
            a, b = (word.cast(INT) for word in (a, b))
        return compare(m, RELATIONS[function], a, b)

    return kernel


COMPARISONS = {
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
}

KERNELS: dict[Any, Kernel] = {
    np.add: lambda m, a, b: a | b if a.type.kind == "b" else a + b,
    np.subtract: lambda m, a, b: a - b,
    np.multiply: lambda m, a, b: a & b if a.type.kind == "b" else a * b,
    np.true_divide: lambda m, a, b: a / b,
    np.floor_divide: lambda m, a, b: _divmod(m, a, b)[0],
    np.remainder: lambda m, a, b: _divmod(m, a, b)[1],
    np.divmod: _divmod,
    np.power: _power,
    np.left_shift: _shift_left,
    np.right_shift: _shift_right,
    np.bitwise_and: lambda m, a, b: a & b,
    np.bitwise_or: lambda m, a, b: a | b,
    np.bitwise_xor: lambda m, a, b: a ^ b,
    np.invert: lambda m, a: ~a,
    np.negative: lambda m, a: -a,
    np.positive: lambda m, a: a,
    np.absolute: lambda m, a: abs(a),
    **{ufunc: _comparison(function) for ufunc, function in COMPARISONS.items()},
}
