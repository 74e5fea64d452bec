import numpy as np

from tests.support import assert_same_as_cpython


def flagged(n, unsigned):
    return n | int(unsigned != -1), n + int(unsigned < 0)


def test_a_comparison_that_the_types_settle_converts_to_an_int():
    assert_same_as_cpython(flagged, (4, np.uint16(3)))


def unused_but_too_large(flag):
    _ = flag | 2**63
    return 1


def test_an_unused_operation_still_raises_for_a_constant_that_it_cannot_take():
    assert_same_as_cpython(unused_but_too_large, (np.True_,), (np.int64(1),), (np.uint64(1),))
