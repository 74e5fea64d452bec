import math

import numpy as np

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, fires, spoilt, trap

UP = np.arange(1, 41)
ZEROS = np.zeros(40, int)


@fires(
    "mask_lanes",
    (UP[:18], ZEROS),
    *[(UP[:size], ZEROS) for size in (7, 8, 40)],
    (spoilt(2**62 + 1, 21, 40), ZEROS),
    (spoilt(2**58, 21, 40), ZEROS),
    (UP, ZEROS[:19]),
)
def test_lanes_end_at_different_times_and_raise_after_the_same_stores(starts, out):
    longest = 0
    for i in range(len(starts)):
        n, steps = int(starts[i]), 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        out[i] = steps
        longest = max(longest, steps)
    return longest


@fires("mask_lanes", (UP[:16], 99), (spoilt(0, 5, 40), 8), (spoilt(0, 21, 40), 60))
def test_an_iteration_that_is_never_reached_need_not_end(starts, enough):
    total = 0
    for start in starts:
        n, steps = int(start), 0
        while n != 1:
            n, steps = n // 2 if n % 2 == 0 else n + 1, steps + 1
        total += steps
        if total > enough:
            break
    return total


@fires("mask_lanes", (UP[:18] / 9, 5), (UP / 9, 0), (UP / 9, 50), (-UP / 9, 9), (UP * np.nan, 3))
def test_each_lane_leaves_by_its_own_way(points, most):
    escaped = stayed = 0
    for c in points:
        z = complex(c - 2, 0.25)
        for k in range(most):
            z = z * z + (c - 2)
            if z.real > 30:
                escaped += k
                break
            if z.imag == -1.5:
                return -1, -1
        else:
            stayed += 1
    return escaped, stayed


@fires("mask_lanes", (UP[:17], 0), (UP, 9), *[(UP, MAX - room) for room in (0, 40, 400, 2**60)])
def test_lanes_add_their_parts_to_a_total(a, total):
    is_odd = False
    for x in a:
        y = x * 1.0
        while y > 1.5:
            y, total = math.sqrt(y), total + 3
            if y == 3:
                is_odd = True
    return total, is_odd


@fires("mask_lanes", (UP[:20] / 7, np.zeros(16)), (UP / 7, np.zeros(40)), (UP / 7, np.zeros(50)))
def test_a_lane_that_has_finished_may_point_past_the_end(x, out):
    for lag in range(len(out)):
        total = 0.0
        for i in range(len(x) - lag):
            total += x[i] * x[i + lag]
        out[lag] = total


@fires("mask_lanes", (UP * 2, UP[:17], 40), (UP * 2, UP * 3, 40), (UP, UP * 3, 45), (UP[:0], UP, 4))
def test_lanes_check_what_they_gather(a, keys, size):
    for i in range(len(keys)):
        low, high = 0, size
        while low < high:
            middle = (low + high) // 2
            if a[middle] < keys[i]:
                low = middle + 1
            else:
                high = middle
        keys[i] = low


@fires(
    "vectorise_addends",
    (UP[:20] * 1.0, np.zeros(40)),
    *[(spoilt(odd, 29, 40), np.zeros(40)) for odd in (-1.0, 0.0, math.inf, 1e300)],
)
def test_addends_are_added_in_order(a, sums):
    total = 0.0
    for i in range(len(a)):
        total += 1.0 / math.sqrt(a[i])
        sums[i] = total


@fires(
    "vectorise_addends",
    *[(spoilt(x, 29, 40).astype(kind) / 7,) for kind in "df" for x in (0.0, math.inf)],
)
def test_numpy_s_own_loop_runs_on_the_lanes_that_call_it(a):
    total = np.float64(0)
    for x in a:
        if x > 0.5:
            total += np.log(x) * np.tanh(x)
    return total


@fires("mask_lanes", *[(UP % 3, np.array([1, 2, 0]), extra) for extra in (0, 1, 2)])
def test_a_pattern_is_tried_at_many_places_at_once(text, pattern, extra):
    count = 0
    for i in range(len(text) - len(pattern) + 1 + extra):
        for k in range(len(pattern)):
            if text[i + k] != pattern[k]:
                break
        else:
            count += 1
    return count


@marked(np.ones(9), np.ones((9, 9)), 9)
def test_only_slow_work_goes_into_lanes(a, g, n):
    total, count = 0.0, 0
    for i in range(n):  # +vectorise_addends
        total += math.sqrt(g[i][0]) / a[i]
    for i in range(n):  # -vectorise_addends
        total += a[i] * a[i]
    for i in range(12):  # -vectorise_addends
        total += math.sqrt(a[i]) / a[i]
    for i in range(n):  # -mask_lanes
        for j in range(n):
            count += i ^ j
    for i in range(n):  # -mask_lanes
        row = 0.0
        for j in range(int(a[i]), n):
            row += g[i, int(a[j])]
        total += row
    return total, count


