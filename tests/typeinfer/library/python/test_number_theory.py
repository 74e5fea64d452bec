import random

import numpy as np
import pytest

from tests.typeinfer.library.python.edges import INTS, assert_agrees_on


@pytest.mark.parametrize("text", ["math.gcd(a, b)", "math.lcm(a, b)", "math.gcd(a, b, 6)"])
def test_divisors_and_multiples(text):
    assert_agrees_on(text, INTS, [*INTS, np.uint64(2**64 - 2)])


def test_divisors_of_numbers_with_common_factors():
    source = random.Random(0)
    factors = [source.getrandbits(source.randint(1, 20)) for _ in range(3000)]
    cases = [(a * c, -b * c) for a, b, c in zip(*[iter(factors)] * 3, strict=True)]
    assert_agrees_on("math.gcd(a, b)", cases=cases)


def test_square_roots_around_squares():
    roots = [1, 2, 94906265, 94906267, 2**31 - 1, 3037000499]
    assert_agrees_on("math.isqrt(a)", INTS + [n * n + d for n in roots for d in (-1, 0, 1)])
    assert_agrees_on("math.isqrt(a)", [np.uint64(2**64 - 1), np.uint64((2**32 - 1) ** 2 - 1)])


def test_modular_powers():
    source = random.Random(0)
    assert_agrees_on("pow(a, b, c)", INTS, INTS, INTS)
    moduli = [source.getrandbits(bits) for bits in (8, 32, 49, 50, 51) for _ in range(200)]
    cases = [(source.getrandbits(63) - 2**62, source.getrandbits(63), m) for m in moduli]
    assert_agrees_on("pow(a, b, c)", cases=cases)
