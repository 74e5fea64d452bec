import inspect
import pickle

import pytest

from hoopl._tuples import NamedTuple


class Point(NamedTuple):
    x: int
    y: int = 0

    @property
    def total(self):
        return self.x + self.y


class Size(NamedTuple):
    width: int
    height: int


def test_classes_of_one_length_keep_their_own_names_and_defaults():
    assert (Point(1), Point(y=2, x=1).total, Size(height=2, width=1).height) == ((1, 0), 3, 2)
    assert str(inspect.signature(Point)) == "(x, y=0)"
    with pytest.raises(TypeError, match=r"Size.* missing .* 'height'"):
        Size(1)


def test_it_has_the_members_of_a_named_tuple():
    point = Point._make([1, 2])
    assert repr(point._replace(y=5)) == "Point(x=1, y=5)"
    assert (point._asdict(), Point._field_defaults) == ({"x": 1, "y": 2}, {"y": 0})
    assert Point._fields == Point.__match_args__ == ("x", "y")
    assert repr(pickle.loads(pickle.dumps(point))) == "Point(x=1, y=2)"
    with pytest.raises(ValueError, match="no field 'z'"):
        point._replace(z=1)
    with pytest.raises(AttributeError):
        point.x = 2
