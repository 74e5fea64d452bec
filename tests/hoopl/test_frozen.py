import pickle

import attrs
import pytest

from hoopl._frozen import evolve, field, frozen
from hoopl.reflection import compared_fields


@frozen(cache_hash=True)
class Point:
    x: int
    note: str = field(default="", kw_only=True, eq=False, repr=False)
    y: int = 0


@attrs.frozen
class Labelled(Point):
    label: str = "origin"


def test_only_the_compared_fields_decide_equality():
    assert Point(1, 2, note="a") == Point(1, y=2) != Point(1, 3)
    assert hash(Point(1, 2, note="a")) == hash(Point(1, 2))
    assert Point(1) != Labelled(1)
    assert compared_fields(Point) == ("x", "y")


def test_an_instance_cannot_change():
    point = Point(1)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        point.x = 2
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        del point.x
    assert (evolve(point, y=5), repr(point)) == (Point(1, 5), "Point(x=1, y=0)")


def test_attrs_takes_the_class_for_its_own():
    assert attrs.evolve(Point(1, note="a"), y=2).note == "a"
    assert [each.name for each in attrs.fields(Labelled)] == ["x", "note", "y", "label"]
    assert evolve(Labelled(1, 2, "here"), x=3) == Labelled(3, 2, "here")


def test_a_cached_hash_is_not_pickled():
    point = Point(1)
    hash(point)
    copy = pickle.loads(pickle.dumps(point))
    assert copy == point
    assert not hasattr(copy, "_hash")


def test_a_subclass_may_be_the_first_to_need_the_initialiser():
    @frozen
    class Base:
        x: int

    class Doubled(Base):
        def __init__(self, x):
            super().__init__(2 * x)

    assert (Doubled(2).x, Base(2).x, Doubled(3).x) == (4, 2, 6)


def test_showing_or_evolving_an_instance_does_not_load_attrs(folder):
    shown = folder.output_of("""
        import sys
        from cfg import Var
        from hoopl._frozen import evolve
        class Marked(Var): pass
        print(repr(Var("x")), repr(evolve(Marked("x"), name="y")), "attrs" in sys.modules)
    """)
    assert shown.strip() == "Var(name='x') Marked(name='y') False"
