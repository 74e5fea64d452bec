import math
import random

import pytest

from tests.typeinfer.library.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on


@pytest.mark.parametrize(
    "text", ["a + b, a - b, a * b", "a / b", "a // b", "a % b", "divmod(a, b)"]
)
def test_arithmetic(text):
    assert_agrees_on(text, FLOATS, FLOATS + INTS)
    assert_agrees_on(text, INTS + BOOLS, FLOATS)


def test_signs():
    assert_agrees_on("-a, +a, abs(a)", FLOATS)


def test_remainders_of_near_multiples():
    source, cases = random.Random(0), []
    for _ in range(3000):
        divisor = source.uniform(-1, 1) * 2.0 ** source.choice([-1060, -30, 0, 0, 900])
        multiple = divisor * source.getrandbits(source.randint(1, 56))
        cases += [(a, divisor) for a in (multiple, -math.nextafter(multiple, 0)) if divisor]
    assert_agrees_on("divmod(a, b), math.fmod(a, b)", cases=cases)
