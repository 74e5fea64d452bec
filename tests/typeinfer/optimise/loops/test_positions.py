import numpy as np

from tests.typeinfer.optimise.loops.traps import MAX, fires, trap

KEYS = [0, 3, -1, -4], [], [2, 4], [1, -5], [MAX], [-MAX - 1]


@fires("share_position", *[(np.array(keys, int), np.arange(4.0)) for keys in KEYS])
def test_a_load_and_the_store_under_its_test(keys, best):
    for k in keys:
        if best[k] < 2.5:
            best[k] += 1


@fires("share_position", (np.array([-1, 127, -128], np.int8), np.zeros(300)))
def test_a_position_is_wider_than_its_index(keys, counts):
    for k in keys:
        counts[k] += 1


@fires("share_position", *[(np.array([[0, -1], pair]), np.ones((2, 3))) for pair in
                           ([-2, 2], [2, 0], [0, 3], [2, 3], [1, -4])])  # fmt: skip
def test_each_axis_has_its_own(pairs, grid):
    for i, j in pairs:
        grid[i, j] += grid[j, i] + grid[0, j]


@fires("share_position", (np.array([-1, 2, -4, 1]), np.arange(6)))
def test_an_index_or_an_array_that_changes_is_checked_again(links, a):
    for k in links:
        a[k] += 1
        k = links[k]
        a[k] += 2
        a = a[1:]
        a[k] += 4


@trap(np.array([-1, 2, -3]), np.arange(4))
def test_an_access_that_the_load_may_not_precede(keys, a):
    for k in keys:
        if k > 0:
            a[k] += 1
        a[k] *= 3


@trap(np.array([2**64 - 1], np.uint64), np.array([-1]), np.ones((2, 2)))
def test_an_unsigned_index_does_not_count_from_the_end(keys, rows, grid):
    for k, i in zip(keys, rows):
        grid[i, k] += 1
