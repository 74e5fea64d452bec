import random

import pytest

import hooplc
from tests.typeinfer.operations.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on
from tests.typeinfer.snippets import one_liner


@pytest.mark.parametrize(
    "text", ["a + b, a - b, a * b", "a / b", "a // b", "a % b", "divmod(a, b)"]
)
def test_arithmetic(text):
    assert_agrees_on(text, FLOATS, FLOATS + INTS)
    assert_agrees_on(text, INTS + BOOLS, FLOATS)


def test_signs():
    assert_agrees_on("-a, +a, abs(a)", FLOATS)


def turns_complex(a, b):
    return -float("inf") < a < 0 and b - b == 0 and b != int(b)


def test_powers():
    assert_agrees_on("a ** b", FLOATS, FLOATS + INTS, unless=turns_complex)
    assert_agrees_on("pow(a, b)", INTS, FLOATS, unless=turns_complex)


def test_a_power_that_would_turn_complex_raises():
    with pytest.raises(ValueError, match="complex"):
        hooplc.jit(one_liner("a ** b", "ab"))(-8.0, 0.5)


def test_a_square_has_the_bits_of_the_c_librarys_pow():
    source = random.Random(0)
    assert_agrees_on("a ** 2", FLOATS + [source.uniform(-9, 9) for _ in range(5000)])
