"""The footprints of loops, and the proofs that their iterations are apart."""

import numpy as np
import pytest

import hooplc
from tests.threads import THREADING_ALONE, threaded_lines
from tests.typeinfer.snippets import define

SHARED = [1, 2]


HELPERS = """
def walk(a, n):
    return a if n == 0 else walk(a[1:], n - 1)

def count(n):
    return WEIGHTS[0] if n == 0 else count(n - 1)
"""


def is_threaded(body):
    lines = "".join(f"        {line.strip()}\n" for line in body.split("|"))
    source = f"{HELPERS}\ndef main(a, m, n, u):\n    outer = [0]\n    for i in range(n):\n{lines}"
    main = define(source, WEIGHTS=np.ones(2), SHARED=SHARED)
    compiled = hooplc.jit(main, backend="interpreter", pipeline=THREADING_ALONE, parallel=True)
    compilation = compiled.compile_for(np.ones(9), np.ones((9, 9)), 9, np.uint64(1))
    return main.__code__.co_firstlineno + 2 in threaded_lines(compilation)


@pytest.mark.parametrize(
    "body",
    [
        "m[i, ...] = a",
        "a[i * n : i * n + n][::2] = 1",
        "a[-4 * i + 99] = a[-4 * i + 97]",
        "m[i // n, i % n] = 1",
        "for j in range(i): m[i, j] = m[j, i] = 1",
        "a[i * n // 7 : (i + 1) * n // 7] = i",
        "row = np.sort(m[i]) | row[0] = 1",
        "own = [i] | own.append(len(own))",
    ],
)
def test_iterations_are_apart(body):
    assert is_threaded(body)


@pytest.mark.parametrize(
    "body",
    [
        "a[i] = a[i + 1]",
        "m[..., 0][0] = m[i, 1] = i",
        "m[None, i][0] = m[1, i] + 1",
        "np.flip(a)[0] = i",
        "m[i, i] = np.diag(m)[0] + 1",
        "v = a if i % 2 else m[0] | v[:] = i | v[0] = a[1] * 2",
        "a[n // (i + 1) : n // (i + 2)] = i",
        "a[(i - n) // 2 * (i // 3) : (i + 1 - n) // 2 * ((i + 1) // 3)] *= i",
        "m[None, i % 1] = m[i, 0] + 1",
        "m[np.uint64(i) + u, 0] = m[np.uint64(i) + u - u, 1:2] = m[0, 0]",
        "row = m[i] | for j in range(n): row = row[1:]; m[i, 0] = 1 | (row if n else m[0])[0] = 1",
        "v = a | for j in range(n): v = v[1:] | v[i] = i",
        "v = m.T | v[i] = m[i] + 1",
        "v = np.ravel(m[i % 2]) | v[0] = v[0] * 2 + i",
        "a[i // 2] = i",
        "a[min(i, 3)] = i",
        "a[max(i, 3) * 4 : i * 4 + 4] = a[i * 4] * a[4 * i + 4 : 4 * i + 5].sum()",
        "m[i // n, i % (n - 1)] = i",
        "m[i // n, i % n] = m[i // n, 0]",
        "for j in range(n): m[i, j] = m[j, i] + 1",
        "for j in range(i, n): m[i + 1, j] = m[j, i] + 1",
        "walk(a, i)[0] = i",
        "a[i] = count(i)",
        "a[i] = np.random.random()",
        "a[i] = SHARED.pop()",
        "outer.append(i)",
        "for j in range(i, n): m[i, j] = m[j, i + 2] + 1",
        "own = [i] | print(own)",
        "own = [a] | own[0][0] = i",
        "own = [i, n] | own.sort(key=print)",
    ],
)
def test_iterations_may_meet(body):
    assert not is_threaded(body)
