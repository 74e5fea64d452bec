import numpy as np

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import fires, trap


def reals(*shape):
    return np.random.default_rng(len(shape)).random(shape)


@fires(
    "jam_rows",
    *[(reals(n, k), reals(k, m), reals(n, m)) for n, k, m in [(5, 6, 2), (9, 11, 37), (3, 3, 3)]],
    (reals(8, 8), reals(8, 0), reals(8, 0)),
    (reals(8, 8), reals(8, 9), reals(6, 9)),
)
def test_a_product_keeps_the_order_of_each_sum(a, b, c):
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def convolve(signal, taps, out):
    for k in range(len(taps)):
        for i in range(len(out)):
            out[i] += taps[k] * signal[i + k] * 0.125
            out[i] -= out[i] * 0.25


def test_arrays_that_overlap():
    compiled = hooplc.jit(convolve)
    assert "jam_rows" in {each.rule for each in compiled.compile_for(*[reals(9)] * 3).rewrites}
    for start in (0, 3, 20, 40, 60):
        got, want = reals(99), reals(99)
        for function, items in ((compiled, got), (convolve, want)):
            function(items[:40], items[40:49], items[start : start + 30])
        assert got.tobytes() == want.tobytes()


@marked(reals(9), reals(9, 9), 9, np.ones(9, np.float32))
def test_only_an_update_of_the_same_row(y, g, n, rounded):
    for k in range(n):  # -jam_rows
        for j in range(n):
            rounded[j] += g[k, j]
    for k in range(n):  # -jam_rows
        for j in range(n):
            if j != n // 2:
                y[j] += g[k, 0]
    for k in range(n):  # +jam_rows
        for j in range(n):
            y[j] += g[k][j]
    for k in range(n):  # -jam_rows
        for j in range(n):
            g[k, j] += y[j]
    for k in range(n):  # -jam_rows
        for j in range(n):
            y[j] = g[k, j]
    for k in range(n):  # -jam_rows
        for j in range(3):
            y[j] += g[k, j]


@trap(reals(5, 5), reals(5, 5))
def test_a_factor_that_earlier_updates_change(b, c):
    for i in range(len(c)):
        for k in range(len(b)):
            factor = c[i, k]
            for j in range(len(b)):
                c[i, j] -= factor * b[k, j]


@trap(reals(12), reals(5, 5), np.arange(5), np.arange(5, dtype=np.uint8))
def test_updates_that_lanes_cannot_make_in_turn(y, g, counts, octets):
    for k in range(len(g)):
        for j in range(k, k + len(g)):
            y[j] = y[j] * 0.5 + k
    for k in range(len(g)):
        for j in range(len(g)):
            counts[j] = counts[j] * 2 + counts[0] - k
    for k in range(len(g)):
        for j in range(len(g)):
            octets[j] = octets[j] // 2 + np.uint64(200)
    for k in range(len(g)):
        for j in range(len(g)):
            item = y[j]
            if j % 2:
                item *= 0.5
            y[j] = item + g[k, j]


@trap(np.arange(5, dtype=np.float32), reals(5, 5), np.arange(5))
def test_an_item_that_is_rounded_or_stays_put(y, g, counts):
    for k in range(len(g)):
        for j in range(len(g)):
            y[j] = y[j] * np.float64(1.1) + g[k, j]
    for k in range(len(g)):
        for j in range(len(g)):
            counts[0] = (counts[0] << 1) - (j ^ k)


@trap(reals(5), reals(5), reals(5, 5))
def test_what_must_stay_in_the_inner_loop(y, x, g):
    for k in range(len(g)):
        for j in range(len(g)):
            t = x[k]
            y[j] += t
            t = x[0]
            g[k, 0] = g[k, 0] + 1
            y[j] *= t + g[k, 0]


@trap(np.arange(40), np.ones((4, 80), int), 1, natively=True)
def test_another_store_may_depend_on_the_inner_loop(y, g, gap):
    for k in range(len(g)):
        for j in range(len(y)):
            y[j] += k
            g[k, j + 2] = g[k, j] + y[j]
