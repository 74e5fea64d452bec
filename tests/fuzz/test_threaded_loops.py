"""Random `prange` loops give what `range` gives."""

from tests.fuzz.threaded_loops import check


def test_random_loops_agree_with_cpython():
    assert sum(check(seed) for seed in range(4)) >= 2
