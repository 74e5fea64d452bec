"""The variables that a threaded loop may carry, and those that keep it on one thread."""

import math

import numpy as np
import pytest

import hooplc
from hooplc import prange
from tests.threads import (
    assert_as_range,
    assert_declined,
    assert_threaded,
    eagerly,
    integers,
    reals,
)

NAN = math.nan


def test_totals_of_every_kind():
    def totals(a, x):
        count, added, product, every, some, parity = 3, np.int8(5), 1.0, -1, 0, 0
        least, most, turns, zero = 99, np.int64(-1), 1j, -0.0
        for i in prange(len(a)):
            if a[i] > 20:
                count += 1
            count -= 2
            added = np.int8(a[i]) + added
            product *= 2.0 if x[i] > 0 else 0.5
            every &= int(a[i]) | 9
            some |= int(a[i])
            parity ^= int(a[i])
            least, most = min(least, int(a[i])), np.maximum(a[i], most)
            turns += complex(x[i], 1)
            zero += -0.0
        return count, added, product, every, some, parity, least, most, turns, zero

    cases = [(integers(50, n), reals(n)) for n in (40, 2, 1, 0)]
    assert_threaded(totals, *cases, interpreted=True)


def test_extremes_of_complex_numbers_start_from_infinities():
    def extremes(z, tops):
        least, most = z[0] * -1e50, z[0]
        for i in prange(len(z)):
            least, most = np.minimum(least, z[i] * -1e50), np.maximum(most, z[i])
            tops[i % 2] = np.maximum(tops[i % 2], z[i])
        return least, most

    assert_threaded(extremes, (reals(40) - 9 + 1j, np.full(2, -99 + 0j)), interpreted=True)


def test_a_total_that_some_iterations_are_sure_to_make_numpys():
    def total_of(x, first, second):
        total = 0.0
        for i in prange(len(x)):
            if i == first:
                total += x[i]
            else:
                total += x[i] if i == second else 1.0
        return total

    assert_threaded(total_of, *[(reals(40), *at) for at in [(-1, -1), (30, -1), (-1, 30)]])


def test_extremes_of_floats_meet_nan_as_they_do_in_order():
    def extremes(x, start):
        keeps = forgets = passes = best = least = start
        where = -1
        for i in prange(len(x)):
            keeps, forgets = max(keeps, x[i]), max(x[i], forgets)
            passes = np.minimum(passes, x[i])
            if x[i] > best:
                best, where = x[i], i
            least = x[i] if x[i] < least else least
        return keeps, forgets, passes, best, where, least

    rows = [9] * 5 + [NAN] + [2] * 40, [1, 2, NAN], [-1, -0.0, 0.0, -2], [NAN, 5, 5, 1]
    cases = [(np.array(row, float), np.float64(start)) for row in rows for start in (-3, NAN)]
    assert_threaded(extremes, *cases, interpreted=True)


def test_extremes_keep_the_class_of_the_number_that_won():
    def extremes(x, a):
        keeps, forgets, first, last = 0.0, 0.0, 3, 3
        for i in prange(len(x)):
            keeps, first = max(keeps, x[i]), min(first, a[i])
            if i < 20:
                forgets = max(x[i], forgets)
                last = min(a[i], last)
        return keeps, forgets, first, last

    rows = [-1] * 40, [-1, -0.0, -2], [9] * 5 + [NAN] + [-2] * 40, [-1, 2, NAN], [-math.inf] * 3
    numbers = [np.full(46, 4), np.full(46, 3), integers(9, 46)]
    cases = [(np.array(row, float), a) for row in rows for a in numbers]
    assert_threaded(extremes, *cases, interpreted=True)


def test_a_total_of_subtotals_is_numpys_if_any_of_them_is():
    def total(x, counts):
        whole, top = 0.0, -1.0
        for i in prange(len(counts)):
            part = 0.0
            for j in range(counts[i]):
                part += x[j]
            whole += part
            top = max(top, part)
        return whole, top

    rows = [0] * 9, [0, 0, 3, 0, 0], [2, 0, 0], [0, 0, 1]
    assert_threaded(total, *((reals(4), np.array(row)) for row in rows), interpreted=True)


