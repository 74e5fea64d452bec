import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.test_versioning import guards_of
from tests.typeinfer.optimise.loops.traps import MAX, fires, trap

SQUARES = np.arange(1, 41) ** 2
LINES = [(SQUARES[:n], np.zeros(m, int)) for n, m in [(40, 40), (0, 0), (1, 1), (2, 2), (40, 30)]]
SHAPES = (5, 20), (0, 3), (3, 0), (1, 1), (2, 2), (3, 3), (20, 1)
PLANES = [(np.arange(n * m).reshape(n, m) ** 2 / 7, np.zeros((n, m))) for n, m in SHAPES]


@marked(np.ones(9), np.ones((9, 9)), 2)
def test_only_a_test_that_few_iterations_fail_is_an_edge(a, g, k):
    n, (rows, columns) = len(a), g.shape
    for i in range(n):  # +split_edges -version_loop
        if i >= k:
            a[i] += a[i - k]
    for i in range(n):  # -split_edges
        if i < n // 2:
            a[i] += 1
    for i in range(n):  # -split_edges
        if i < k:
            a[i] += 1
    for i in range(n):  # -split_edges
        a[i] += g[0, i % columns]
    for i in range(rows):  # -split_edges
        for j in range(columns):  # -split_edges
            if j <= i:
                g[i, j] += 1
    for i in range(8):  # -split_edges
        if i > 0:
            a[i] += a[i - 1]


@marked(np.ones(9), np.ones((9, 9)), 2)
def test_a_nest_is_split_at_the_loop_that_moves_the_window(a, g, k):
    n, m = g.shape
    for i in range(n):  # -split_edges
        for j in range(m):  # +split_edges
            for d in range(-k, k + 1):  # -split_edges
                if d != 0 and 0 <= i + d < n and 0 <= j + d < m:
                    g[i, j] += g[i + d, j + d]
    for step in range(k):  # -split_edges
        for i in range(len(a)):
            if step > 0:
                a[i] += 1
    for start in range(0, len(a), 64):  # -split_edges
        for i in range(start, min(start + 64, len(a))):
            a[i] += a[start]


def clamped_ranges(a, out, k):
    for i in range(len(out)):
        for j in range(out.shape[1]):
            for y in range(max(0, i - k), min(len(a), i + k + 1)):
                for x in range(max(0, j - k), min(a.shape[1], j + k + 1)):
                    out[i, j] += a[y, x]


def test_only_the_rows_near_an_edge_have_no_interior():
    first, *between, last = guards_of(clamped_ranges, np.ones((4, 9)), np.ones((4, 9)), 1)
    assert (first, set(between), last) == (True, {False}, True)


@fires("split_edges", *PLANES, (PLANES[0][0], np.zeros((5, 12))))
def test_a_window_that_tests_its_edges(a, out):
    n, m = a.shape
    for i in range(n):
        for j in range(m):
            total, count = 0.0, 0
            for di in range(-1, 2):
                for dj in range(-1, 2):
                    if 0 <= i + di < n and 0 <= j + dj < m:
                        total += a[i + di, j + dj]
                        count += 1
            out[i, j] = total / count


@fires("split_edges", *PLANES)
def test_neighbours_from_a_tuple_on_a_torus(a, out):
    n, m = a.shape
    for i in range(n):
        for j in range(m):
            for di, dj in ((0, 1), (1, 0), (0, -2), (-1, 0)):
                out[i, j] += a[(i + di) % n, (j + dj) % m]


@fires("split_edges", *[(*line, k) for k in (2, 0, -1, 19, 50) for line in LINES])
def test_clamps_and_reflections(a, out, k):
    n = len(a)
    for i in range(n - 1, -1, -1):
        for d in range(-k, k + 1):
            j = i + d
            if j < 0:
                j = -j
            if j >= n:
                j = 2 * n - j - 2
            out[i] += a[j] + 3 * a[min(max(i + d, 0), n - 1)] + 5 * a[min(abs(i - 3), n - 1)]


@fires("split_edges", *LINES, (SQUARES[1:], SQUARES[:-1]), (SQUARES[::-1], SQUARES))
def test_an_index_that_counts_from_the_end_is_at_an_edge_too(a, out):
    i = 0
    while True:
        out[i] = a[i - 2] + (0 if i == len(a) - 1 else a[i + 1])
        if (i := i + 1) >= len(a):
            return i


@fires("split_edges", *[(SQUARES, k) for k in (3, 0, -3, 40, MAX, MAX - 20, -MAX, -MAX - 1)])
def test_an_offset_at_the_ends_of_the_ints(a, k):
    total = 0
    for i in range(len(a)):
        if 0 <= i + k < len(a):
            total += int(a[i + k])
    return total


@fires("split_edges", *[(SQUARES, np.int64(k)) for k in (3, -3, MAX - 20, -MAX - 1)])
def test_an_offset_that_wraps(a, k):
    total = 0
    for i in range(len(a)):
        if i + k >= 0:
            total += int(a[i + k])
    return total


@fires("split_edges", (SQUARES,))
def test_a_count_that_the_edge_does_not_keep_is_no_induction_variable(a):
    k = total = 0
    for i in range(len(a)):
        if i > 2:
            k += 1
        if k < len(a) - 4:
            total += int(a[k] * a[i])
    return total


@trap(SQUARES)
def test_a_test_that_is_not_affine_stays(a):
    total = 0
    for i in range(len(a) // 2):
        if i > 0 and i + i // 2 > 3:
            total += int(a[i + i // 2])
    return total


@trap(SQUARES, np.int64(1))
def test_a_clamp_of_numpys_integers_keeps_its_type(a, k):
    j = k
    for i in range(len(a)):
        j = max(i - k, k)
        a[i] += a[j] + a[i - k]
    return j


@fires(
    "split_edges",
    *[(np.arange(n) ** 2, np.zeros(m, int)) for n, m in [(33, 33), (5, 5), (70, 50)]],
)
def test_a_ring_wraps_at_both_ends(a, out):
    n = len(a)
    for i in range(n):
        out[i] = a[(i - 1) % n] * 3 + a[(i + 1) % n]
    for i in range(n - 1, -1, -1):
        if i != 7:
            a[(i + 1) % n] += a[(i - 1) % n]


@trap(np.arange(71) ** 2 + 1, 9)
def test_remainders_that_do_not_just_count(a, k):
    n, total = len(a), 0
    for i in range(0, n, 2):
        total += i * int(a[(i + 1) % n])
    for i in range(n):
        total += i * ((i + k) % k)
    return total


@trap(SQUARES, 39, natively=True)
def test_a_loop_that_usually_ends_at_once_has_no_interior(a, m):
    total = offset = d = 0
    for i in range(len(a)):
        offset, d = i + 1, 0
        while d < m:
            total += int(a[d + offset])
            d += 1
        if i != 0:
            break
    return total


@trap(SQUARES)
def test_a_ufunc_of_pythons_ints_keeps_its_type(a):
    j = np.int64(0)
    for i in range(len(a)):
        j = np.abs(i - 1)
        a[i] += a[j]
    return j