# Each of these needs something from an earlier iteration, which lanes would not see.


@trap(np.full(20, 9.0), np.full(20, 9.0))
def test_a_load_of_what_was_just_stored(a, b):
    total = 0.0
    for i in range(1, len(a)):
        a[i] = total = total + math.sqrt(a[i - 1]) / (i + 0.5)
    for i in range(len(b)):
        b[i] = total
        total += math.sqrt(b[i]) / (i + 0.5)


@trap(UP[:20] * 9.0)
def test_an_inner_loop_that_loads_what_was_stored(a):
    for i in range(1, len(a)):
        x = i * 9.0
        while x > 2.0:
            x = math.sqrt(x) - a[i - 1] / 1000
        a[i] = x


@trap(UP[:20] * 9.0)
def test_a_store_by_other_means(a):
    total = 0.0
    for i in range(len(a)):
        total += math.sqrt(a[i]) / (i + 0.5)
        a[:] = total


@trap(40, 2)
def test_a_variable_that_is_carried(n, step):
    total, scale = 0.0, 1.0
    for i in range(n):
        total += math.sqrt(i * scale) / (i + 0.5)
        scale += 1
    k = 0
    for _ in range(0, n, step):
        total += math.sqrt(k) / (k + 0.5)
        k += 1
    return total


@trap(UP[:17] * 9.0)
def test_totals_that_are_not_only_added_to(a):
    doubled = read = mixed = 1
    for x in a:
        while x > 2.0:
            x, doubled = math.sqrt(x), doubled + 1
        doubled += doubled % 3
    for x in a:
        while x > 2.0:
            x = math.sqrt(x) - read / 9
            read += 1
    for x in a:
        while x > 2.0:
            x = math.sqrt(x)
            mixed ^= int(x)
    return doubled, read, mixed


@trap(UP[:16] * 9.0)
def test_a_total_that_passes_through_another_variable(a):
    count = last = 0
    for x in a:
        while True:
            x = math.sqrt(x)
            last = count + 1
            count = last
            if x < 2.0:
                break
    return last


@trap(UP[:17] * 9.0)
def test_a_total_that_two_loops_add_to(a):
    count = 0
    for x in a:
        y = x
        while x > 2.0:
            x = math.sqrt(x)
            count += 1
        while y > 3.0:
            y = math.sqrt(y)
            count += 1
    return count


@trap(UP[:17] * 9.0, MAX - 20, MAX // 2)
def test_a_total_that_overflows(a, count, step):
    for x in a:
        while x > 2.0:
            x = math.sqrt(x)
            count += 1
    return count


@trap(np.full(17, 3.0), MAX // 2)
def test_parts_that_overflow(a, step):
    count = 0
    for x in a:
        while x > 2.0:
            x = math.sqrt(x)
            count += step
    return count


@trap(UP[:17] * 9.0)
def test_flags_that_are_read_or_reset(a):
    seen = last = 0
    total = 0.0
    for x in a:
        while x > 2.0:
            x = math.sqrt(x) - seen
            if x == 3:
                seen = 1
        total += x
    for x in a[1:]:
        while x > 2.0:
            x = math.sqrt(x)
            if x == 6:
                last = 1
            if x == 12:
                last = 2
    return seen, last, total


@trap(UP[:20] * 1.0, 0)
def test_a_variable_that_may_be_unbound(a, n):
    total = 0.0
    if n:
        scale = 2.0
    for i in range(len(a)):
        total += math.sqrt(a[i]) / (scale if i > 99 else i + 0.5)
    return total


@trap(UP[:9] * 9.0)
def test_a_load_that_only_some_lanes_made_before(a):
    total = 0.0
    for i in range(16):
        x, at = 99.0, i * i // 9
        while x > 2.0:
            if x < 0:
                x = a[at]
            x = math.sqrt(math.sqrt(math.sqrt(x + a[at]))) / 2
        total += x
    return total


@trap(20)
def test_inner_loops_of_different_lengths(n):
    total = 0.0
    for i in range(n):
        x = 9.0
        for _ in range(i):
            x = math.sqrt(x) + 1
        total += x
    return total


@trap(UP[:20].astype(">f8"), UP.reshape(20, 2) * 1.0)
def test_what_lanes_cannot_hold(swapped, g):
    total = 0.0
    for i in range(len(g)):
        total += math.sqrt(swapped[i]) / (i + 0.5)
    for i in range(len(g)):
        total += math.sqrt(g[i][...][0]) / (i + 0.5)
    return total


def test_a_constant_that_no_lane_can_hold():
    def total_of(n):
        total = 0.0
        for i in range(n):
            total += math.sqrt(i + (2**70 if i > 99 else 1)) / (i + 0.5)
        return total

    assert hooplc.jit(total_of)(40) == total_of(40)
