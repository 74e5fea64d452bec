import numpy as np

from tests.support import assert_same_as_cpython


def flagged(n, unsigned):
    return n | int(unsigned != -1), n + int(unsigned < 0)


def test_a_comparison_that_the_types_settle_converts_to_an_int():
    assert_same_as_cpython(flagged, (4, np.uint16(3)))
