import pytest

from tests.typeinfer.library.python.edges import INTS, assert_agrees_on


@pytest.mark.parametrize("constant", ["2**63", "(2**64 - 1)", "2**64", "(-2**63 - 1)"])
@pytest.mark.parametrize("text", ["a & {}", "{} & a", "a % {}", "a - {}", "{} // a", "a / {}"])
def test_only_a_result_that_does_not_fit_raises(text, constant):
    assert_agrees_on(text.format(constant), INTS)
