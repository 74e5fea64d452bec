import pytest

from tests.typeinfer.library.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on

RELATIONS = "a < {0}, a <= {0}, a == {0}, a != {0}, a > {0}, a >= {0}"


def test_numbers_compare_exactly_whatever_their_types():
    assert_agrees_on(RELATIONS.format("b"), BOOLS + INTS + FLOATS, BOOLS + INTS + FLOATS)


@pytest.mark.parametrize("constant", ["2**53 + 1", "2**63", "-(2**70)", "2.0**63", "0.5"])
def test_against_a_constant(constant):
    assert_agrees_on(RELATIONS.format(constant), INTS + FLOATS)


def test_identity():
    assert_agrees_on("a is None, a is not None, a is True, a == None", [None, True, False, 1, 0.0])
    assert_agrees_on("a is abs, a == abs, a != math.sin", [abs, len])
