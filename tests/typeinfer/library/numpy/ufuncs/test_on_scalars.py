"""Scalars agree with NumPy to the bit."""

import math

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.numpy.samples import DTYPES, agrees, awkward
from tests.typeinfer.snippets import one_liner
from typeinfer.library.numpy.ufuncs.promotion import UFUNCS


def pairs(one, other, count=150):
    return list(zip(awkward(one, count, 1), awkward(other, count, 2), strict=True))


def defined(texts, arguments):
    """Those of the expressions that NumPy accepts for these types."""

    def is_defined(text):
        try:
            with np.errstate(all="ignore"):
                one_liner(text, "ab")(*arguments)
        except TypeError:
            return False
        return True

    return ", ".join(filter(is_defined, texts))


@pytest.mark.parametrize("dtype", ["i4", "u8", "f2", "f4", "f8", "c16"])
def test_every_ufunc(dtype):
    names = sorted(f.__name__ for f in UFUNCS - {np.isnat, np.power, np.square})
    texts = [f"np.{name}({', '.join('ab'[: getattr(np, name).nin])})" for name in names]
    one = np.dtype(dtype).type(1)
    agrees(defined(texts, (one, one)), *pairs(dtype, dtype))


OPERATORS = [
    f"a {op} b" for op in ["+", "-", "*", "/", "//", "%", "<<", ">>", "^", "<", ">=", "=="]
]


@pytest.mark.parametrize("position", range(len(DTYPES)))
def test_operators_on_like_and_unlike_dtypes(position):
    one = DTYPES[position]
    for other in (one, DTYPES[(position + 5) % len(DTYPES)]):
        texts = [*OPERATORS, "-a", "abs(a)", "~a"]
        agrees(defined(texts, (one.type(1), other.type(1))), *pairs(one, other))


@pytest.mark.parametrize("dtypes", ["i1 i1", "f4 f4", "f8 f8", "f4 i8", "c16 c16"])
def test_powers(dtypes):
    agrees("a**2, np.square(a.real), a**b, np.power(a, b)", *pairs(*dtypes.split()))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_extremes_of_zeros_are_this_processors(kind):
    zeros = kind(0.0), kind(-0.0)
    agrees("np.maximum(a, b), np.minimum(a, b), np.fmax(a, b), np.fmin(a, b)", zeros, zeros[::-1])


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_so_are_casts_of_floats_that_do_not_fit(kind):
    values = [
        np.nan,
        np.inf,
        -np.inf,
        -0.5,
        -1.5,
        300,
        7e4,
        2**31,
        -3e9,
        2**32,
        2**63,
        2**64,
        -1e19,
    ]
    casts = (f"np.{sign}int{bits}(a)" for sign in ("", "u") for bits in (8, 16, 32, 64))
    agrees(", ".join(casts), *((kind(value),) for value in values))


def test_python_numbers_are_weak():
    agrees("a + b, a < b", (np.uint8(200), 100), (np.uint8(1), 300), (np.float32(0.1), 0.1))
    agrees("a < b, a == 2**70, a * 1j", (np.uint8(1), -1))
    agrees("np.add(a, b), np.sqrt(a), np.less(a, b), np.exp(b)", (2, 3), (2, 0.5))


def test_what_numpy_rejects_raises():
    agrees("a - a", (np.True_,))
    agrees("a << 1", (np.float64(1),))


def test_arrays_with_no_axes_give_scalars():
    agrees(
        "a + b, np.exp(a), a**0.5, -a", (np.array(2.0, "f4"), 1), (np.array(-np.inf), np.array(1))
    )


def test_small_integers_give_half_precision():
    agrees("np.sqrt(a), np.exp(a), np.arctan2(a, b)", (np.uint8(5), np.int8(-3)))


def test_fastmath_takes_the_c_librarys_functions():
    compiled = hooplc.jit(one_liner("np.exp(a), np.arctan2(a, 2)", "a"), fastmath=True)
    for x in np.linspace(-3, 3, 200):
        assert compiled(x) == (math.exp(x), math.atan2(x, 2))


def test_the_c_library_stands_in_only_for_loops_with_its_bits():
    def three(x):
        return np.exp(x), np.tanh(x), np.power(x, 2)

    compiled = hooplc.jit(three)
    assert all(compiled(x) == three(x) for x in np.random.default_rng(1).uniform(0, 5, 3000))
