import math
import random
import sys

import numpy as np
import pytest

from tests.support import assert_same_as_cpython
from tests.typeinfer.library.python.edges import FLOATS, INTS, assert_agrees_on

OF_ONE = """acos acosh asin asinh atan atanh cbrt ceil cos cosh degrees erf erfc exp exp2 expm1 fabs
    floor frexp gamma isfinite isinf isnan lgamma log log10 log1p log2 modf radians sin sinh sqrt
    tan tanh trunc ulp"""
OF_TWO = "atan2 copysign fmod hypot isclose log nextafter pow remainder"
ELSEWHERE = "comb dist factorial fma fsum gcd isqrt lcm ldexp perm prod sumprod"
if sys.version_info >= (3, 15):
    OF_ONE += " isnormal issubnormal signbit"
    OF_TWO += " fmax fmin"


def test_no_function_is_left_out():
    functions = {name for name, value in vars(math).items() if callable(value) and name[0] != "_"}
    assert functions <= set(f"{OF_ONE} {OF_TWO} {ELSEWHERE}".split())


@pytest.mark.parametrize("name", OF_ONE.split())
def test_of_one_float(name):
    assert_agrees_on(f"math.{name}(a)", FLOATS)


@pytest.mark.parametrize("name", OF_TWO.split())
def test_of_two_floats(name):
    assert_agrees_on(f"math.{name}(a, b)", FLOATS, FLOATS)


@pytest.mark.parametrize("name", ["floor", "trunc", "sqrt", "log"])
def test_of_other_numbers(name):
    assert_agrees_on(f"math.{name}(a)", [*INTS, np.int64(2**53 + 1), np.float32(2.5)])


def test_ldexp():
    assert_agrees_on("math.ldexp(a, b)", FLOATS, INTS)


def test_tolerances():
    assert_agrees_on(
        "math.isclose(a, 1, abs_tol=b, rel_tol=c)", FLOATS, [0.0, 0.6, -1.0], [0.0, 0.4]
    )


def test_counting():
    assert_agrees_on("math.comb(a, b), math.perm(a, b)", [-1, 0, 5, 70], [0, 2, 35])
    assert_agrees_on("math.factorial(a)", [-1, 0, 20, 21])


@pytest.mark.parametrize(
    "text", ["math.hypot(a, b)", "math.hypot(a, b, c)", "math.dist((a, b), (c, 1))"]
)
def test_lengths_have_cpythons_bits(text):
    source = random.Random(0)

    def number():
        return source.choice(
            [source.random(), float(source.randrange(2**28))]
        ) * 2 ** source.randrange(3)

    assert_agrees_on(text, cases=[(number(), number(), number()) for _ in range(4000)])


def test_an_exact_sum_sees_the_array_as_it_is_then():
    text = "before = math.fsum(a); a[0] += 1; after = math.fsum(a); a[0] -= 1; before, after"
    assert_agrees_on(text, [np.array([0.5, 1e100, -1e100])])


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_largest_float_is_not_infinite(kind):
    largest = np.finfo(kind).max
    edges = np.array([largest, -largest, np.inf, -np.inf, np.nan], kind)
    assert_same_as_cpython(lambda x: (np.isinf(x), math.isinf(x)), *zip(edges))
