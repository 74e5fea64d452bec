from collections import deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace

import attrs
import numpy as np
import pytest

from hoopl.lattices import TOP, Flat, MapOf, same


@attrs.frozen
class Attrs:
    value: object
    line: object = attrs.field(default=0, eq=False)


@dataclass(frozen=True)
class Data:
    value: object
    line: object = field(default=0, compare=False)


class Handwritten:
    def __init__(self, value, line=0):
        self.value, self.line, self.owner = value, line, [self]

    def __eq__(self, other):
        return self.value == other.value


class Slotted(Handwritten):
    __slots__ = ("value",)


Named = namedtuple("Named", "value")
WRAPPERS = [
    *(Attrs, Data, Handwritten, Slotted, Named),
    lambda value: [value],
    lambda value: {value},
    lambda value: {value: "key"},
    lambda value: {"value": value},
    lambda value: deque([value]),
    lambda value: slice(value),
    lambda value: MappingProxyType({"x": value}),
    lambda value: {value: 0}.keys(),
    lambda value: {"x": [value]}.items(),
    lambda value: SimpleNamespace(value=value),
    lambda value: MapOf(Flat()).of({"x": value}),
    lambda value: Attrs((Data(frozenset({value})),)),
]
LOOKALIKES = [
    (1, True),
    (1, 1.0),
    (0.0, -0.0),
    (np.int32(1), np.int64(1)),
    (Decimal("1.0"), Decimal("1.00")),
    (range(0), range(1, 1)),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_constants_that_only_compare_equal_join_to_top(wrap):
    for one, other in LOOKALIKES:
        assert Flat().join(wrap(one), wrap(other)) is TOP
        assert Flat().join(wrap(one), wrap(one)) is not TOP


@pytest.mark.parametrize("kind", [Attrs, Data, Handwritten])
def test_what_equality_ignores_is_no_part_of_a_constant(kind):
    assert same(kind(1, line=3), kind(1, line=4))
    assert not same(kind(1), kind(2))


@pytest.mark.parametrize("kind", [Attrs, Data, Named])
def test_a_wrapped_nan_is_the_same_as_itself(kind):
    assert same(kind(float("nan")), kind(float("nan")))


def test_a_subclass_of_float_keeps_the_sign_of_zero():
    class Metres(float):
        pass

    assert same(Metres(0.0), Metres(0.0)) and not same(Metres(0.0), Metres(-0.0))
    assert same(Metres("nan"), Metres("nan"))


def test_a_handwritten_equality_may_know_more_than_the_fields():
    @dataclass
    class Tagged:
        value: object
        tag: str = field(compare=False)

        def __eq__(self, other):
            return (self.value, self.tag) == (other.value, other.tag)

    assert same(Tagged(1, "a"), Tagged(1, "a")) and not same(Tagged(1, "a"), Tagged(1, "b"))


@pytest.mark.parametrize("kind", [Attrs, Data, Named])
def test_a_wrapped_array_is_only_itself(kind):
    array = np.ones(2)
    assert same(kind(array), kind(array)) and not same(kind(array), kind(array.copy()))