def test_a_sum_of_ints_overflows_only_if_the_running_total_does():
    def total(a, start):
        for i in prange(len(a)):
            start += int(a[i])
        return start

    swings = np.zeros(512, np.int64)
    swings[[0, 100, 101, 102]] = -(2**63), 2**62, 2**62, 2**62
    assert_threaded(total, (swings, 0), (swings[1:], -(2**63)), interpreted=True)
    with eagerly(), pytest.raises(OverflowError):
        hooplc.jit(total)(swings[1:], 0)


def test_the_best_so_far_keeps_the_first_or_the_last_of_equals():
    def best(a, labels):
        first, last, low, at, label, place = -1, -1, 99, 0, np.int64(-1), (0, 0)
        for i in prange(len(a)):
            for j in range(a.shape[1]):
                if int(a[i, j]) > first and j != 1:
                    first, place = int(a[i, j]), (i, j)
            if last <= int(a[i, 0]):
                last, at = int(a[i, 0]), i
            distance = abs(int(a[i, 1]) - 2)
            if distance >= low:
                continue
            low, label = distance, labels[i]
        return first, place, last, at, low, label

    assert_threaded(best, (integers(5, 40, 3), np.arange(40)), interpreted=True)


def test_last_values_and_other_induction_variables():
    def walk(a, out, step):
        k, found = 1, None
        for i in prange(len(a) - 1, -1, -2):
            out[k] = a[i]
            k += 2
            if a[i] % 7 == 0:
                last, found = i, a[i]
        for j in prange(0, len(a), step):
            out[j] += 1
        return found, k, i, j, last

    cases = [(integers(50, 40), np.zeros(41), 3), (np.ones(9, int), np.zeros(11), 1)]
    assert_threaded(walk, *cases, (integers(50, 9), np.zeros(11), -1), interpreted=True)


def test_the_counter_of_an_inner_loop_that_breaks():
    def escape(out, limit):
        for i in prange(len(out)):
            for j in range(out.shape[1]):
                for k in range(limit):
                    if k * k > i + j:
                        break
                out[i, j] = k
        return k

    cases = [(np.zeros((40, width)), limit) for width in (3, 0) for limit in (5, 0)]
    assert_threaded(escape, *cases, interpreted=True)


def test_an_empty_inner_loop_leaves_the_last_iterations_value():
    def escape(out, limit):
        k = 7
        for i in prange(len(out)):
            for k in range(limit):  # noqa: B007
                pass
            out[i] = k
            k = i

    assert_threaded(escape, (np.zeros(40), 3), (np.zeros(40), 0))


def by_induction(a, n):
    k, total = 1, a[0]
    for _ in prange(n):
        total += a[k - 1] + a[k]
        k = k + 1


def by_a_test(a, n):
    for i in prange(n):
        a[i] = 1
        if a[i] > 1:
            raise ValueError


@pytest.mark.parametrize("function", [by_induction, by_a_test])
def test_no_later_iteration_trusts_what_an_earlier_one_passed(function):
    compilation = assert_as_range(function, (np.ones(3), 10**9))
    whole, chunk = compilation._program.graphs.values()
    assert "item[no " in str(whole["specialise"]) and "item[no " not in str(chunk["source"])


def running(a):
    total = 0
    for i in prange(len(a)):
        total += a[i]
        a[i] = total


def previous(a):
    before = a[0]
    for i in prange(len(a)):
        now = a[i]
        a[i], before = before, now


def mixed(a):
    total = np.int64(1)
    for i in prange(len(a)):
        total = (total + a[i]) * 3
    return total


def flipped(a):
    total = np.int64(1)
    for i in prange(len(a)):
        total = a[i] - total
    return total


def product_of_ints(a):
    total = len(a) - 7
    for _ in prange(len(a)):
        total *= 2**40
        total *= 2**40
    return total


def last_of_total(a):
    total = more = np.int64(0)
    for i in prange(len(a)):
        more = total + a[i]
        total = more
    return total, more


def records(a):
    best, count = np.int64(-1), 0
    for i in prange(len(a)):
        if a[i] > best:
            best = a[i]
            count += 1
    return count


def marks(a):
    best, out = np.int64(-1), np.zeros(len(a))
    for i in prange(len(a)):
        if a[i] > best:
            best, out[i] = a[i], 1
    return out


def other_than_the_key(a):
    best = np.int64(-1)
    for i in prange(len(a)):
        if a[i] > best:
            best = a[i] + 3
    return best


