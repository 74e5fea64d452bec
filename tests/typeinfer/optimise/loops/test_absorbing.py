import math
import sys
import traceback

import numpy as np
import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.snippets import define

_DRAWN = np.random.default_rng(1).uniform(-2, 2, 60_000).tolist()
CLOSE_CALLS = [x for x in _DRAWN if x**2 != x * x] or _DRAWN[:9]
"""Where the library's square is not the nearest float."""
LARGEST = math.nextafter(2.0**512, 0)
"""Of those whose squares are finite."""
ODD = [0.0, -0.0, 1.0, 5e-324, 1e-162, 1e-120, 1e60, 1e200, math.inf, -math.inf, math.nan]
ODD += [LARGEST, 2.0**512]

STATEMENTS = [
    "t += x ** 2",
    "t -= y * x ** 3",
    "t += y * x ** 2",
    "t += (x - y) ** 2 - math.pow(y, 4) * -2",
    "t += float(x ** 2 <= x * x) + float(y >= x ** 2 + y ** 3)",
    "t = (x * x - x ** 2) * -y",
    "t += float((x ** 2 - x * x) / -y < 0.0) + y / x ** 2 + x ** 2 * y ** 2",
]
LOOP = """
def f(a, t):
    for i in range(len(a)):
        x, y = {kind}(a[i, 0]), {kind}(a[i, 1])
        {statement}
    return t
"""


def assert_agrees(source, cases, *, fires=True):
    function = define(source, math=math, np=np)
    compiled = hooplc.jit(function, verify=True)
    rules = {each.rule for each in compiled.compile_for(np.ones((1, 2)), 0.0).rewrites}
    assert ("absorb_power" in rules) == fires
    for rows, start in cases:
        got, want = (outcome(f, (np.array(rows), start))[0] for f in (compiled, function))
        assert not difference(got, want), (rows, start)


CASES = [([[x, y]], t) for x in CLOSE_CALLS + ODD for y in (*ODD[:3], 0.7) for t in (-0.0, 3.0)]
CASES += [(np.reshape(_DRAWN[:2000], (-1, 2)), 0.0), ([[1.0, 1e200]], 0.0)]


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize("kind", ["float", "np.float64"])
def test_the_result_has_the_library_s_bits(statement, kind):
    assert_agrees(LOOP.format(kind=kind, statement=statement), CASES)


@pytest.mark.parametrize(
    "statement",
    [
        "p = x ** 2; t += p; t *= p",
        "t += abs(x) ** 2.5 + y ** -2",
        "t += y / x ** 2",
        "p = x ** 2; t += p\n        if y: a[i, 0] = p",
        "p = x ** 2\n        if y: t += p",
        "t += np.power(x, 2.0)",
        "t += x ** np.int64(2)",
        "t += np.float32(x) ** 2",
        "t += float(x ** 2 < i + 2**53 + 1)",
    ],
)
def test_a_power_that_is_left_alone(statement):
    source = LOOP.format(kind="float", statement=statement).replace("return t", "return float(t)")
    source = source.replace("np.float32(x) ** 2", "float(np.float32(x) ** 2)")
    assert_agrees(source, CASES[::7], fires=False)


def test_a_negative_factor_turns_an_interval_round():
    cases = [([[x, y]], 0.0) for x in CLOSE_CALLS[:20] for y in CLOSE_CALLS[:20]]
    assert_agrees(LOOP.format(kind="float", statement="t = x ** 2 * -1.0 + y ** 2"), cases)


def test_a_comparison_is_not_sure_if_one_end_is_nan():
    cases = [([[x, sys.float_info.max / (x * x)]], 0.0) for x in CLOSE_CALLS]
    statement = "t += float(x ** 2 * y * 0.0 > -1.0)"
    assert_agrees(LOOP.format(kind="float", statement=statement), cases)


def test_an_operand_is_read_where_the_power_was():
    statement = "p = x ** 2; x = y; t += p"
    assert_agrees(LOOP.format(kind="float", statement=statement), CASES[::7])


def test_a_power_raises_before_what_follows_it():
    @hooplc.jit
    def total_of(a):
        total = 0.0
        for i in range(len(a)):
            square = float(a[i]) ** 2
            a[i] = 0.0
            total += square
        return total

    with pytest.raises(OverflowError) as caught:
        total_of(a := np.array([1.0, 1e200]))
    assert list(a) == [0.0, 1e200]
    assert "square =" in traceback.extract_tb(caught.tb)[-1].line
