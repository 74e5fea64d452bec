"""The operations of unboxed containers, at sizes and edges that the random programs miss."""

import bisect
import heapq
import math
import sys
import tracemalloc
from collections import deque

import numpy as np
import pytest

import hooplc
from lower.containers.cells import Escape
from tests.support import outcome

RNG = np.random.default_rng(0)


def assert_same(function, *cases, **options):
    """As text, which tells Python's numbers from NumPy's and has messages and orders."""
    compiled = hooplc.jit(function, verify=True, **options)
    verdicts = compiled.compile_for(*cases[0])._module.unboxing.verdicts
    assert [each for each in verdicts if isinstance(each[1], Escape)] == []
    for case in cases:
        assert repr(outcome(compiled, case)[0]) == repr(outcome(function, case)[0])


def churn(keys):
    table, seen, queue, sizes = {}, set(), deque(), 0
    for step, key in enumerate(keys):
        if step % 3:
            table[key, key * 0.0] = step
            seen.add(str(key))
            queue.appendleft(key) if key % 2 else queue.append(key)
        else:
            table.pop((key, -0.0), 0)
            seen.discard(str(key))
            if queue:
                queue.rotate(key)
                sizes += queue.popleft()
        sizes += len(table) + len(seen)
    return sizes, table, sorted(seen), queue


def test_tables_and_deques_keep_their_order_as_they_grow_and_shrink():
    assert_same(churn, *[(RNG.integers(-most, most, 3000),) for most in (4, 300, 2**40)])


def orders(values, is_reversed):
    numbers = [float(value) for value in values]
    pairs = [(round(value) if value == value else 0, at) for at, value in enumerate(numbers)]
    heap = numbers[:]
    heapq.heapify(heap)
    for value in numbers[::3]:
        heapq.heappush(heap, heapq.heappop(heap) + value)
        heapq.heappushpop(heap, value)
    by_first = sorted(pairs, key=lambda pair: pair[0], reverse=is_reversed)
    by_number = sorted(range(len(numbers)), key=lambda at: numbers[at], reverse=is_reversed)
    numbers.sort(reverse=is_reversed)
    return numbers, by_first, by_number, heap, bisect.bisect(numbers, 0.0)


def test_sorts_are_stable_and_treat_nan_as_cpython_does():
    arrays = [RNG.normal(0, 3, size) for size in (0, 1, 9, 100, 1001)]
    arrays += [RNG.choice([0.0, -0.0, 1.0], 70), RNG.choice([math.nan, 2.0, 1.0, 0.0], 90)]
    assert_same(orders, *[(each, flag) for each in arrays for flag in (False, True)])


def mixed_numbers(values, narrow):
    best, labels = [0, 2**62, 2**62, -(2**62)], {0: None}
    before = sum(best)
    for at in range(len(values)):
        best[at] = values[at]
        labels[narrow[at]] = best[at] > 0
    return before, best, sum(best), max(best), labels, np.array(best), np.array(best[:0])


def test_pythons_numbers_and_numpys_stay_what_they_are():
    values, narrow = np.array([3, -1]), np.array([0, 7], np.int32)
    assert_same(mixed_numbers, (values, narrow), (values[:0], narrow[:0]))


def change_while_looping(n):
    table, seen, queue = {1: 1, 2: 2}, {1, 2}, deque([1, 2])
    for key in table:
        if n == 0:
            table[key + 5] = 0
        elif n == 1 and key == 2:
            table[3] = table.pop(1)
    for key in seen:
        if n == 2:
            seen.remove(key)
    for key in queue:
        if n == 3:
            queue.append(key)
    if n == 4:
        return len([0] * 2**62)
    return sum([2**62 + n, 2**62]) if n == 5 else next(iter(seen - seen))


def test_errors_are_cpythons():
    assert_same(change_while_looping, *[(n,) for n in (0, 1, 2, 3, 6)])
    compiled = hooplc.jit(change_while_looping)
    assert [type(outcome(compiled, (n,))[0]) for n in (4, 5)] == [MemoryError, OverflowError]


def hoard(word, a, n):
    rows, table = [[word] * 3 for _ in range(50)], {word: [(a, word)]}
    rows[1:40] = rows[:2]
    table[word + "s"] = table.pop(word)
    rows.sort(key=len)
    queue = deque(rows, maxlen=2)
    queue.appendleft(rows.pop())
    return rows[n], [pair for key in table for pair in table[key]]


@pytest.mark.parametrize("nogil", [False, True])
def test_nothing_leaks_on_returning_or_raising(nogil):
    word, a, compiled = "word" * 9, np.ones(2), hooplc.jit(hoard, nogil=nogil)
    assert repr(compiled(word, a, 0)) == repr(hoard(word, a, 0))
    counts = sys.getrefcount(word), sys.getrefcount(a)
    tracemalloc.start()
    try:
        for n in [0, 99] * 200:
            outcome(compiled, (word, a, n))
        grown, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert grown < 20_000
    assert (sys.getrefcount(word), sys.getrefcount(a)) == counts


def test_unboxed_code_comes_back_from_the_cache(folder):
    script = """
        import hooplc
        from collections import Counter
        @hooplc.jit(cache=True)
        def ranks(n):
            counts = Counter(i * i % 5 for i in range(n))
            try:
                dict(counts)[9]
            except KeyError:
                return sorted(counts, key=lambda key: counts[key]), counts
        print(ranks(9), "lower.containers" in __import__("sys").modules)
    """
    first, second = (folder.output_of(script).strip() for _ in range(2))
    assert first == "([0, 1, 4], Counter({4: 4, 1: 3, 0: 2})) True"
    assert second == first.replace("True", "False")


def test_a_loop_does_not_meet_the_entry_that_replaces_a_popped_one():
    def renew(n):
        table, seen = {key: -key for key in range(n)}, []
        for key in table:
            seen.append(key)
            table[key + 10] = table.popitem()[1]
        return seen

    assert_same(renew, (1,), (2,))
