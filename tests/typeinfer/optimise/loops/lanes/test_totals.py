import math

import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, fires, spoilt, trap

DRAWN = np.random.default_rng(0).random(3000)
TIES = np.resize([1.0, 3.0, 2.0, 2.0, 2.0, 2.0, 4.0] + [2.0] * 40, 900)
"""Beyond 2**53, adding an odd number is a tie."""
ODD = 0.0, -0.0, math.inf, -math.inf, math.nan
STARTS = *ODD, 1024.0, -1500.0, 5e-324, 1.7e308


def with_odd(value):
    return np.where(np.arange(3000) == 2000, value, DRAWN)


@fires(
    "vectorise_sum",
    (DRAWN[:400], 3000.0),
    *[
        (items, start)
        for items in (DRAWN, DRAWN - 0.5, -DRAWN * 1e-320, DRAWN * 1e305)
        for start in STARTS
    ],
    *[(with_odd(x), 0.0) for x in (-1e3, 1e9, math.inf, math.nan)],
    (TIES, 2.0**53 + 2**20),
    (DRAWN.astype(np.float32), np.float32(0)),
)
def test_a_sum_has_the_bits_of_adding_in_order(a, total):
    for x in a:
        total += x
    return total


@fires(
    "vectorise_sum",
    *[
        (-DRAWN[:400].astype(kind), kind(start))
        for kind in (np.float64, np.float32)
        for start in ODD
    ],
)
def test_a_total_to_which_nothing_is_added_stays_as_it_was(a, total):
    for x in a:
        if x > 0:
            total += x
    return total


@fires("vectorise_sum", (DRAWN[:400], 900.0), *[(with_odd(x), -1.0) for x in (0.0, 1e200)])
def test_addends_may_be_powers_and_may_be_left_out(a, total):
    count, greatest = 0, 0.0
    for i in range(len(a)):
        x = float(a[i])
        if x > 0.2:
            total = x**2 + total - 0.1 * x**3
            count += 1
        greatest = max(greatest, x)
    return total, count, greatest


CLOSE_CALLS = [
    x for x in np.random.default_rng(1).uniform(1, 1.4, 20_000).tolist() if x**2 != x * x
]


@fires(
    "vectorise_sum",
    *[(np.append(np.zeros(260), [x] + [0.0] * 40), 70.0) for x in [1, *CLOSE_CALLS]],
)
def test_both_ends_of_a_power_must_round_alike(a, total):
    for x in a:
        total += x**2
    return total


@fires(
    "vectorise_sum",
    *[(spoilt(x), start) for x in (9, 2**31, 2**30) for start in (0, MAX - 99_000, -MAX)],
    (np.resize([2**31 - 1, 1 - 2**31], 70), 0),
)
def test_a_sum_of_ints_overflows_where_it_did(a, total):
    for i in range(len(a)):
        total += int(a[i]) * abs(int(a[i]))
        total -= int(a[i]) * 2
    return total


@fires("vectorise_sum", (np.ones(64, int), 0), (np.repeat([2**30, -(2**30)], 32), 0),
       (np.repeat([1, -1], 32), MAX - 9))  # fmt: skip
def test_a_sum_of_ints_overflows_on_its_way_to_a_total_that_fits(a, total):
    for i in range(len(a)):
        total += int(a[i]) * int(a[0]) * int(a[0])
    return total


@trap(np.append(np.zeros(256), DRAWN[:144]), np.float64(3000), natively=True)
def test_a_total_that_is_seen_on_the_way(a, start):
    total, seen, sums = start, np.zeros(400), np.zeros(400)
    for i in range(400):
        total += a[i]
        sums[i] = total
    other, last, greatest = start, start, a.max()
    for i in range(400):
        seen[i] = last
        last = other
        other = last + a[i]
        greatest = max(greatest, a[i])
    product = start
    for x in a:
        product *= 1 + x / 1e6
    return sums, seen, other, product


@marked(np.ones((9, 9)), np.ones(9))
def test_only_a_long_sum_that_waits_for_its_additions(g, a):
    total, count = 0.0, 0
    for i in range(len(g)):
        part = 0.0
        for j in range(i):  # -vectorise_sum
            part += g[i, j]
        a[int(part)] = 0
    for x in a:  # -vectorise_sum
        count += x > 0
    previous = 0.0
    for i in range(len(a)):  # -vectorise_sum
        total += a[i] * previous
        previous = float(a[i])
    for x in a:  # -vectorise_sum +vectorise_addends
        total += 1 / np.sqrt(x)
    return total, count
