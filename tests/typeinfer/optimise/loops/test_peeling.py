"""A loop drops a tag only if that can never be Python's again."""

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import define

ITEMS = [], [-1.0, -2.0], [-1.0, 3.0, 5.0, -4.0], [3.0, 1.0], [2.0, -9.0, -1.0]


@pytest.mark.parametrize(
    ("step", "is_peeled"),
    [
        ("if x > 0: t += x", True),
        ("t = max(t, x)", True),
        ("if x > 0: t = t * 0.5 + x\n  else: t = t * 2.0", True),
        ("t += x", False),
        ("t = x if x > 0 else 0.0", False),
        ("t = max(t + x, 0.0)", False),
        ("t = t * u if x > 0 else u\n  u = x if x > 2 else 0.5", False),
    ],
)
def test_only_a_tag_that_settles_is_peeled(step, is_peeled):
    function = define(f"def run(a):\n t = u = 0.0\n for x in a:\n  {step}\n return t")
    rewrites = hooplc.jit(function, backend="interpreter").compile_for(np.ones(3)).rewrites
    assert any(each.rule == "peel_for_tags" for each in rewrites) == is_peeled
    assert_same_as_cpython(function, *[(np.array([*items, 0.0])[:-1],) for items in ITEMS])


def test_the_peeled_copy_is_left_to_no_other_rule():
    function = define("def run(a):\n t = 0.0\n for x in a:\n  t = max(t, x)\n return t")
    rules = [each.rule for each in hooplc.jit(function).compile_for(np.ones(3)).rewrites]
    assert rules.count("peel_for_tags") == rules.count("vectorise_search") == 1
