import pytest

from tests.typeinfer.library.plain.support import NUMBERS, arrays, check


@pytest.mark.parametrize("text", ["np.dot(a, b)", "a.dot(b)"])
def test_products_of_vectors(text):
    check(text, arrays(NUMBERS, shape=[3]), arrays("ld"))


def test_in_native_code():
    check("np.dot(a, b)", arrays(layouts=["C"]), arrays(layouts=["spaced"]), backend="llvm")
