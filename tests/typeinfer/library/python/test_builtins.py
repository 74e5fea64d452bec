import numpy as np
import pytest

from tests.typeinfer.library.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on

NUMPYS = [np.float32(2.5), np.uint64(2**63), np.int8(-3)]


@pytest.mark.parametrize("text", ["int(a)", "float(a), bool(a), not a", "round(a)", "round(a, 1)"])
def test_conversions(text):
    assert_agrees_on(text, BOOLS + INTS + FLOATS + NUMPYS)


def test_constants_and_containers():
    assert_agrees_on("int(), float(), bool(a), not a", [(), (0,), None, "", "text"])
