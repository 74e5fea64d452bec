import cmath
import random
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.python.edges import COMPLEXES, FLOATS, assert_agrees_on
from typeinfer.library.python import complex_arithmetic
from typeinfer.types import COMPLEX

_source = random.Random(0)
ORDINARY = [complex(_source.gauss(0, 3), _source.gauss(0, 3)) for _ in range(12)]


@pytest.mark.parametrize("text", ["a + b, a - b, a * b, a == b, a != b", "a / b"])
def test_arithmetic_to_the_bit(text):
    assert_agrees_on(text, COMPLEXES + ORDINARY, [*COMPLEXES, *ORDINARY, 0.0, -2.5, 3])
    assert_agrees_on(text, [*FLOATS, 0, True], COMPLEXES + ORDINARY)
    assert_agrees_on(text, COMPLEXES, FLOATS)


def fma(a, b, c):
    return float(Fraction(a) * Fraction(b) + Fraction(c))


class Contracted(complex):
    """The arithmetic of a CPython whose C compiler fused products with sums."""

    def __mul__(self, other):
        a, b, c, d = self.real, self.imag, other.real, other.imag
        return complex(fma(a, c, -b * d), fma(b, c, a * d))

    def __truediv__(self, other):
        a, b, c, d = self.real, self.imag, other.real, other.imag
        if abs(c) < abs(d):
            a, b, c, d = b, -a, d, -c
        scale = fma(d, d / c, c)
        return complex(fma(b, d / c, a) / scale, fma(-a, d / c, b) / scale)


def test_products_are_fused_where_cpythons_are(monkeypatch):
    kind = SimpleNamespace(python_class=Contracted, fields=COMPLEX.fields)
    found = complex_arithmetic.contraction.__wrapped__(kind)
    monkeypatch.setattr(complex_arithmetic, "contraction", lambda kind: found)
    compiled = hooplc.jit(lambda a, b: (a * b, a / b))
    for a in ORDINARY:
        for b in ORDINARY:
            assert compiled(a, b) == (Contracted(a) * b, Contracted(a) / b)


@pytest.mark.parametrize("exponent", ["0", "2", "5.0", "100", "101", "-2", "0.5", "1j"])
def test_powers(exponent):
    assert_agrees_on(f"a ** {exponent}", COMPLEXES + ORDINARY)


def test_size_and_parts():
    # After an overflow CPython leaves `errno` set, and then blames it on the next NaN.
    assert_agrees_on("abs(a)", sorted(COMPLEXES + ORDINARY, key=cmath.isfinite))
    assert_agrees_on("-a, +a, a.real, a.imag, a.conjugate(), bool(a)", COMPLEXES)


def test_equality_with_an_int_is_exact():
    assert_agrees_on("a == b, b != a", [complex(2**53), 1j], [2**53, 2**53 + 1])


@pytest.mark.parametrize("other", [np.float64(0), np.float32(2), np.int8(2), np.complex64(1j)])
def test_a_mix_with_numpy_gives_what_the_left_operand_decides(other):
    assert_agrees_on("a * b, b * a, a == b, type(a + b), type(b + a)", [1.5 - 2j], [other])
    assert_agrees_on("a / b", [1.5 - 2j], [other])


def test_constructor():
    assert_agrees_on(
        "complex(a), complex(a, b), complex(imag=b)", [-0.0, 2, 1j, np.float32(1)], [-0.0]
    )


def test_exponential():
    assert_agrees_on("cmath.exp(a)", [*COMPLEXES, *ORDINARY, 709.5 + 1j, 699 + 0j, -800 + 1j])


@pytest.mark.parametrize("name", ["sqrt", "log", "atanh", "phase", "polar", "isnan"])
def test_cmath(name):
    assert_agrees_on(f"cmath.{name}(a)", COMPLEXES)
