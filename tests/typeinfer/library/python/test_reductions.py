import math

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.python.edges import FLOATS, assert_agrees_on
from tests.typeinfer.snippets import assert_agrees, one_liner, refusal

VECTORS = [
    np.array([0.0, -0.0, np.nan, 0.1, 0.2, 0.3]),
    np.array([np.nan, 1.0]),
    np.array([200, 100, 0], np.uint8)[::-1],
    np.array([True, True]),
    np.zeros(2, bool),
]


def test_the_first_of_equals_wins_and_so_does_a_nan_before_the_rest():
    assert_agrees_on("min(a, b), max(a, b), max((a, b, 1.0))", FLOATS, FLOATS)
    assert_agrees_on("max(a, b)", [(1, 2.0), (2, 0.0)], [(1, 3.0)])


def test_of_arrays():
    assert_agrees_on(
        "min(a), max(a), any(a), all(a), sum(a), sum(a, start=1), math.prod(a)", VECTORS
    )


@pytest.mark.parametrize("text", ["min(a)", "any(a), all(a), sum(a, 0.5)", "max(())"])
def test_of_nothing(text):
    assert_agrees_on(text, [np.zeros(0)])


@pytest.mark.parametrize(
    "text",
    [
        "sum((a, b, c, -b))",
        "sum((a, b, 1, c, np.float32(1), -b), 2)",
        "sum(x for x in (a, b, c, -b))",
        "sum((x for x in (a, b, c)), -b)",
    ],
)
def test_floats_are_summed_as_this_version_of_python_sums_them(text):
    assert_agrees_on(text, [0.1, 1.0, -0.0, math.inf], [0.2, 1e100, 1.7e308], [0.3, 1.7e308])


@pytest.mark.parametrize(
    "text",
    [
        "sum((a, b, c, -b)), sum((b.real, 1, -b.real, 0.1, a, 1, c.real, np.float64(0.1), -b))",
        "sum((b, a, np.complex64(1), -b)), sum((a, b, c, -b), True)",
        "sum(z for z in (a, b, c, -b)), sum(z for z in (a, a)), math.prod(z for z in (a, c))",
        "sum((x for x in (b.real, c.real, -b.real)), a), sum(np.array([b.real, 1, -b.real]), a)",
    ],
)
def test_so_are_complex_numbers_and_ints_among_floats(text):
    firsts = [0.1 + 1j, complex(1, -0.0), complex(math.inf, 1)]
    assert_agrees_on(text, firsts, [0.2 + 0.7j, 1e100 - 1e100j], [0.3 + 0.1j])


def test_of_mixed_tuples():
    text = "sum((a, b)), math.prod((a, b)), any((a, b)), all((a, b))"
    assert_agrees_on(text, [0, 2**63 - 1], [True, 0.5])


def test_a_generators_sum_has_the_type_of_its_items_if_it_has_any():
    function = one_liner("sum(x * k for x in a)", "ak")
    assert_agrees(
        function, (np.ones(3, np.float32), 0.1), (np.full(2, 200, np.uint8), 1), ((1, 2), 1j)
    )
    assert repr(hooplc.jit(function)(np.zeros(0), 1)) == "0"


def test_an_int_and_a_float_need_promotion():
    function = one_liner("max(a, 0)", "a")
    first, *_, last = refusal(function, 1.5).splitlines()
    assert first == "error: max() mixes float and int"
    assert last == "help: write `0.0`, or pass promote=True"
    assert repr(hooplc.jit(function, promote=True)(-1.5)) == "0.0"
