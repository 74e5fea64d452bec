"""Random control flow and side effects, held to CPython."""

import random

import pytest

from tests.cfg.support import assert_same, define

EXPRESSIONS = [
    "(E + E)", "(E - E)", "(E // E)", "(E and E)", "(E or E)", "(not E)", "(E if E else E)",
    "(E < E)", "(E <= E < E)", "(V := E)", "min(E, E)", "(E, E)[E > 0]", "m[E % 3]", "note(E)",
    "(E in [E, E])", "peek(E)",
]  # fmt: skip
STATEMENTS = [
    "V = E", "V += E", "V, V = E, E", "V = V = E", "V, m[E % 3], V = E, E, E", "m[E % 3] -= E",
    "V, V = V = m[0] = 0, 0; a = b = c = m[0] = 1", "(V, V), V = divmod(E, 3), E", "E", "pass",
    "assert E, E", "if E: return E",
]  # fmt: skip
HEADERS = [
    "if E:", "while len(log) < 40 and note(E):", "for V in range(E % 3, E % 5):",
    "for V, V in enumerate(reversed(range(E % 7, 0, -2)), E):", "for V, V in zip(m, (E, E)):",
]  # fmt: skip


def expand(template, rng, depth):
    def part(character):
        if character == "V":
            return rng.choice("aabbc")
        if character != "E":
            return character
        if depth and rng.random() < 0.6:
            return expand(rng.choice(EXPRESSIONS), rng, depth - 1)
        return rng.choice("aaaabbbbc0123")

    return "".join(map(part, template))


def suite(rng, depth, in_loop):
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.5:
            header = rng.choice(HEADERS)
            yield expand(header, rng, 2)
            yield from (" " + line for line in suite(rng, depth - 1, in_loop or header[0] != "i"))
            if rng.random() < 0.4:
                yield "else:"
                yield from (" " + line for line in suite(rng, depth - 1, in_loop))
        elif in_loop and rng.random() < 0.25:
            yield expand(rng.choice(["break", "continue", "if E: break", "if E: continue"]), rng, 1)
        else:
            yield expand(rng.choice(STATEMENTS), rng, 2)


def check(seed):
    rng = random.Random(seed)
    lines = [
        "def f(log, m, a, b):",
        "def note(x): return log.append(x) or x",
        "def peek(x): return a - x",
        "if a < 3: c = 1",
        *suite(rng, 3, in_loop=False),
        "return a, b, c",
    ]
    cases = (([], [1, 2, 3], a, b) for a, b in [(1, 2), (0, 5), (-2, 1), (4, 0)])
    assert_same(define("\n ".join(lines)), *cases)


@pytest.mark.parametrize("batch", range(4))
def test_random_programs(batch):
    for seed in range(40 * batch, 40 * (batch + 1)):
        check(seed)
