import pickle
from collections import namedtuple

import numpy as np
import pytest

from typeinfer.types import FLOAT64, Array, UnsupportedValue, argument_type, has_type, type_of

Point = namedtuple("Point", "x y")


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (True, "bool"),
        (np.True_, "bool_"),
        (np.longlong(1), "int64"),
        ((1, (2.0, None)), "tuple[int, tuple[float, None]]"),
        (Point(1j, "a"), "Point[complex, 'a']"),
        (np.ones((2, 3)), "float64[:, ::1]"),
        (np.ones((2, 3)).T, "float64[::1, :]"),
        (np.ones(4, np.dtype("i2").newbyteorder())[::2], "byte-swapped int16[:]"),
        (np.array(1.0), "float64[()]"),
        (abs, "function abs"),
    ],
)
def test_the_type_of_an_argument(value, name):
    kind = argument_type(value)
    assert str(kind) == name
    assert has_type(value, kind)
    assert pickle.loads(pickle.dumps(kind)) == kind


@pytest.mark.parametrize(
    ("value", "description"),
    [
        ((1, slice(1)), "a slice"),
        (np.ones(1, np.longdouble), "an array of dtype float128"),
        (np.ma.ones(1), "a MaskedArray"),
        (type("Metres", (float,), {})(1), "a Metres"),
    ],
)
def test_what_cannot_be_an_argument_is_named(value, description):
    with pytest.raises(UnsupportedValue, match=f"^{description}$"):
        argument_type(value)


def test_having_a_type_is_exact_but_for_layout():
    assert has_type(np.ones(4)[::2], Array(FLOAT64, 1, "C"))
    assert not has_type(np.ones((1, 1)), Array(FLOAT64, 1))
    assert not has_type((1, 2), type_of(Point(1, 2)))
    assert not has_type("a", type_of("b"))
    assert not has_type(1.0, FLOAT64)
    assert has_type(1.0, FLOAT64, or_twin=True)