def fails_on_a_loser(a):
    best, share = np.int64(-1), 0
    for i in prange(len(a)):
        if a[i] > best:
            best, share = a[i], 100 // (int(a[i]) - 2)
    return share


def takes_nan(a):
    best = np.float64(-1)
    for i in prange(len(a)):
        x = a[i] / np.float64(a[i] != 2) * (a[i] != 2)
        if x <= best:
            continue
        best = x
    return best


def reports_total(a):
    total = 0
    for i in prange(len(a)):
        total += int(a[i])
        if a[i] == 1:
            raise ValueError(total)


def maybe_unbound(a):
    if len(a) > 99:
        scale = 2
    for i in prange(len(a)):
        if a[i] > 99:
            a[i] *= scale


def shows_the_test(a):
    best = np.int64(-1)
    for i in prange(len(a)):
        x = a[i]
        is_record = x > best
        a[i] = is_record
        if is_record:
            best = x


def stores_over_the_key(a):
    best = np.int64(-1)
    for i in prange(len(a)):
        x = a[i]
        a[i] = 0
        if x > best:
            best = a[i]
    return best


def also_assigned_elsewhere(a):
    best, where = np.int64(-1), 0
    for i in prange(len(a)):
        if a[i] == 3:
            where = -1
        if a[i] > best:
            best, where = a[i], i
    return where


def both_orders(a):
    top = 0.0
    for i in prange(len(a)):
        top = max(float(a[i]), top)
        top = max(top, float(a[i]) - 1)
    return top


def shows_the_extreme(a):
    top = 0
    for i in prange(len(a)):
        top = max(top, a[i])
        a[i] = top
    return top


def shows_the_class(a):
    total = 0
    for i in prange(len(a)):
        total += a[i] if a[i] > 6 else 0
        a[i] = isinstance(total, int)
    return total


def shows_the_class_of_a_counter(a):
    k = 0
    for i in prange(len(a)):
        a[i] = isinstance(k, int)
        k += np.int64(1) if i == 2 else 1
    return k


def becomes_a_python_number_again(a):
    k = np.int64(0)
    for i in prange(len(a)):
        assert k < 1000  # so that no check of overflow reads its tag
        k += np.int64(1) if i == 1 else 1
        if i == 4:
            k = int(k)
    return k


def after_loops_of_any_length(a):
    k = 0
    for i in prange(len(a)):
        for k in range(a[i] - 3):  # noqa: B007
            pass
        a[i] = k


def after_a_search_that_may_fail(a):
    k = 0
    for i in prange(len(a)):
        for j in range(4):
            if j == a[i]:
                k = j
        a[i] = k


def copies_two_types(a):
    either = a if len(a) > 3 else 1.5
    for _ in prange(len(a)):
        _copy = either


def assigns_two_types(a):
    either = a
    for i in prange(len(a)):
        either = i
    _copy = either


def keeps_an_array(a):
    part = a[:1]
    for i in prange(len(a)):
        part = a[i:]
    return part


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (running, f"line {running.__code__.co_firstlineno + 3} reads `total` as line"),
        (previous, "reads `before`"),
        (mixed, "reads `total`"),
        (flipped, "reads `total`"),
        (product_of_ints, "reads `total`"),
        (last_of_total, "`more` does not depend on `total` so far"),
        (records, "reads `best`"),
        (marks, "reads `best`"),
        (other_than_the_key, "reads `best`"),
        (fails_on_a_loser, "reads `best`"),
        (takes_nan, "reads `best`"),
        (reports_total, "no exception depends on `total` so far"),
        (maybe_unbound, "`scale` is sure to have a value"),
        (shows_the_test, "reads `best`"),
        (stores_over_the_key, "reads `best`"),
        (also_assigned_elsewhere, "reads `best`"),
        (both_orders, "reads `top`"),
        (shows_the_extreme, "reads `top`"),
        (shows_the_class, "reads `total`"),
        (shows_the_class_of_a_counter, "reads `k`"),
        (becomes_a_python_number_again, "reads `k`"),
        (after_loops_of_any_length, "reads `k`"),
        (after_a_search_that_may_fail, "reads `k`"),
        (copies_two_types, "one type"),
        (assigns_two_types, "one type"),
        (keeps_an_array, "sets to an array"),
    ],
)
def test_a_variable_that_depends_on_the_order(function, reason):
    assert_declined(reason, function, (np.array([5, 9, 2, 3, 8, 1, 4]),))
