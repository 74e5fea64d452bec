import itertools
import math

import numpy as np
import pytest

from cfg.ir.values import BINARY, IN_PLACE
from tests.cfg.support import assert_same, define

PAIRS = list(itertools.product([0, 3, -2, 1.5, True], repeat=2))


@pytest.mark.parametrize("op", sorted(set(BINARY) - {"is", "is not"}))
def test_binary_operators(op):
    assert_same(define(f"def f(a, b): return a {op} b"), *PAIRS, (1, (1, 2)))


@pytest.mark.parametrize("op", sorted(IN_PLACE))
def test_augmented_operators_work_in_place(op):
    function = define(f"def f(a, b):\n a {op}= b\n return a")
    assert_same(function, *PAIRS, (np.eye(2, dtype=int), np.full((2, 2), 2)))


@pytest.mark.parametrize(
    "expression",
    [
        "-a, +a, not a, -1, -0.0, -2j, -True, - -3, -2 ** 2",
        "a is None, a is not None, None is None",
        "a or b, a and b, a or b or 7, a and b and 7, (a or b) and (b or a)",
        "0 and a, 1 or a, '' or a, a if True else b, a if 0 else b",
        "a if b else -a if a else 9",
        "1 if (a if b else not a) else 2",
        "1 if not (a and b) or not a else 2",
        "a < b < 2, 0 <= a <= b != 3, 1 if a < b < 2 else 0",
        "b < a < 1 // b",
        "a + (a := b) + a",
        "(a, (a := b), a, (a := 7), a)",
        "(c := a) + (c := b) * c",
        "a < (a := b) < (a := 2) == a",
        "max(a, (a := b), a), a",
        "(a or (a := b)) + (a := 1)",
        "a.__add__(a := b)",
        "(1, 2, 3, 4)[a : (a := 3)]",
        "f'{a}{(a := b)!r:>{a + 9:.0f}} and {b:.2f}', f'{a}', f''",
        "(), (a,), (1, (2, None)), ...",
        "a in [0, b], a not in (0, 3), a in [b] in [[0]]",
        "math.sqrt(a), math.pi, root(b), np.float32(a), np.linalg.norm([a, b])",
        "np.array([[a, b], (1, 2)], dtype=float).T.sum(axis=0)",
        "np.concatenate(([a], [b]))",
        "round(a, ndigits=b), a.real, int.__name__, __debug__",
    ],
)
def test_expression(expression):
    function = define(f"def f(a, b): return {expression}", math=math, np=np, root=math.sqrt)
    assert_same(function, *PAIRS)


@pytest.mark.parametrize(
    "index", ["i", "i, i", "i,", "(i, 1)", "()", "...", ":", "i:", "::-1, :i", "[0, i], None", "-1"]
)
def test_indexing(index):
    function = define(f"def f(m, i):\n m[{index}] += 10\n m[{index}] = m[{index}] * 2\n return m")
    assert_same(function, *((np.arange(6).reshape(2, 3), i) for i in (0, 1, 5)))


def test_an_index_of_one_item_is_still_a_tuple():
    assert_same(define("def f(t): return t[0,]"), ((1, 2),))


@pytest.mark.parametrize(
    "statement",
    [
        "t(1) + t(2) * t(3) - t(4)",
        "t(max)(t(1), t(2), key=t(abs))",
        "t(1) < t(2) < t(0) < t(4)",
        "t(0) or t(1) and t(0) or t(5)",
        "t(1) if t(0) else t(2)",
        "x = t(1) if t(3) else t(2)",
        "t(a)[t(0)] = t(1)",
        "t(a)[t(0) : t(2) : t(1)] = t(5), t(6)",
        "t(a)[t(0)] += t(1)",
        "t(a)[t(0)] = t(a)[t(1)] = t(7)",
        "t(a)[t(0)], t(a)[t(9)], a[1] = t(1), t(2), t(3)",
        "t(a)[t(0)], (x, a[t(1)]) = t(1), t((2, 3))",
        "t(a)[t(0)]: int = t(1)",
        "t(a)[t(0)]: int",
        "assert t(1), t(2)",
        "assert t(0), t(2)",
        "raise ValueError(t(1), t(2))",
        "for a[t(0)] in range(t(1), t(5), t(2)): t(a[0])",
        "for x in zip(t((1, 2)), range(t(3), t(4), t(0)), t((3,))): t(x)",
        "g = lambda x=t(1), *, y=t(2): t(x + y); g(); g(y=t(5))",
    ],
)
def test_order_of_evaluation(statement):
    function = define(f"""
        def f(log, a):
            def t(x):
                log.append(repr(x))
                return x
            {statement}
    """)
    assert_same(function, ([], [0, 0, 0]))
