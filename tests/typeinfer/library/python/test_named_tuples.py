from collections import namedtuple

import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import assert_agrees, one_liner, refusal

Point = namedtuple("Point", "x y", defaults=[0.5])


class Scaled(Point):
    __slots__ = ()

    def __getitem__(self, position):
        return 2 * tuple.__getitem__(self, position)


@pytest.mark.parametrize(
    "text",
    [
        "p.x, p[1], p[:1], p + (1,), p == (p.x, 2.0), isinstance(p, Point)",
        "repr((Point(p.y), Point(y=p.x, x=1), Point(*p), p._replace(y=None)))",
        "Point(abs, lambda v: v * 2).y(Point(abs).x(-p.y))",
        "x, y = p if p.x else Point(7, 1.0); x + y",
    ],
)
def test_operations(text):
    assert_agrees(one_liner(text, "p", Point=Point), (Point(1, 2.0),), (Point(0, 3.0),))


def test_one_comes_back_as_its_own_class_and_is_not_confused_with_a_tuple():
    compiled, array = hooplc.jit(one_liner("p", "p")), np.ones(2)
    assert [type(compiled(p)) for p in ((1, 2), Point(1, 2), (1, 2))] == [tuple, Point, tuple]
    assert compiled(Point(array, 1)).x is array


def test_a_class_that_changes_what_a_tuple_does_is_left_to_the_interpreter():
    text = "p[0], P[1], P.x, Scaled(3, 4)[0]"
    assert_agrees(one_liner(text, "p", P=Scaled(5, 6), Scaled=Scaled), (Scaled(1, 2),))


def test_a_wrong_call_is_refused():
    assert "unexpected keyword argument 'z'" in refusal(one_liner("Point(1, z=2)", "", Point=Point))
