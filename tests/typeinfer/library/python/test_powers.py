import random
from decimal import Decimal

import numpy as np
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


@pytest.mark.parametrize("exponent", [0.5, 2, 3, 5.0, 12, -1, -6, 1.5, -0.5, -2.5])
def test_a_constant_power_has_the_bits_of_the_c_librarys_pow(exponent):
    source = random.Random(0)
    bases = FLOATS + [source.uniform(-9, 9) for _ in range(5000)]
    bases += [source.random() * 2.0 ** source.randint(-1070, 1020) for _ in range(2000)]
    assert_agrees_on(f"math.pow(a, {exponent})", bases)
    assert_agrees_on(f"a ** {exponent}", [a for a in bases if not turns_complex(a, exponent)])


@pytest.mark.parametrize("exponent", [2, 3, -2, 3.5, 8.5, -4.5])
def test_a_power_that_only_just_overflows_raises(exponent):
    edge = np.float64(2 ** (1024 / Decimal(exponent)))
    bases = (edge.view(np.int64) + np.arange(-3, 4)).view(float).tolist()
    assert_agrees_on(f"math.pow(a, {exponent})", bases)
    assert_agrees_on(f"a ** {exponent}", bases)


def test_a_constant_power_of_a_float32_has_the_bits_of_powf():
    def powers_of(x):
        return x**2, x**3, x**-2, abs(x) ** 0.5

    compiled = hooplc.jit(powers_of)
    drawn = np.random.default_rng(0).integers(2**32, size=4000, dtype=np.uint32).view(np.float32)
    with np.errstate(all="ignore"):
        for x in (*drawn, *map(np.float32, FLOATS)):
            assert repr(compiled(x)) == repr(powers_of(x))


@pytest.mark.parametrize("digits", [0, 2, 22])
def test_rounding_to_digits(digits):
    source = random.Random(0)
    numbers = FLOATS + [(source.randint(-999, 999) + 0.5) / 10**digits for _ in range(300)]
    numbers += [source.uniform(-2, 2) * 2.0 ** source.randint(50, 54) / 10**digits for _ in numbers]
    assert_agrees_on(f"round(a, {digits})", numbers)
    assert_agrees_on(f"round(a, {digits})", [*map(np.float64, numbers)])
