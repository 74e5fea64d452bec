import numpy as np

from tests.typeinfer.library.python.edges import assert_agrees_on

BOUNDS = [0, 7, -5, 2**63 - 1, -(2**63)]
STEPS = [1, 3, -2, 0, 2**63 - 1, -(2**63)]


def test_length_and_items():
    assert_agrees_on("len(range(a, b, c))", BOUNDS, BOUNDS, STEPS)
    assert_agrees_on("r = range(a, b, c); r[1], r[-2]", BOUNDS, BOUNDS, STEPS)


def test_membership_truth_and_parts():
    text = "r = range(a, b, c); 3 in r, -3 not in r, bool(r), r.start, r.step, r"
    assert_agrees_on(text, BOUNDS, BOUNDS, STEPS)


def test_as_an_iterable_and_an_index():
    text = "r = range(a); sum(r), sum(i * j for i, j in zip(r, reversed(r))), np.arange(9)[r]"
    assert_agrees_on(text, [0, 4, np.uint8(3)])
