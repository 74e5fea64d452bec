import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.python.edges import assert_agrees_on
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal


@pytest.mark.parametrize(
    "text",
    [
        "t + (i,), t[1:], t[::-1], t * 2, 0 * t, len(t), t[-1], tuple(t), (*t, i, *t)",
        "a, b = t",
        "t[3]",
        "t.index(i), t.count(i)",
        "sorted(t), sorted(t, reverse=True)[0]",
        "i in t, i not in t, i in [1.0, 7]",
        "i in {1, -2}, i not in {1.0, None}, [7, 8, 9, 10, 11][i]",
        "m = np.zeros((2, 2)); m[0] = [i, 2]; m[1] += [3, i]; m @ [1, i] - [0.5, 1]",
        "np.arange(5)[slice(i)], slice(i, 4).stop",
    ],
)
def test_operations(text):
    assert_agrees(one_liner(text, "ti"), ((3, 1, 2), 1), ((3, 1, 2), 4))


@pytest.mark.parametrize(
    "table",
    [
        "(1, 2, 3)",
        "(1, -2, 3, 4, 2**62)",
        "(0.5, -0.0, 3.0, 4.0, 5.0)",
        "(True, False, False, True, True)",
        "(a, a + 1, 3, 4, a * a)",
        "((1, 2.0), (3, 4.0))",
        '("x", "y")',
        "(np.float32(1), 0.5, 2.0, 3.0, 4.0)",
    ],
)
def test_a_variable_index(table):
    assert_agrees_on(f"{table}[a]", range(-6, 6))


def test_the_first_difference_decides_a_comparison():
    text = "a < b, a <= b, a == b, a != b, a > b"
    assert_agrees_on(text, [(1, 2.0), (1, 3.0), (2, 0.0)], [(1, 2), (1, 2, 0), ()])


def test_a_loop_needs_one_type_of_item():
    function = one_liner("t[i]", "ti")
    assert "a tuple that is indexed by a variable mixes int and float" in refusal(
        function, (1, 2.0), 0
    )


@pytest.mark.parametrize("growth", ["t = t + t", "t = (t, t)", "t = (t,)", "t = t * 10**9"])
def test_a_tuple_that_outgrows_the_limits_is_refused(growth):
    function = one_liner("; ".join(["t = (x,)", *[growth] * 60, "t"]), "x")
    assert "the limit is 1,000 items and 20 levels" in refusal(function, 1)


def test_an_argument_beyond_the_limits_stays_an_object():
    deep = ()
    for _ in range(5000):
        deep = (deep, deep)
    for value in (deep, (0,) * 1001):
        assert hooplc.jit(one_liner("t", "t"))(value) is value


def test_a_large_global_table_still_works():
    function = define(
        "def look(i):\n return LARGE[i], SMALL[i]",
        LARGE=tuple(range(5000)),
        SMALL=tuple(np.arange(1000.0)),
    )
    assert_agrees(function, (999,), (-1,), (1000,))
