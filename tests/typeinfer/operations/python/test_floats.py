import pytest

from tests.typeinfer.operations.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on


@pytest.mark.parametrize(
    "text", ["a + b, a - b, a * b", "a / b", "a // b", "a % b", "divmod(a, b)"]
)
def test_arithmetic(text):
    assert_agrees_on(text, FLOATS, FLOATS + INTS)
    assert_agrees_on(text, INTS + BOOLS, FLOATS)


def test_signs():
    assert_agrees_on("-a, +a, abs(a)", FLOATS)
