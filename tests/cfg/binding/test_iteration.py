import itertools

import numpy as np
import pytest

from tests.cfg.support import assert_same, define

BOUNDS = list(itertools.product([-4, 0, 1, 7], [-5, 0, 6], [-3, -1, 0, 1, 2]))


def collector(target, iterable, parameters):
    """The body assigns every parameter, which must not disturb the loop."""
    return define(f"""
        upto = range
        def f({parameters}):
            seen = ()
            for {target} in {iterable}:
                seen += (({target}),)
                {parameters.replace(",", " =")} = None
            return seen
    """)


@pytest.mark.parametrize("wrapper", ["{}", "reversed({})", "enumerate({}, b)"])
@pytest.mark.parametrize(
    "arguments",
    ["a", "a, b", "a, b, c", "a, b, -1", "a, b, 3", "a, b, -2", "1, b, 2", "0, 3, 0", "2, 9, c"],
)
def test_ranges(wrapper, arguments):
    function = collector("x", wrapper.format(f"upto({arguments})"), "a, b, c")
    assert_same(function, *BOUNDS, (np.uint8(250), np.uint8(255), np.uint8(3)), (True, 3, True))


def test_a_range_takes_only_integers():
    assert_same(collector("x", "range(a, b, c)", "a, b, c"), (1.0, 2, 1), (1, 2.0, 1), (1, 2, 1.0))


@pytest.mark.parametrize(
    ("target", "iterable"),
    [
        ("x", "p"),
        ("x", "p[1:]"),
        ("x", "[p, q]"),
        ("x, y", "((1, 2), (3, 4))"),
        ("x", "reversed(p)"),
        ("i, x", "enumerate(p)"),
        ("i, x", "enumerate(reversed(p), start=len(q))"),
        ("pair", "enumerate(p, -1)"),
        ("x,", "zip(p)"),
        ("x, y", "zip(p, q)"),
        ("x, y", "zip(p, (p := q))"),
        ("x, y, z", "zip(p, q)"),
        ("x, y", "zip(p, q, strict=False)"),
        ("x, y, z", "zip(p, q, range(2), strict=True)"),
        ("i, (x, y)", "enumerate(zip(p, q, strict=True), 1)"),
        ("i, pair", "enumerate(zip(p, q))"),
        (
            "(i, x), (j, (k, y))",
            "zip(enumerate(p), enumerate(zip(range(9, 0, -2), reversed(q)), 5))",
        ),
        ("x", "zip(zip(p, q, strict=True), p, strict=True)"),
    ],
)
def test_sequences(target, iterable):
    sequences = (), (1.5, 2), np.arange(3), np.eye(2)
    assert_same(collector(target, iterable, "p, q"), *itertools.product(sequences, repeat=2))


def test_what_cannot_be_iterated():
    assert_same(collector("x", "p", "p"), (1,), (None,), (np.array(1),))


def test_items_are_read_as_the_loop_reaches_them():
    function = define("""
        def f(a):
            for a[1], (i, x) in zip(reversed(a), enumerate(a)):
                a[(i + 1) % 4] += x
    """)
    assert_same(function, (np.arange(4),))


def test_a_shadowed_range_is_an_ordinary_function():
    function = define("def f():\n for i in range(3): pass\n return i", range=lambda n: (n, n))
    assert_same(function, ())
