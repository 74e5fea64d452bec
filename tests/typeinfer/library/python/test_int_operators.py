import pytest

from tests.typeinfer.library.python.edges import BOOLS, INTS, assert_agrees_on


@pytest.mark.parametrize(
    "text", ["a + b", "a - b", "a * b", "a / b", "a // b", "a % b", "divmod(a, b)", "a >> b"]
)
def test_arithmetic(text):
    assert_agrees_on(text, INTS, INTS + BOOLS)


def test_bitwise_operators_keep_bools():
    assert_agrees_on("a & b, a | b, a ^ b", INTS + BOOLS, INTS + BOOLS)


@pytest.mark.parametrize("text", ["-a", "+a, ~a", "abs(a)", "a // 8, a % 8, a // -3, a % -3"])
def test_one_operand(text):
    assert_agrees_on(text, INTS)


def test_shifts_and_powers_overflow_exactly_when_they_must():
    counts = [0, 1, 2, 31, 39, 40, 62, 63, 64, 200]
    assert_agrees_on("a << b", INTS, [-1, *counts])
    assert_agrees_on("a ** b", INTS, counts)
    assert_agrees_on("a ** -2", INTS)
    assert_agrees_on("(-1) ** a", [n for n in INTS if n >= 0])
    assert_agrees_on("2 ** a", [0, 1, 62, 63, 64, 65, 1024])


@pytest.mark.parametrize("text", ["(2**64) ** a", "(1, 2**64)[a]", "max((1, 0), (a, 2**64))"])
def test_a_constant_beyond_64_bits_never_wraps(text):
    assert_agrees_on(text, [1])
