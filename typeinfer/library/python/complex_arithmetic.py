"""The four operations on Python's complex numbers, as the running CPython does them.

From 3.14 a real operand stays real, and infinities that came out as NaN are recovered, both as
in Annex G of the C standard. Whether a product is rounded before it is added depends on the C
compiler that built CPython or NumPy. Each of these is found by trying.
"""

import math
import operator
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, NamedTuple, TypeAlias

from typeinfer.ir import opcodes as op
from typeinfer.library.python.arithmetic import expands
from typeinfer.machine import Machine, Record, Word
from typeinfer.machine.checks import ZERO_DIVISION
from typeinfer.types import COMPLEX, Type

Operand: TypeAlias = Record | Word
"""A word is a real number. There are none unless `intrinsics.KEEPS_REAL_OPERANDS`."""

_RECOVERS_INFINITIES = math.isinf((complex(math.inf, math.inf) * 1j).real)


class Contraction(NamedTuple):
    """Which products are fused with a sum: 1 for the first, -1 for the second, 0 for neither."""

    real: int
    imaginary: int
    quotient: int


@cache
def contraction(kind: Type) -> Contraction:
    """That of a complex type's own operators. Each trial gives what rounding `x * x` loses."""
    number: Any = kind.python_class  # type: ignore[attr-defined]
    x = 1 + 2.0 ** (-27 if kind.fields[0].bits == 64 else -13)  # type: ignore[attr-defined]
    residues = (
        (number(complex(x, x)) * number(complex(x, x))).real,
        (number(complex(x, x)) * number(complex(-x, x))).imag,
        (number(complex(1 - 2 * x, 2 * x)) / number(complex(1, x / 2))).real,
    )
    return Contraction(*(int(each > 0) - int(each < 0) for each in residues))


def plain_product(left: Record, right: Record) -> Record:
    """The schoolbook product of two complex numbers of any one type."""
    (a, b), (c, d), fused = left.fields, right.fields, contraction(left.type)
    real = _sum_of_products(fused.real, a, c, -b, d) if fused.real else a * c - b * d
    return Record(left.type, (real, _sum_of_products(fused.imaginary, a, d, b, c)))


def _sum_of_products(fused: int, a: Word, b: Word, c: Word, d: Word) -> Word:
    if not fused:
        return a * b + c * d
    return a.intrinsic("fma", b, c * d) if fused > 0 else c.intrinsic("fma", d, a * b)


def multiply_add(kind: Type, a: Word, b: Word, c: Word) -> Word:
    """`a * b + c`, rounded as in a quotient of this complex type."""
    return a.intrinsic("fma", b, c) if contraction(kind).quotient else a * b + c


def of_parts(real: Word, imaginary: Word) -> Record:
    """A Python complex."""
    return Record(COMPLEX, (real, imaginary))


@expands(op.ADD, "cf", "fc", "cc")
def add(m: Machine, left: Operand, right: Operand) -> Record:
    """`left + right`"""
    if isinstance(left, Word):
        return add(m, right, left)
    a, b = left.fields
    if isinstance(right, Word):
        return of_parts(a + right, b)
    return of_parts(a + right.fields[0], b + right.fields[1])


expands(op.POS, "c")(lambda m, z: z)


@expands(op.NEG, "c")
def negate(m: Machine, z: Operand) -> Operand:
    """`-z`"""
    return -z if isinstance(z, Word) else of_parts(*map(operator.neg, z.fields))


@expands(op.SUB, "cf", "fc", "cc")
def subtract(m: Machine, left: Operand, right: Operand) -> Record:
    """`left - right`"""
    return add(m, left, negate(m, right))


@expands(op.MUL, "cf", "fc", "cc")
def multiply(m: Machine, left: Operand, right: Operand) -> Record:
    """`left * right`"""
    if isinstance(left, Word):
        return multiply(m, right, left)
    if isinstance(right, Word):
        return of_parts(*(part * right for part in left.fields))
    product = plain_product(left, right)
    if not _RECOVERS_INFINITIES:
        return product

    def recovered() -> Record:
        terms = [x * y for x in left.fields for y in right.fields]
        direction = plain_product(*(of_parts(*_direction(z.fields)) for z in (left, right)))
        is_infinite = _any_infinite([*left.fields, *right.fields, *terms])
        return _scaled_if(is_infinite, math.inf, direction, product)

    return m.choose(_is_lost(product), recovered, lambda: product, rarely=True)


@expands(op.TRUEDIV, "cf", "fc", "cc")
def divide(m: Machine, left: Operand, right: Operand) -> Record:
    """Smith's method, which scales by the larger part of the divisor."""
    is_zero = reduce(operator.and_, (part.equals(0) for part in _parts(right)))
    m.check(ZERO_DIVISION, lambda: is_zero, "complex division by zero")
    if isinstance(right, Word):
        return of_parts(*(part / right for part in _parts(left)))
    c, d = right.fields

    def over(major: Word, minor: Word, is_real_major: bool) -> Record:
        ratio = minor / major
        if isinstance(left, Word):
            parts = (left, -left * ratio) if is_real_major else (left * ratio, -left)
        else:
            a, b = left.fields
            terms = [(b, a), (-a, b)] if is_real_major else [(a, b), (b, -a)]
            parts = tuple(multiply_add(COMPLEX, x, ratio, y) for x, y in terms)  # type: ignore[assignment]
        scale = multiply_add(COMPLEX, minor, ratio, major)
        return of_parts(*(part / scale for part in parts))

    quotient = m.choose(abs(c) >= abs(d), lambda: over(c, d, True), lambda: over(d, c, False))
    if not _RECOVERS_INFINITIES:
        return quotient

    def recovered() -> Record:
        dividend, (x, y) = _parts(left), _direction(right.fields)
        vanishes = _any_infinite(right.fields) & _all_finite(dividend)
        if isinstance(left, Word):
            return _scaled_if(vanishes, 0.0, of_parts(left * x, -left * y), quotient)
        direction = plain_product(of_parts(*_direction(dividend)), of_parts(x, -y))
        is_infinite = _any_infinite(dividend) & _all_finite(right.fields)
        return _scaled_if(
            vanishes | is_infinite, vanishes.select(0.0, math.inf), direction, quotient
        )

    return m.choose(_is_lost(quotient), recovered, lambda: quotient, rarely=True)


def _parts(z: Operand) -> Sequence[Word]:
    return [z] if isinstance(z, Word) else z.fields


def _is_lost(z: Record) -> Word:
    real, imaginary = z.fields
    is_lost: Word = real.is_nan() & imaginary.is_nan()
    return is_lost


def _any_infinite(parts: Sequence[Word]) -> Word:
    return reduce(operator.or_, map(Word.is_infinite, parts))


def _all_finite(parts: Sequence[Word]) -> Word:
    return reduce(operator.and_, map(Word.is_finite, parts))


def _direction(parts: Sequence[Word]) -> list[Word]:
    """A finite number that points the same way. A NaN counts as zero."""
    is_infinite = _any_infinite(parts)
    sizes = (x.is_infinite().select(1, (is_infinite | x.is_nan()).select(0, x)) for x in parts)
    return [size.intrinsic("copysign", x) for size, x in zip(sizes, parts, strict=True)]


def _scaled_if(condition: Word, factor: Word | float, z: Record, otherwise: Record) -> Record:
    pairs = zip(z.fields, otherwise.fields, strict=True)
    return of_parts(*(condition.select(part * factor, other) for part, other in pairs))
