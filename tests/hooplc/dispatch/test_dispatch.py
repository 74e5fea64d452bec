"""Each call reaches its own specialisation, among however many."""

import enum
import sys
from collections import namedtuple

import numpy as np
import pytest

import hooplc
from lower.selecting import selector

Colour = enum.Enum("Colour", "RED GREEN")
Point = namedtuple("Point", "x y")


def distinct_values():
    """No two have one type. Each call makes new objects where the type allows."""
    matrix = np.ones((4, 4))
    read_only = np.broadcast_to(np.ones(3), (3,))
    return [
        *(1000 + len(matrix), float(len(matrix)), True, None, 1j, np.float32(1), np.int8(1)),
        *("".join(["mo", "de"]), "other", Colour.RED, Colour.GREEN, abs, len, int, np.sin),
        *((), (1, 2), (1, 2.0), ((1,), 2), (1, "a"), (1, "b"), Point(1, 2), range(len(matrix))),
        *(matrix, matrix.T, matrix[::2, ::2], np.ones(3), read_only, np.ones(3, ">f8")),
        *(np.ones(3, np.int64), np.array(1.0), np.dtype("f4"), np.dtype("f8")),
    ]


def test_the_hash_tells_types_apart_and_nothing_else():
    first, second = distinct_values(), distinct_values()
    hashes = [selector().hash_of((value,)) for value in first]
    assert hashes == [selector().hash_of((value,)) for value in second]
    assert len(set(hashes)) == len(hashes)


def test_hashing_a_huge_nest_of_tuples_stops():
    deep = wide = ()
    for _ in range(5_000):
        deep, wide = (deep,), (wide,) * 50
    assert selector().hash_of((deep,)) != selector().hash_of((wide,))


def tagged(value, number=1):
    return value, number


@pytest.mark.parametrize(
    "call", [lambda f, v: f(v, 1), lambda f, v: f(v), lambda f, v: f(number=1, value=v)]
)
def test_many_specialisations_are_found_without_python(call):
    compiled, entered = hooplc.jit(tagged), []
    values = distinct_values()[::3]
    compiled.compile_for(np.uint8)
    for value in [*values, np.uint8(1)] * 2:
        assert repr(call(compiled, value)) == repr((value, 1))
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        for value in [*values, np.uint8(1)]:
            call(compiled, value)
    finally:
        sys.setprofile(None)
    assert set(entered) <= {"<lambda>", "forward"}
    assert len(compiled._compilations) == len(values) + 1
    assert len(compiled._hashed) >= 2 * len(values)
