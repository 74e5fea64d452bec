import numpy as np
import pytest

from tests.typeinfer.library.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on

NUMPYS = [np.float32(2.5), np.uint64(2**63), np.int8(-3)]


@pytest.mark.parametrize("text", ["int(a)", "float(a), bool(a), not a", "round(a)", "round(a, 1)"])
def test_conversions(text):
    assert_agrees_on(text, BOOLS + INTS + FLOATS + NUMPYS)


def test_constants_and_containers():
    assert_agrees_on("int(), float(), bool(a), not a", [(), (0,), None, "", "text"])


def test_parts_of_real_numbers():
    assert_agrees_on("a.real, a.imag, a.conjugate()", BOOLS + INTS + FLOATS)


def test_bits():
    assert_agrees_on("a.bit_length(), a.bit_count()", BOOLS + INTS)


def test_floats_as_integers():
    assert_agrees_on("a.is_integer()", FLOATS)
    assert_agrees_on("a.as_integer_ratio()", FLOATS)
