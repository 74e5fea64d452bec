import cmath
import random

import numpy as np
import pytest

from tests.typeinfer.library.python.edges import COMPLEXES, FLOATS, assert_agrees_on

_source = random.Random(0)
ORDINARY = [complex(_source.gauss(0, 3), _source.gauss(0, 3)) for _ in range(12)]


@pytest.mark.parametrize("text", ["a + b, a - b, a * b, a == b, a != b", "a / b"])
def test_arithmetic_to_the_bit(text):
    assert_agrees_on(text, COMPLEXES + ORDINARY, [*COMPLEXES, *ORDINARY, 0.0, -2.5, 3])
    assert_agrees_on(text, FLOATS, COMPLEXES)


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
