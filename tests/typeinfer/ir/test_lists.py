"""Range analysis removes the checks of a list's index, until something may shorten the list."""

import pytest

import hooplc
from tests.typeinfer.snippets import assert_agrees, define


def removed_from(function, *arguments):
    compilation = hooplc.jit(function, backend="interpreter").compile_for(*arguments)
    return [each.rule for each in compilation.rewrites if each.rule.endswith("_check")]


def running_totals(items):
    for i in range(1, len(items)):
        items[i] += items[i - 1]
        items.append(0)
    return items


def test_an_index_below_the_length_needs_no_check_though_the_list_grows():
    removed = removed_from(running_totals, [1, 2])
    assert removed.count("remove_bounds_check") == removed.count("remove_negative_index_check") == 3
    assert_agrees(running_totals, lambda: ([1, 2, 3],))


def test_a_second_read_needs_no_check():
    function = define("def twice(xs, i):\n return xs[i] + xs[i] if i >= 0 else 0")
    assert removed_from(function, [1], 0).count("remove_bounds_check") == 1


SHORTENING = """
from collections import defaultdict
def shorten(items, fails):
    while len(items) > 1:
        items.pop()
    if fails:
        raise KeyError
def last(n):
    items = [n, n + 1]
    alias = items
    popping = defaultdict(lambda: alias.pop())
    i = len(items) - 1
    if i < 0:
        return 0
    {}
    return items[i]
"""


@pytest.mark.parametrize(
    "statement",
    [
        "alias.pop()",
        "alias[:] = alias[:0]",
        "alias[:] = [1]",
        "items = [0]",
        "shorten(alias, False)",
        "popping[0]",
        "try: shorten(alias, n > 0); return 0\n    except KeyError: pass",
    ],
)
def test_what_may_shorten_a_list_keeps_the_check(statement):
    function = define(SHORTENING.format(statement))
    with pytest.raises(IndexError):
        hooplc.jit(function, backend="interpreter")(1)
