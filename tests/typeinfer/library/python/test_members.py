from tests.typeinfer.library.python.edges import BOOLS, FLOATS, INTS, assert_agrees_on


def test_parts_of_real_numbers():
    assert_agrees_on("a.real, a.imag, a.conjugate()", BOOLS + INTS + FLOATS)


def test_bits():
    assert_agrees_on("a.bit_length(), a.bit_count()", BOOLS + INTS)


def test_floats_as_integers():
    assert_agrees_on("a.is_integer()", FLOATS)
    assert_agrees_on("a.as_integer_ratio()", FLOATS)
