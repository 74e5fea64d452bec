import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, fires

SQUARES = np.arange(1, 21) ** 2


@marked(SQUARES, 3)
def test_only_a_short_fixed_length_is_counted(a, k):
    for i in range(len(a)):
        for j in range(i - 1, i + 2):  # +count_to_constant
            a[i] += a[j]
        for j in range(i, i + k):  # -count_to_constant
            a[i] += a[j]
        for j in range(i, i + 99):  # -count_to_constant
            a[i] += a[j]
        for j in range(3):  # -count_to_constant
            a[i] += a[j]


@fires("count_to_constant", *[(SQUARES, n) for n in (15, 0, 1, 20)])
def test_loops_that_nest_follow_each_other_and_end_early(a, n):
    total = j = k = 0
    for i in range(n):
        j, k = i - 1, i + 4
        while j <= i + 1:
            for d in range(j + 3, j - 2, -2):
                if a[d] == 49:
                    break
                total += int(a[d]) * j
            j += 1
        while True:
            total += k
            if (k := k - 1) < i:
                break
    return total, j, k


@fires("count_to_constant", *[(start,) for start in (0, MAX - 9, MAX - 3, -MAX)])
def test_ends_near_those_of_the_ints(start):
    last = 0
    for i in range(start, start + 3):
        for j in range(i - 2, i + 2):
            last ^= j
    return last
