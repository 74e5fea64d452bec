"""The numbers at which arithmetic goes wrong, and a comparison with CPython on all of them."""

import itertools
import math

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.snippets import one_liner

BOOLS = [False, True]
INTS = [0, 1, -1, 2, -2, 3, -7, 63, 64, 1024, 2**31, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -3.0, 0.1, 710.0, 2.0**53, 2.0**63, -(2.0**63)]
FLOATS += [5e-324, 1e-200, 1.7e308, -1.7e308, math.inf, -math.inf, math.nan]
_PARTS = [0.0, -0.0, 1.0, -0.3, 1e-200, 1.5e308, math.inf, math.nan]
COMPLEXES = [complex(x, y) for x in _PARTS for y in _PARTS]


def is_too_large(value):
    if isinstance(value, tuple):
        return any(map(is_too_large, value))
    return type(value) is int and not -(2**63) <= value < 2**63


def assert_agrees_on(text, *columns, cases=None, unless=lambda *values: False):
    """The expression of `a`, `b` and `c`, on every combination of a value from each column."""
    cases = cases or list(itertools.product(*columns))
    function = one_liner(text, "abc"[: len(cases[0])])
    compiled = hooplc.jit(function)
    for case in cases:
        if not unless(*case):
            want = outcome(function, case)[0]
            want = OverflowError() if is_too_large(want) else want
            fault = difference(outcome(compiled, case)[0], want)
            assert not fault, f"{text} on {case}: {fault}"
