import itertools
import textwrap

import numpy as np
import pytest

from cfg import build_graph
from tests.cfg.support import assert_same, define, run

PAIRS = list(itertools.product([0, 1, 4, 7, -3], repeat=2))

PROGRAMS = {
    "swap": "a, b = b, a\nreturn a, b",
    "nested swap": "(a, b), c = (b, a), (a, b)\nreturn a, b, c",
    "list swap": "[a, b] = [b, a + b]\nreturn a, b",
    "same target twice": "a, a = b, a\nreturn a",
    "chained": "a = c = b = a + b\nreturn a, b, c",
    "chained and unpacked": "a = a, b\na, b = c = a\nreturn a, b, c",
    "chained tuple is shared": "x = y = a, b\nreturn x is y",
    "too many": "x, y = a, b, a",
    "too few": "x, y, z = divmod(a, b)",
    "nothing to unpack": "() = ()\nreturn a",
    "index assigned first": "x = list((0, 1))\nb, x[b] = 1, b\nreturn x",
    "walrus in a target": "x = list((0, 1))\nx[(a := 0)] = a\nreturn x",
    "walrus in an update": "x = list((0, 1))\ni = 0\nx[i] += (i := 1)\na += (a := b)\nreturn x, a",
    "walrus among items": "x, y = a, (a := b)\nreturn x, y, a",
    "choice reads its target": "a = b or a\nb = a and b if b else b - a\nreturn a, b",
    "annotated": "'docs'\nc: int = a\nd: float\nreturn c",
    "declared only": "c: int\nreturn c",
    "unbound": "if a:\n c = b\nreturn c + c",
    "unbound update": "if a:\n c = b\nc += 1\nreturn c",
    "unbound and unused": "if a:\n c = b\nc",
    "bound by a condition": "if a and (c := b):\n return c\nreturn c",
    "elif": "if a < 0:\n return 1\nelif not a:\n b += 1\nelif b:\n return\nelse:\n b = 9\nreturn b",
    "empty arms": "if a:\n pass\nelse:\n pass\nreturn b",
    "both arms lead to one place": "return a * 2 + (b if (a or 1) else 0)",
    "falls off": "if a:\n return b",
    "dead code": "return a\nb = 1 // 0",
    "while": "while a > 0:\n a -= 2\n b += a\nreturn a, b",
    "while walrus": "while (a := a - 1) > 0:\n b += a\nreturn a, b",
    "while true": "while True:\n c = a\n a += 3\n if a > b:\n  break\nreturn c",
    "while false": "while 0:\n a = 1\nelse:\n a += 1\nreturn a",
    "while else": """
        while a > 0:
            a -= 1
            if a == b:
                break
            if a % 2:
                continue
            b -= 1
        else:
            return -1
        return a, b
    """,
    "break in an else": """
        for i in range(a):
            for j in range(b):
                if i == j + 2:
                    break
            else:
                if i % 2:
                    continue
                break
            b -= 1
        return i, b
    """,
    "never loops": "for i in range(a):\n return i\nreturn -1",
    "assert": "assert a\nassert b > 0, f'{b} is low'\nreturn a",
    "raise": "if a:\n raise ValueError\nraise KeyError(a, b)",
    "reads a global": "global abs\nreturn abs(a)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    body = textwrap.indent(textwrap.dedent(PROGRAMS[name]), "    ")
    assert_same(define(f"def f(a, b):\n{body}"), *PAIRS)


@pytest.mark.parametrize("optimize", [0, 1, 2])
def test_asserts_follow_the_level_of_optimisation(optimize):
    text = "def f(a):\n 'docs'\n assert a\n return __debug__"
    assert_same(define(text, optimize=optimize), (0,), (1,))


def test_every_kind_of_parameter_is_in_the_graph_in_order():
    assert run(define("def f(a, /, b=1, *, c): return a, b, c"), 1, 2, 3) == (1, 2, 3)


def test_only_a_with_that_silences_numpy_is_left_out():
    source = "def f(a):\n    with np.errstate(divide={!r}):\n        return a / 0"
    assert_same(define(source.format("ignore"), np=np), (np.ones(2),))
    assert "errstate" in str(build_graph(define(source.format("raise"), np=np)))
