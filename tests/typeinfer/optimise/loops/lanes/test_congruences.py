import numpy as np

from tests.typeinfer.optimise.loops.traps import MAX, fires, trap

ITEMS = np.random.default_rng(0).integers(0, 256, 200)
MODULI = 1_000_003, 1, 2**31, 2**31 + 11, 2**45 + 1, 0, -7


def with_odd(value):
    return np.where(np.arange(200) == 150, value, ITEMS)


@fires("jump_ahead", *[(s, np.zeros(n, int)) for n in (200, 0, 80) for s in (1, -5, 2**40)])
def test_a_generator_gives_every_state(state, out):
    odd = 0
    for i in range(len(out)):
        state = (1103515245 * state + 12345) % 2**32
        out[i] = state
        state = (state * 69069 + 1) & 0xFFFFFFFF
        odd += state >> 9 & 1
    return state, odd


@fires(
    "jump_ahead",
    *[(3, 1021, 7, m) for m in MODULI],
    *[
        (kind(3), a, c, 1_000_003)
        for kind in (int, np.int64)
        for a, c in ((-5, 1), (2**43, 1), (2**45, 1), (9, -1), (9, MAX - 8_900_000))
    ],
)
def test_its_constants_may_be_variables(state, a, c, m):
    for _ in range(300):
        state = (state * a + c) % m
    return state


@fires(
    "jump_ahead",
    *[(ITEMS, 31, m) for m in MODULI],
    *[(ITEMS * 0, 31, 2**45 + k) for k in range(1, 9)],
    *[(with_odd(x), a, 1_000_003) for x in (-9, 2**55, MAX) for a in (31, 2**45)],
)
def test_a_hash_is_horner_s_rule(items, a, m):
    code = np.int64(7)
    for item in items:
        code = (code * a + item) % m
    masked = 5381
    for item in items:
        masked = (int(item) + 33 * masked) & 0xFFFFFFFFFF
    return code, masked


@trap(ITEMS, 1009, natively=True)
def test_what_is_not_one_congruence(items, m):
    a = b = c = d = e = f = g = h = seen = 5
    for _ in items:
        a = (a * a + 1) % m
    for _ in items:
        b = (b * 7 + 1) & 1010
    i = 0
    while i < len(items):
        c = (c * i + 1) % m
        i += 1
    for _ in items:
        d = ((d * 7 + 1) % m * 5 + 2) % 1013
    for item in items:
        e = (e * 7 + int(item)) % m
        seen += e
    for item in items:
        f = ((f * 7 + int(item)) % m * 3 + 1) % m
    while i < 2 * len(items):
        i += 1
        g = (g * 7 + 1) % m
        if i & 1:
            continue
        g = (g * 3 + 1) % m
    for _ in items:
        h = 1009 % (h * 3 + 1)
    return a, b, c, d, e, f, g, h, seen
