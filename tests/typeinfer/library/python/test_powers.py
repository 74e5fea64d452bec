import random

import pytest

import hooplc
from tests.typeinfer.library.python.edges import FLOATS, INTS, assert_agrees_on
from tests.typeinfer.snippets import one_liner


def turns_complex(a, b):
    return -float("inf") < a < 0 and b - b == 0 and b != int(b)


def test_powers():
    assert_agrees_on("a ** b", FLOATS, FLOATS + INTS, unless=turns_complex)
    assert_agrees_on("pow(a, b)", INTS, FLOATS, unless=turns_complex)


def test_a_power_that_would_turn_complex_raises():
    with pytest.raises(ValueError, match="complex"):
        hooplc.jit(one_liner("a ** b", "ab"))(-8.0, 0.5)


@pytest.mark.parametrize("exponent", [0.5, 2, 3, 4, 5.0, 6])
def test_a_constant_power_has_the_bits_of_the_c_librarys_pow(exponent):
    source = random.Random(0)
    bases = FLOATS + [source.uniform(-9, 9) for _ in range(5000)]
    bases += [source.random() * 2.0 ** source.randint(-200, 200) for _ in range(2000)]
    assert_agrees_on(f"math.pow(a, {exponent})", bases)
    assert_agrees_on(f"a ** {exponent}", [a for a in bases if not turns_complex(a, exponent)])
