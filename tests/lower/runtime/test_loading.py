from tests.support import assert_same_as_cpython


def strided_sum(start):
    total, i = start, start
    while i <= start + 20:
        total -= i
        i += 7
    return total


def test_code_that_needs_128_bit_division_links():
    assert_same_as_cpython(strided_sum, (0,), (-5,), (2**40,))
