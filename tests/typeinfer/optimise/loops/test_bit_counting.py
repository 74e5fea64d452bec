import numpy as np
import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.optimise.loops.traps import MAX, assert_avoids, in_sixty_four_bits
from tests.typeinfer.snippets import define


def loop(test, *body):
    lines = "".join(f"        {line}\n" for line in body)
    return f"def f(n, c):\n    while {test}:\n{lines}    return n, c\n"


COUNTING = [
    loop("n", "n &= n - 1", "c += 1"),
    loop("n != 0", "c = 1 + c", "n = (n - 1) & n"),
    loop("0 < n", "low = n & -n", "n ^= low", "c ^= 1"),
    loop("n >= 1", "c -= 1", "n //= 2"),
    loop("n > 1", "n >>= 1", "c += 1"),
    loop("n > 0", "c += int(n % 2)", "n >>= 1"),
    loop("n > 0", "if n & 1 == 1: c += 1", "n >>= 1"),
    loop("n", "c ^= int(n & 1)", "n >>= 1"),
    loop("not n & 1", "n //= 2", "c += 1"),
]


def is_endless(source, n):
    return ("while n:" in source and ">>" in source and n < 0) or ("not" in source and n == 0)


@pytest.mark.parametrize("source", COUNTING)
@pytest.mark.parametrize("kind", [int, np.uint64, np.int8])
def test_a_loop_that_counts_bits_is_replaced(source, kind):
    limits = np.iinfo(kind)
    backend = "llvm" if kind is int else "interpreter"
    compiled = hooplc.jit(define(source), verify=True, backend=backend)
    assert "count_bits" in {each.rule for each in compiled.compile_for(kind(1), 0).rewrites}
    for n in map(kind, {limits.min, limits.min // 3, 0, 1, 2, 96, 101, limits.max}):
        for c in [] if is_endless(source, n) else [0, MAX - 2, 2 - MAX]:
            want = outcome(in_sixty_four_bits(source), (n, c))
            assert not difference(outcome(compiled, (n, c)), want)


@pytest.mark.parametrize(
    ("source", "n", "c"),
    [
        (loop("n", "n >>= 1", "c += 1"), -1, MAX - 99),
        (loop("n % 2 == 0", "n >>= 1", "c += 1"), 0, MAX - 99),
        (loop("n", "n >>= 1", "c += 1", "if c > 1: break"), 99, 0),
        (loop("n", "n >>= 1", "c += 1", "1 // (c - 2)"), 99, 0),
        (loop("n", "n >>= 1", "c[0] += 1.0"), 99, np.zeros(1)),
        (loop("n", "n >>= 1", "c.fill(1)"), 99, np.zeros(1)),
        (loop("n", "n >>= 1", "c += 1"), 99, 2.0**53),
        (loop("n > 1", "n //= 2", "c += 1"), 99.0, 0),
        (loop("n", "n >>= 1", "c += n & 1"), 99, 0),
        (loop("n > 0", "n -= n & -c"), 7, 1 - 2**9),
        (loop("n > 0", "n -= (n | 1) & -(n | 1)", "c += 1"), 6, 1),
        (loop("n", "if n & 1: c += 1", "else: c += 2", "n >>= 1"), 99, 0),
        (loop("n", "if n & 2: c += 1", "n >>= 1"), 99, 0),
        (loop("n", "if n & 1: pass", "else: c += 1", "n >>= 1"), 99, 0),
        (loop("n", "if c > 5: c += 1", "else: c += 1", "n >>= 1"), 99, MAX - 2),
        (loop("n", "if c < 5: c += 1", "else: c += 1", "n >>= 1"), 99, MAX - 2),
    ],
)
def test_a_loop_that_only_looks_like_one(source, n, c):
    assert_avoids(source, n, c)


def test_a_sum_of_counts_loses_its_check():
    @hooplc.jit
    def total_of(limit):
        total = 0
        for n in range(limit):
            while n:
                n &= n - 1
                total += 1
        return total

    assert total_of(1000) == sum(n.bit_count() for n in range(1000))
    assert "version_loop" in {each.rule for each in total_of.compile_for(int).rewrites}
