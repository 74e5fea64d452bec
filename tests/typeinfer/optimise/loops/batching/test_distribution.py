import math

import numpy as np
import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import define
from typeinfer.library.python.estimates import estimator_for

pytestmark = pytest.mark.skipif(not estimator_for("exp"), reason="this C library has no estimates")

LOOP = """
def f(a, b, c):
    t, x, y, k = 0.0, 0.5, 0.25, 0
    for i in range(len(b)):
        {}
    return t, x, y, k
"""


def arguments(n, odd=None):
    a = np.random.default_rng(n).uniform(0.01, 3, n)
    if odd is not None:
        a[-9] = odd
    return a, np.zeros(n), np.arange(n)


def assert_agrees(lines, *cases, fires, backend="llvm"):
    """To the bit, with what it has stored."""
    function = define(LOOP.format(lines.replace("\n", "\n        ")), math=math, np=np)
    compiled = hooplc.jit(function, verify=True, backend=backend)
    rules = {each.rule for each in compiled.compile_for(*cases[0]()).rewrites}
    assert ("batch_calls" in rules) == fires
    for make in cases:
        got, want = (outcome(f, make()) for f in (compiled, function))
        assert not difference(got, want, exact_arrays=True)


@pytest.mark.parametrize(
    "lines",
    [
        "b[i] = math.log(1 + math.exp(a[i])) / math.sqrt(a[i])",
        "t += math.sin(a[i]) * math.sin(a[i]) - math.sin(-a[i])\nt -= np.cos(1 / float(a[i]))",
        "x += 0.125\nb[i] = a[i] ** x + float(a[i]) ** 3\na[i] = np.tanh(a[i])",
        "if i % 3: x = float(a[i])\nt += np.exp(np.float32(x)) * np.float64(y)\ny = math.exp(-x)",
    ],
)
def test_a_batch_has_the_bits_and_the_errors_of_the_calls(lines):
    cases = [lambda n=n: arguments(n) for n in (1000, 0, 15, 24, 64, 257)]
    cases += [lambda odd=odd: arguments(600, odd) for odd in (0.0, -1.0, 1e300, np.inf, np.nan)]
    assert_agrees(lines, *cases, lambda: (a := arguments(99)[0], a[1:], np.arange(99)), fires=True)


@pytest.mark.parametrize(
    ("lines", "fires"),
    [
        ("x = math.sin(x)", False),
        ("x = float(np.tanh(x))", False),
        ("if a[i] > 1: t += math.sin(a[i])", False),
        ("a[i] = math.sin(a[i - 1])", False),
        ("b[i] = a[i]\nt += math.sin(b[i])", False),
        ("t += math.sin(a[i])\na[c[i] // 2] = t", False),
        ("t += math.sin(a[i])\na[1:].fill(t)", False),
        ("t += math.sin(a[i])\nif t > 5: break", False),
        ("j = max(int(c[i] + 5), 0)\nb[i] = a[j]\nt += math.sin(a[j])", False),
        ("b[i] = 1\nt += math.sin(9 // (i - 20))", False),
        ("b[i] = 1\nt += math.sin(1.0 / (i - 20.0))", True),
        ("t += math.sin(y)\ny = float(np.tanh(a[i]))", True),
        ("t += np.tanh(y)\ny = float(np.tanh(a[i]))", True),
        ("t += math.log(a[i], 3)", False),
        ("t += 1.5 ** c[i]", False),
        ("if i > 30: z = i * 1.0\nif i % 7 == 6: t += z\nb[i] = math.sin(a[i])", False),
    ],
)
def test_what_cannot_be_had_ahead_of_time(lines, fires):
    assert_agrees(lines, lambda: arguments(70), fires=fires, backend="interpreter")


@marked(np.ones(9), np.ones(9))
def test_small_powers_are_left_to_lanes_if_a_check_would_follow_their_batch(a, out):
    for i in range(len(a)):  # +batch_calls
        out[i] = a[i] ** 2 + 1.0
    for i in range(len(a)):  # -batch_calls +vectorise_map
        out[i] = a[i] ** 2 + math.sqrt(a[i])
