import math

import pytest

from cfg import build_graph
from tests.cfg.support import assert_same, define, refusal


@pytest.mark.parametrize(
    "expression",
    [
        "sum(x * x for x in a), sum((x for x in a if x > 1 if x != 3), 0.5), sum(a, start=1)",
        "n + sum(x * y for x in a for y in range(x)) * sum([n for n in a]) + n",
        "sum(sum(x for x in range(x)) for x in a), sum(x - y for x, y in zip(a, a[1:]))",
        "sum(a for a in a), math.prod(x + 1 for x in a), sum(LIMIT for x in a)",
        "sum([LIMIT for LIMIT in a]) + LIMIT",
        "sum(x / 10 for x in a * 5)",
        "any(1 // (3 - x) for x in a), all(x < 2 or 1 // (x - 3) > 0 for x in a)",
        "any([1 // (3 - x) for x in a])",
        "max(x % 2 * 1.0 or x % 2 for x in a)",
        "min(a, key=lambda x: abs(x - n)), max(n, -4, key=abs), min(enumerate(a), key=None)",
        "min((x for x in a), default=None), max(a, default=n, key=lambda x: -x)",
    ],
)
def test_a_reduction_gives_what_cpython_does(expression):
    function = define(f"def f(a, n):\n    return {expression}", math=math, LIMIT=7)
    assert_same(function, ((1, 2, 3), 2), ((), 0))


def test_a_function_of_the_same_name_is_not_taken_for_the_built_in():
    function = define("def f(a):\n    return sum(x for x in a)", sum=next)
    assert_same(function, ((4, 5),))


@pytest.mark.parametrize("element", ["(lambda: x)()", "next(y for y in a if y >= x)"])
def test_a_generator_expression_that_makes_a_function_stays_a_generator(element):
    assert_same(define(f"def f(a):\n    return sum({element} for x in a)"), ((4, 5),))


@pytest.mark.parametrize(
    "expression",
    [
        "any((y := x) > 4 for x in a), y",
        "next(y for x in a if (y := x * 2) > 8), y",
        "sum([y for x in a if (y := x - 4)]), y",
        "sum([max(a, key=lambda y: -y) + x for x in a])",
    ],
)
def test_a_comprehension_may_assign_or_make_a_function(expression):
    assert_same(define(f"def f(a):\n    return {expression}"), ((4, 5, 6),), ((),))


def test_a_generator_expression_cannot_assign_a_global():
    function = define("def f(a):\n    global y\n    return next((y := x) for x in a)")
    assert "`:=`" in str(refusal(function))


@pytest.mark.parametrize(
    "expression",
    [
        "sum([step(a) for _ in range(2)], [])",
        "sum([x for x in a], len(step(a)))",
        "max([a for _ in range(2)], key=lambda each: len(step(each)))",
        "min([a.pop() for _ in range(2)], key=lambda i: -a[-1] * i * len(a) + i)",
    ],
)
def test_a_list_is_made_where_using_it_up_at_once_could_show(expression):
    function = define(f"def f(a):\n    return {expression}", step=lambda a: a.append(1) or a)
    assert_same(function, ([0, 2, 3],))


def test_a_list_is_used_up_at_once_where_that_cannot_show():
    text = "sum([step(x) for x in a], -1), max([abs(x) for x in a], key=lambda x: -x, default=n)"
    assert_same(define(f"def f(a, n):\n    return {text}", step=lambda x: x + 1), ((1, -2), 0))


@pytest.mark.parametrize("brackets", ["()", "[]"])
def test_only_the_truth_of_a_quantifiers_items_counts(brackets):
    """So the arms need not agree on a type."""
    function = define(f"def f(a): return any({brackets[0]}x or 0.5 for x in a{brackets[1]})")
    assert "0.5" not in str(build_graph(function))
    assert_same(function, ((0,),), ((),))
