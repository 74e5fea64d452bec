"""Random `prange` loops, many of them only just independent or only just not.

    python -m tests.fuzz.threaded_loops FIRST_SEED COUNT

The items are small integers, so that no order of adding them shows.
"""

import random
import sys

import numpy as np

from hooplc import prange
from tests.fuzz.grammars import Forms
from tests.support import outcome
from tests.threads import assert_as_range, threaded_lines
from tests.typeinfer.snippets import define

N = 12
# The first form of each sort has no holes. `i` and `j` are the counters of the two loops.
_FORMS = {
    "range": "n | n | n | 1, n | n - 1, -1, -1 | 0, n, 2 | k, n | -2, n | 0, n, k + 1 | n + 1",
    "row": "i | i | i | i | i | i | n - 1 - i | i - 1 | i // 2 | k | p[i] | q[i] | i + k - 1",
    "column": "0 | 1 | 3 | k | i % 4 | q[i] % 4",
    "flat": """i | i | 2 * i | 2 * i + 1 | 4 * i + {column} | i * k | i + n | p[i] | i * i // 4
        | -i - 1 | -1""",
    "inner": "4 | 4 | 3 | k | i % 5 | 1, 4",
    "cell": "a[{row}, j] | a[{row}, j] | f[4 * i + j] | f[k * i + j] | s[j] | b[{row}, j]",
    "vector": "b[i] | a[{row}] | s | b[{row}] * 2 | np.sort(b[i]) | f[4 * i : 4 * i + 4]",
    "x": """b[i, 0] | b[i, 1] | i | a[{row}, {column}] | f[{flat}] | s[{column}] | ({x} + {x})
        | ({vector}).sum() | 6 // int(b[i, 2] + 4) | peek(a, {row}) | min({x}, 2) | q[i]""",
    "test": "b[i, 3] > 0 | {x} > 1 | i % 3 == 0 | i > k",
    "statement": """a[i, 0] = b[i, 1] | a[{row}, {column}] = {x} | a[{row}, {column}] += {x}
        | f[{flat}] = {x} | f[{flat}] -= {x} | a[{row}] = {vector} | a[{row}] += {vector}
        | a[{row}][1:] = {x} | f[k * i : k * i + {column}] += 1 | f[e[i] : e[i + 1]] *= 2
        | for j in range({inner}): {cell} = {cell} + {x} | for j in range({inner}): {cell} = j + i
        | for j in range(e[i], e[i + 1]): f[j] = f[j] * 2 + {x} | f[i // 3 + 4 * (i % 3)] = {x}
        | for j in range(i + {column}, n): m[i, j] = m[j, i] = {x} | m[i // 4, i % 4] = {x}
        | for j in range(n): m[i, j] = m[j, i] + 1 | poke(a, {row}, {x}) | poke(a[{row}], 1, {x})
        | s[:] = {vector}; a[i] = s * 2 | s[{column}] += {x} | s += {vector} | s[{column}] = {x}
        | s[0] = {x}; s[1] = i; a[i, 2] = {x} | s.fill({x}); s[{column}] = 1; total += s.sum()
        | total += {x} | total -= {x} | count += int({x}) | count += 1 | top = max(top, {x})
        | top = min({x}, top) | last = i | x = {x}\\nif x > top: top, last = x, i
        | x = {x}\\nif top >= x: top = x | count += 2; f[count] = i | a[i, 1] = total
        | if {test}: last = int({x}) | if {test}: total += {x} | if {test}: continue
        | if {test}: a[{row}, 1] = {x} | if {x} > 3: raise ValueError(i) | if {x} > 3: break
        | low = min(low, {x}) | if {test}: low = min({x}, low) | a[{row}, b[i] > 0] = {x}
        | part = 0\\nfor j in range({inner}): part += b[i, j]\\nlow += part
        | for last in range({inner}): total += last\\na[i, 3] = last""",
}
_TEMPLATE = """
def peek(table, row):
    total = 0
    for item in table[row]:
        total += item
    return total


def poke(items, at, value):
    for _ in range(2):
        items[at] += value


def main(a, b, f, s, m, p, q, e, n, k):
    total, top, low, count, last = np.int64(1), np.int64(0), 0, 0, -1
    for i in prange({range}):
{body}
    return total, top, low, count, last
"""


def program(seed):
    """The source of a function `main`."""
    writer = Forms(_FORMS, 1, rng := random.Random(seed), 3)
    statements = [writer["statement"] for _ in range(rng.randint(1, 3))]
    lines = (line for each in statements for line in each.split("\\n"))
    return _TEMPLATE.format(range=writer["range"], body="\n".join(" " * 8 + x for x in lines))


def arguments(seed):
    """Sometimes with arrays that overlap, indices that repeat, or segments out of order."""
    rng = np.random.default_rng(seed)
    memory = rng.integers(-3, 4, 400)
    start = 48 if rng.random() < 0.7 else rng.choice([0, 0, 4, 1])
    a, b = (memory[at : at + 4 * N].reshape(N, 4) for at in (0, start))
    f, s = memory[100:160], memory[170:174] if rng.random() < 0.85 else memory[8:12]
    m, p, q = memory[200:344].reshape(N, N), rng.permutation(N), rng.integers(0, N, N)
    ends = np.cumsum(rng.integers(0 if rng.random() < 0.7 else -1, 4, N + 1))
    return a, b, f, s, m, p, q, ends, N, int(rng.integers(0, 5))


def check(seed, **options):
    """Raises `AssertionError` at a difference. Gives whether the loop was threaded."""
    main = define(program(seed), prange=prange)
    cases = [lambda case=case: arguments(8 * seed + case) for case in range(8)]
    ending = [case for case in cases if not isinstance(outcome(main, case())[0], Exception)]
    groups = filter(None, (ending, [case for case in cases if case not in ending]))
    options |= {"promote": True, "pipeline": None}
    compilations = [assert_as_range(main, *each, **options) for each in groups]
    return bool(threaded_lines(compilations[0]))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    threaded = faults = 0
    for seed in range(first, first + count):
        try:
            threaded += check(seed, interpreted=seed % 4 == 0, parallel=seed % 5 == 0)
        except Exception as error:
            faults += 1
            print(
                f"=== seed {seed}: {error!r}\n{program(seed).partition('def main')[2]}", flush=True
            )
    print(f"{count} programs, {threaded} threaded, {faults} faults")
    sys.exit(bool(faults))
