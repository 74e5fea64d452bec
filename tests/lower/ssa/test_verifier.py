"""A mistake in an expansion is reported at the line that calls the operation."""

import numpy as np
import pytest

import hooplc
from hooplc.extend import NativeFunction, operation, scalar

SIN = NativeFunction("sin", (scalar(float),), scalar(float))


def made_in_a_branch(m, n, x):
    with m.when(n > 0):
        return x + x


@pytest.mark.parametrize(
    ("expand", "message"),
    [
        (lambda m, n, x: x + n, r"`add\(float, int\)`"),
        (lambda m, n, x: (n + 0.5).cast(x.type), r"`add\(int, 0.5\)`"),
        (lambda m, n, x: (n.unsigned() * 1.5).cast(x.type), r"`multiply\(uint64, 1.5\)`"),
        (lambda m, n, x: x & x, r"`and\(float, float\)`"),
        (lambda m, n, x: x.intrinsic("sine"), r"`sine\(float\)`"),
        (lambda m, n, x: n.select(x, 0.0), r"`select\(int, float, 0.0\)`"),
        (lambda m, n, x: m.call(SIN, n), r"`call\(int\)`"),
        (lambda m, n, x: m.choose(n, lambda: x, lambda: -x), "tests int"),
        (lambda m, n, x: m.choose(n > 0, lambda: x, lambda: n), "different types"),
        (lambda m, n, x: made_in_a_branch(m, n, x) * x, "outside the branch or loop"),
    ],
)
def test_words_of_the_wrong_type(expand, message):
    faulty = operation(int, float, result=float, expand=expand)(lambda n, x: x)

    def caller(n, x):
        return faulty(n, x)

    with pytest.raises(hooplc.CompileError, match=message) as raised:
        hooplc.jit(caller)(1, 2.0)
    assert raised.value.lineno == caller.__code__.co_firstlineno + 1


def test_our_own_expansions_pass():
    def varied(a, z, n):
        b = np.zeros(n) + a[::-1] ** 2
        return b.sum(), abs(z / 2), n // 3, round(b[0]), (a > 1).any(), np.uint8(n) << 2

    assert hooplc.jit(varied, verify=True)(np.arange(3.0), 6 + 8j, 3) == (5.0, 5.0, 1, 4, True, 12)
