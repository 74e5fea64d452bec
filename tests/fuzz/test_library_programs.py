"""Random programs that nest library functions, elementwise steps and stores, against NumPy.

The items are small integers, so that no order of adding them shows.
"""

import os
import random

import numpy as np
import pytest

from tests.fuzz.grammars import Forms
from tests.typeinfer.snippets import assert_agrees, define

_FORMS = {
    "v": """a | b | m[1] | m[:, 2] | a[::-1] | ({v} + {v}) | ({v} * {s}) | np.rint({v} * 1.0)
        | np.where({c}, {v}, {s}) | np.clip({v}, -2, {s}) | np.cumsum({v}) | {v}[k] | ({m} @ {v})
        | {m}.sum(axis=0) | {m}.max(axis=n) | np.median({m}, 1) | {m}[k, k] | {v}.copy()""",
    "s": """2.0 | a[0] | {v}.sum() | {v}[{c}].sum() | {m}[{m} > 0].sum() | np.dot({v}, {v})
        | {v}[{c}].max() | float({v}.argmin()) | np.trace({m}) | np.median({v}) | np.nanmax({v})
        | float(np.any({c})) | float(np.count_nonzero({c})) | np.linalg.norm({v}, 1)
        | {v}.mean() | float(np.searchsorted(np.cumsum(abs({v})), {s}))""",
    "c": """(a > 0) | (b < 1) | ({v} > {s}) | ({v} <= {v}) | ({m} > 1).any(axis=1)""",
    "m": """m | m.T | ({m} - {v}) | np.outer({v}, {v}) | {m}[k] | {m}[:, k] | ({m} @ m)""",
}
_STATEMENTS = """x = {v} | y = {v} | t += {s} | a[{c}] = {s} | b[k] = {v} | m[n] = {v} | a[:] = {v}
    | t += x.mean() | m[{c}] = 1.0 | b[{c}] += 1 | t += y[{c}].sum()"""
SEEDS = range(int(os.environ.get("LIBRARY_PROGRAMS", "6")))


def program(seed):
    rng = random.Random(seed)
    lines = [rng.choice(_STATEMENTS.split("|")).strip() for _ in range(3)]
    body = "".join(f"        {line.format_map(Forms(_FORMS, 2, rng, 2))}\n" for line in lines)
    start = "def main(a, b, m, k):\n    x, y, t = a * 2, b[::-1], 0.0\n    for n in range(2):\n"
    return f"{start}{body}    return x, y, t\n"


def operands(seed, length_of_b):
    rng = np.random.default_rng(seed)
    arrays = (rng.integers(-3, 4, shape).astype(float) for shape in (4, length_of_b, (4, 4)))
    return *arrays, rng.integers(-4, 4, 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_agrees_with_numpy(seed):
    print(source := program(seed))
    cases = [operands(seed + case, length) for case, length in enumerate((4, 4, 4, 1, 3))]
    assert_agrees(define(source), *cases, backends=["llvm"], tolerance=1e-12, verify=True)
