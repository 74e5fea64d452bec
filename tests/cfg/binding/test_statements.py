"""`match`, `nonlocal`, `*args`, `partial` and returned closures, held to CPython."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import hooplc
from tests.support import WAYS, assert_same_as_cpython


class Point(NamedTuple):
    x: int
    y: int


def classify(value):
    match value:
        case None:
            return -1
        case 0 | 1:
            return 0
        case int(n) if n > 9:
            return n // 2
        case float():
            return 7
        case Point(0, y=y):
            return y
        case (a, _, b):
            return a * b
        case (first, *rest):
            return first + len(rest)
        case {"key": found}:
            return found
        case "text":
            return 8
        case _:
            return 9


def test_match():
    values = [None, 1, 12, 5, 2.5, Point(0, 4), Point(1, 4), (2, 0, 3), [2, 0, 3], [5], [], "text"]
    compiled = hooplc.jit(classify, backend="interpreter")
    for value in [*values, {"key": 3}]:
        assert compiled(value) == classify(value)
    assert_same_as_cpython(classify, (12,), (Point(0, 4),), ([5, 6],))


def test_a_tuple_is_matched_when_compiling():
    def swap(pair):
        match pair:
            case (a, b):
                return b, a
        return None

    assert str(hooplc.jit(swap).compile_for((1, 2.0)).result_type) == "tuple[float, int]"


def count_paths(n, calls):
    best = 0.0

    def walk(depth):
        nonlocal calls, best
        calls += 1
        best = max(best, depth / 2)

        def note():
            nonlocal calls
            calls += 100

        if depth < n:
            walk(depth + 1)
            walk(depth + 1)
        else:
            note()

    before = calls + (walk(0) is None) + calls
    return before, calls, best, sum(calls + i for i in range(2))


def read_too_soon(is_set):
    def assign():
        nonlocal x
        x = 1

    if is_set:
        assign()
    y = x  # noqa: F821
    x = 2
    return x + y


def test_nonlocal():
    assert_same_as_cpython(count_paths, (3, 0), (0, 5))
    assert_same_as_cpython(read_too_soon, (True,), (False,))


def counter(step):
    total = 0

    def advance(times=1):
        nonlocal total
        total += step * times
        return total

    return advance


def ticker(total):
    def tick():
        nonlocal total
        total += 1
        return total

    return tick


def counts_twice(step):
    one, other = counter(step), counter(1)
    return one(), other(), one(2)


@pytest.mark.parametrize("way", WAYS)
def test_a_returned_closure_keeps_its_state(way):
    advance = hooplc.jit(counter, **WAYS[way])(3)
    assert (advance(), advance(times=2)) == (3, 9)
    tick = hooplc.jit(ticker, **WAYS[way])(3)
    assert (tick(), tick()) == (4, 5)
    assert hooplc.jit(counts_twice, **WAYS[way])(3) == counts_twice(3)


def weighted(first, *rest, scale=2):
    total = first
    for each in rest:
        total += each
    return total * scale, rest


def passes_on(*values):
    def count(*items, extra=1):
        return len(items) + extra

    head, *tail = values
    return weighted(*values), weighted(head, scale=3), count(*values), count(extra=4), tail


def test_variable_arguments():
    assert_same_as_cpython(passes_on, (1,), (1, 2, 3))
    compiled = hooplc.jit(weighted)
    assert compiled(1, 2, scale=5) == (15, (2,))
    assert compiled(1, 2) == (6, (2,))


def line(slope, offset, x, power=1):
    return slope * x**power + offset


def partials(slope, a):
    f, g = partial(line, slope, 1.0, power=2), partial(lambda x, y: x * y + slope, 3)
    return f(a).sum(), f(2.0, power=1), g(y=2), partial(f, 3.0)(), partial(math.hypot, 3)(4)


def test_partial():
    assert_same_as_cpython(partials, (0.5, np.arange(3.0)))
    made = hooplc.jit(lambda slope: partial(line, slope, x=2))(3)
    assert (made.func, made.args, made.keywords) == (line, (3,), {"x": 2})


def halves(n):
    while n:
        yield n
        n //= 2


def uses_generators(n):
    def scaled():
        yield from (n * each for each in halves(n))

    total, items = 0, halves(n)
    first = next(items, -1)
    for each in items:
        total += each
    return first, total, list(scaled()), sum(halves(n))


def test_generators():
    assert_same_as_cpython(uses_generators, (0,), (9,))


def test_a_generator_reads_its_variables_when_it_runs():
    def stale(n):
        def later():
            yield n

        items = later()
        n += 1
        return next(items)

    assert_same_as_cpython(stale, (1,))
