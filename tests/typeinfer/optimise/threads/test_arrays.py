"""Which uses of arrays leave a loop's iterations independent, or need a copy for each chunk."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import hooplc
from hooplc import prange
from lower.runtime.threads import POOL
from tests.threads import (
    assert_as_range,
    assert_declined,
    assert_threaded,
    eagerly,
    integers,
    reals,
    reasons,
    threaded_lines,
)

WEIGHTS = np.array([1.0, 2.0, 4.0, 8.0])


def assert_all_threaded(count, function, *cases, **options):
    compilation = assert_as_range(function, *cases, **options)
    assert len(threaded_lines(compilation)) == count, reasons(compilation)


def test_rows_columns_and_blocks():
    def parts(a, flat, size, pieces):
        n, m = a.shape
        for i in prange(n):
            row = a[i]
            row[1:] = row[:-1] * 2
            a[i] += WEIGHTS
        for j in prange(m):
            a[:, j] -= a[0, j]
        for i in prange(n):
            for j in range(m):
                flat[i * m + j] += a[i, j]
        for block in prange((len(flat) + size - 1) // size):
            for k in range(block * size, min(block * size + size, len(flat))):
                flat[k] += block
        for piece in prange(pieces):
            flat[piece * len(flat) // pieces : (piece + 1) * len(flat) // pieces] *= 2
        for i in prange(1, n):
            a[i, :] -= a[0] * a[i, 0]
        for i in prange(n):
            flat[2 * i] = flat[2 * i + 5]

    assert_all_threaded(7, parts, (reals(9, 4), reals(36), 5, 7), interpreted=True)


def test_two_axes_together():
    def pairs(a, layers, t):
        n = len(a)
        for i in prange(n):
            for j in range(i, n):
                a[i, j] = a[j, i] = a[i, j] + i
        for k in prange(2 * n * n):
            layer, rest = divmod(k, n * n)
            layers[layer, rest // n, rest % n] += k
        for i in prange(1, n):
            layers[(t + 1) % 2, i] = layers[t % 2, i - 1]

    assert_all_threaded(3, pairs, (reals(6, 6), reals(2, 6, 6), 3), backend="interpreter")


def test_indices_from_data_are_inspected():
    def sparse(ends, order, values):
        for i in prange(len(order)):
            for k in range(ends[i], ends[i + 1]):
                values[k] = values[k] * 2 + i
        for i in prange(len(order)):
            for _ in range(2):
                values[order[i]] = values[order[i]] * 2 + i

    def case(ends, order):
        return np.array(ends), np.array(order), np.arange(9)

    cases = case([0, 3, 3, 9], [8, 0, 4]), case([0, 5, 2, 7], [1, 3, 1]), case([-3, 0, 8], [-1, 8])
    assert_all_threaded(2, sparse, *cases, interpreted=True)


def test_two_places_from_a_table():
    def shift(order, a):
        for i in prange(len(a) - 1):
            a[order[i]] = a[order[i + 1]]

    assert_as_range(shift, (np.arange(99), reals(99, 2)))


def test_an_inspected_array_is_not_the_one_that_is_stored_to():
    def redirect(order, renamed, out):
        for i in prange(len(order)):
            renamed[i] = 0
            for _ in range(2):
                out[order[i]] = i

    assert_threaded(redirect, lambda: (*[np.arange(9)] * 2, np.zeros(9)))


class Bodies(NamedTuple):
    position: np.ndarray
    speed: np.ndarray


def test_calls_tuples_and_new_arrays():
    @hooplc.jit(promote=True)  # and so it is not inlined
    def move(bodies, i):
        for k in range(bodies.position.shape[1]):
            bodies.position[i, k] += bodies.speed[i, k]

    @hooplc.jit(promote=True)
    def second_half(row):
        return row[len(row) // 2 :]

    def depth(n):
        return 0 if n < 2 else 1 + depth(n // 2)

    def step(bodies, out):
        for i in prange(len(out)):
            move(bodies, i)
            ordered = np.sort(bodies.speed[i])
            ordered[0] = depth(i)
            second_half(out[i])[:] = np.dot(ordered, WEIGHTS)

    assert_threaded(step, lambda: (Bodies(reals(9, 4), reals(9, 4, seed=1)), np.zeros((9, 4))))


def test_overlap_is_tested_when_the_loop_runs():
    def shift(source, target, gap):
        for i in prange(len(source) - gap):
            target[i] = source[i] + 1
        for i in prange(len(source) - gap):
            source[i + gap] = source[i] * 3
        for i in prange(1, len(source)):
            target[i] = source[i - 1] + 1

    def views(first, second, gap=1):
        return lambda: ((both := np.arange(2001))[first], both[second], gap)

    one_item = lambda: (np.arange(2000), as_strided(np.zeros(1, int), (2000,), (0,)), 1)  # noqa: E731
    whole, left, right = slice(None), slice(-1), slice(1, None)
    cases = views(left, right), views(whole, whole), views(left, left, 1500), one_item
    assert_all_threaded(3, shift, *cases)


def test_an_index_that_counts_from_the_end():
    def twice(a, start):
        for i in prange(start, len(a)):
            a[i] = a[i] * 2 + i

    assert_threaded(twice, (np.arange(3000), -3000), (np.arange(30), 0))


def test_totals_in_arrays():
    def totals(a, labels, counts, sums, columns, peaks):
        for i in prange(len(a)):
            counts[labels[i]] += 1
            counts[labels[i] // 2] = counts[labels[i] // 2] - 2
            sums[labels[i]] += a[i]
            columns += a[i]
            peaks[labels[i]] = max(peaks[labels[i]], i % 11)

    def case(n):
        made = np.ones(3, np.int32), np.ones((3, 4)), -np.zeros(4), np.zeros(3, int)
        return reals(n, 4), integers(3, n), *made

    assert_threaded(totals, case(40), case(0), interpreted=True)


def test_extremes_of_floats_in_an_array():
    def peaks(a, labels, top):
        for i in prange(len(a)):
            top[labels[i]] = max(top[labels[i]], a[i])

    a = np.array([-0.0, np.nan, 0.0, -3, 2, np.nan, 1] * 6)
    assert_threaded(peaks, (a, np.arange(42) % 14, np.array([-1, np.nan] * 7)), interpreted=True)


def test_a_row_with_a_mask_or_a_table():
    def rows(a, out, columns):
        for i in prange(len(a)):
            chosen = a[i] > 0
            out[i, chosen] = a[i, chosen]
            out[i, columns] += 1

    assert_threaded(rows, (reals(40, 4), np.zeros((40, 4)), np.array([3, 1])))


def test_indices_that_count_from_the_end():
    def mirror(a, out):
        for i in prange(len(a)):
            out[-i - 1] = a[i] + 1

    cases = (reals(40), np.zeros(40)), (reals(41), np.zeros(40)), lambda: [reals(40)] * 2
    assert_threaded(mirror, *cases)
    with eagerly():
        hooplc.jit(mirror)(*cases[0])
        assert POOL.size == 3


PARTICLE = np.dtype([("x", "f8"), ("v", "f8"), ("trail", "f8", 40)])


def test_records():
    def move(particles):
        for i in prange(len(particles)):
            one = particles[i]
            one["v"] = i
            particles["x"][i] += particles[i]["v"]
            one["trail"][:2] = one["x"]
        return particles["x"].copy(), particles["trail"].copy()

    assert_threaded(move, lambda: (np.ones(40, PARTICLE),), interpreted=True)


def test_a_field_of_the_last_record_overlaps_the_records():
    def follow(particles, trail):
        for i in prange(1, len(trail)):
            trail[i] = particles[0]["trail"][i - 1] + 1

    assert_threaded(follow, lambda: (one := np.zeros(1, PARTICLE), one[0]["trail"]))


def test_records_that_depend_on_each_other():
    def follow(particles):
        for i in prange(1, len(particles)):
            particles[i]["x"] = particles["x"][i - 1] + 1

    assert_declined("an item of `particles` that", follow, lambda: (np.zeros(9, PARTICLE),))


def test_a_total_has_just_the_stores_before_an_exception():
    def count(labels, counts):
        for i in prange(len(labels)):
            counts[labels[i]] += 1

    labels, counts = integers(4, 3000), np.zeros(4, int)
    labels[2001] = 4
    with eagerly():
        compiled = hooplc.jit(count)
        with pytest.raises(IndexError):
            compiled(labels, counts)
        assert list(counts) == list(np.bincount(labels[:2001]))
        counts.flags.writeable = False
        with pytest.raises(ValueError, match="read-only"):
            compiled(labels, counts)


def test_a_total_is_not_read_under_another_name():
    def count(totals, same, out):
        for i in prange(len(out)):
            totals[i, 0] += 1
            totals[0, 1] += 1
            out[i] = same[i, :1].sum()

    assert_threaded(count, lambda: (*[np.zeros((99, 2))] * 2, np.zeros(99)))


def test_scratch_arrays():
    def scratch(a, whole, longer, vector, difference):
        out = np.empty(len(a))
        for i in prange(len(a)):
            whole[:] = a[i]
            whole[i % 4] = 0
            for j in range(a.shape[1]):
                longer[j] = a[i, j] * 2
                longer[j] += 1
            longer[1] = 5
            vector[0], vector[1], vector[2] = i, 1.0, a[i, 0]
            vector *= 2
            np.subtract(a[i], a[0], difference)
            out[i] = whole.sum() + longer.sum() + vector.sum() + difference[1]
        return out

    assert_threaded(
        scratch, (reals(40, 4), reals(4), reals(6), reals(3), reals(4)), interpreted=True
    )


def neighbour(a, s):
    for i in prange(1, len(a)):
        a[i] += a[i - 1]


def scatter(a, s):
    for i in prange(len(a)):
        s[i % 4] = i


def overlapping_windows(a, s):
    for i in prange(len(a) // 2):
        a[2 * i : 2 * i + 3] *= 2


def transposed(a, s):
    for i in prange(4):
        a.T[i][:4] = a[i] + 1


def one_of_two_rows(a, s):
    for i in prange(1, len(a)):
        row = a[i] if s[i % 4] > 0 else a[i - 1]
        row[0] = row[0] * 2 + 1


def through_a_view_that_a_call_gives(a, s):
    for i in prange(len(a)):
        np.ravel(s)[0] = np.atleast_1d(s)[0] * 2 + i


def total_that_is_read(a, s):
    for i in prange(len(a)):
        s[0] += 1
        a[i] = s[0]


def total_whose_old_value_is_used(a, s):
    for i in prange(len(a)):
        old = s[i % 4]
        s[i % 4] = old + 1
        a[i] = old


def total_of_another_item(a, s):
    for i in prange(len(a)):
        s[i % 4] = s[i % 3] + 1


def sums_and_products(a, s):
    for i in prange(len(a)):
        s[i % 4] += 1
        s[i % 3] *= 2


def scaled_in_place(a, s):
    for _ in prange(len(a)):
        s *= 2


def read_before_it_is_filled(a, s):
    for i in prange(len(a)):
        first = s[0]
        s[:] = a[i]
        a[i] = first


def filled_only_sometimes(a, s):
    for i in prange(len(a)):
        if i % 3 == 0:
            s[:] = a[i]
        a[i] = s


def read_while_it_is_filled(a, s):
    for i in prange(len(a)):
        for j in range(4):
            s[j] = a[i, j]
            a[i, j] = s[3 - j]


def filled_until_a_break(a, s):
    for i in prange(len(a)):
        for j in range(4):
            s[j] = a[i, j]
            if j == i % 4:
                break
        a[i] = s


def filled_at_every_other_item(a, s):
    for i in prange(len(a)):
        s[::2] = a[i, 0]
        s[1] += s[0]
        a[i] = s


def stored_beyond_what_is_filled(a, s):
    for i in prange(len(a)):
        s[:2] = a[i, 0]
        s[3] += s[0]
        a[i] = s


def added_and_scaled(a, s):
    for i in prange(len(a)):
        s += a[i]
        s[i % 4] *= 2


def truncated_as_it_is_added(a, s):
    whole = np.ones(2, np.int64)
    for i in prange(len(a)):
        whole[0] += a[i, 0]
    return whole


def greatest_of_floats(a, s):
    for i in prange(len(a)):
        s[0] = max(a[i, 0], s[0])


def filled_with_a_gap(a, s):
    for i in prange(len(a)):
        s[0], s[2] = 1, 2
        s[1] += s[0]
        a[i] = s


def filled_before_the_exit(a, s):
    for i in prange(len(a)):
        j = 0
        while True:
            s[j] = a[i, j]
            if j >= 3:
                break
            j += 1
        a[i] = s


def filled_by_a_loop_that_may_not_run(a, s):
    for i in prange(len(a)):
        for _ in range(len(a) - 12):
            s[0] = 1
        s[0] = s[0] * 2 + i


def filled_by_twos(a, s):
    for i in prange(len(a)):
        for j in range(2):
            s[2 * j] = 1
        s[1] = s[1] * 2 + i


def a_table_before_the_counter(a, s):
    rows = np.array([0, 1])
    for i in prange(4):
        a[rows][:, i] = 1
        a[None, 0][0, i] = a[None, i][0, 0] + 1


def table_that_changes(a, s):
    order = np.arange(12)
    for i in prange(len(a)):
        order[i] = 0
        a[order[i]] = i


@pytest.mark.parametrize(
    "function",
    [
        neighbour,
        scatter,
        overlapping_windows,
        transposed,
        one_of_two_rows,
        through_a_view_that_a_call_gives,
        total_that_is_read,
        total_whose_old_value_is_used,
        total_of_another_item,
        sums_and_products,
        scaled_in_place,
        read_before_it_is_filled,
        filled_only_sometimes,
        read_while_it_is_filled,
        filled_until_a_break,
        filled_at_every_other_item,
        stored_beyond_what_is_filled,
        added_and_scaled,
        truncated_as_it_is_added,
        greatest_of_floats,
        filled_with_a_gap,
        filled_before_the_exit,
        filled_by_a_loop_that_may_not_run,
        filled_by_twos,
        a_table_before_the_counter,
        table_that_changes,
    ],
)
def test_iterations_that_share_an_item(function):
    assert_declined("no iteration depends on another, but", function, (reals(12, 4), reals(4)))


def test_the_remark_names_the_array_and_both_lines():
    def lagging(a):
        for i in prange(1, len(a)):
            before = a[i - 1]
            a[i] = before

    line = lagging.__code__.co_firstlineno
    reason = f"line {line + 2} may read an item of `a` that line {line + 3} stores to in another"
    assert_declined(reason, lagging, (reals(9),))
