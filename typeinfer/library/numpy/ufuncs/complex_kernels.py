"""Kernels for complex items. Each is the formula that NumPy's scalars use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from typeinfer.library.python.arithmetic import libm
from typeinfer.library.python.complex_arithmetic import multiply_add, plain_product
from typeinfer.machine import Datum, Machine, Record, Word


def _partwise(function: Callable[..., Word]) -> Callable[..., Record]:
    return lambda m, *zs: Record(zs[0].type, list(map(function, *(z.fields for z in zs))))


def _divide(m: Machine, left: Record, right: Record) -> Record:
    """Smith's method, which scales by the larger part of the divisor."""
    (a, b), (c, d) = left.fields, right.fields
    is_wide, by_zero = abs(c) >= abs(d), c.equals(0) & d.equals(0)
    major, minor = is_wide.select(c, d), is_wide.select(d, c)
    ratio = minor / major

    def scaled(factor: Word, addend: Word) -> Word:
        return multiply_add(left.type, factor, ratio, addend)

    scale = 1 / scaled(minor, major)
    real = is_wide.select(scaled(b, a), scaled(a, b)) * scale
    imaginary = is_wide.select(scaled(-a, b), scaled(b, -a)) * scale
    parts = by_zero.select(a / abs(c), real), by_zero.select(b / abs(c), imaginary)
    return Record(left.type, parts)


def _equal(m: Machine, left: Record, right: Record) -> Any:
    return left.fields[0].equals(right.fields[0]) & left.fields[1].equals(right.fields[1])


def _ordering(relation: Callable[..., Word]) -> Callable[..., Word]:
    """By the real parts, and then by the imaginary ones."""

    def kernel(m: Machine, left: Record, right: Record) -> Word:
        (a, b), (c, d) = left.fields, right.fields
        tie: Word = a.equals(c)
        return tie.select(relation(b, d), relation(a, c))

    return kernel


EXACT: dict[np.ufunc, Callable[..., Datum]] = {
    np.add: _partwise(Word.__add__),
    np.subtract: _partwise(Word.__sub__),
    np.negative: _partwise(Word.__neg__),
    np.positive: lambda m, z: z,
    np.conjugate: lambda m, z: Record(z.type, (z.fields[0], -z.fields[1])),
    np.equal: _equal,
    np.not_equal: lambda m, a, b: ~_equal(m, a, b),
}

ROUNDED: dict[np.ufunc, Callable[..., Datum]] = {
    np.multiply: lambda m, a, b: plain_product(a, b),
    np.square: lambda m, z: plain_product(z, z),
    np.true_divide: _divide,
}
"""The ufunc's own loop may fuse a product with a sum, and so round otherwise."""

OF_SCALARS: dict[np.ufunc, Callable[..., Datum]] = {
    **ROUNDED,
    np.absolute: lambda m, z: libm("hypot", *z.fields),
    np.less: _ordering(Word.__lt__),
    np.less_equal: _ordering(Word.__le__),
    np.greater: _ordering(Word.__gt__),
    np.greater_equal: _ordering(Word.__ge__),
}
"""The ufuncs differ: to them, a NaN in an imaginary part makes two numbers unordered."""
