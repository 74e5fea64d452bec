import math

import numpy as np

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import fires, spoilt, trap

UP = np.arange(1, 71)
SHUFFLED = np.random.default_rng(0).permutation(UP)


@fires(
    "vectorise_search", *[(UP, key, size) for key in (50, 1, 9, 24, 25, 70, 0) for size in (70, 90)]
)
def test_a_search_stops_at_the_first_match_or_the_end(a, key, size):
    i = -1
    for i in range(size):
        if a[i] == key:
            break
    return i


@fires("vectorise_search", (UP[40::-1] * 1.0,), (SHUFFLED * 1.0,), (spoilt(math.nan)[::-1].copy(),))
def test_an_insertion_moves_whole_groups(a):
    for i in range(len(a) - 3, len(a)):
        item, j = a[i], i - 1
        while j >= 0 and a[j] > item:
            a[j + 1] = a[j]
            j -= 1
        a[j + 1] = item


@fires("vectorise_search", *[(spoilt(x, at),) for x in (-1.0, math.nan, 1.0) for at in (45, 0, 69)])
def test_a_record_keeps_the_first_of_equals(a):
    least, at, greatest = math.inf, -1, np.float64(60)
    for i in range(len(a)):
        if a[i] < least:
            least, at = a[i], i
        greatest = max(greatest, a[i])
    return least, at, greatest


@fires(
    "vectorise_in_place",
    *[(SHUFFLED, k, 69 - max(-k, 0)) for k in (3, 0, 1, 16, -1, -15, -16, -30)],
)
def test_an_update_is_right_at_any_distance(a, k, last):
    for i in range(last, max(k, 0) - 1, -1):
        a[i] = max(a[i], a[i - k] + 1)


@fires("store_unconditionally", *[(SHUFFLED, k) for k in (40, 0, 15, 16, 69, -1, 70)])
def test_an_item_that_every_iteration_reads_may_be_stored(a, k):
    for i in range(len(a)):
        if a[k] - 9 < a[i]:
            a[i] = a[k] - 9


@fires("vectorise_map", *[(spoilt(x), np.zeros(70, np.uint8), 200) for x in (9, -1, 250, 2**60)],
       (UP, np.zeros(70, np.uint8), 0), (spoilt(299), np.zeros(70, np.uint8), 300))  # fmt: skip
def test_a_map_raises_after_the_same_stores(a, out, modulus):
    for i in range(len(a)):
        out[i] = int(a[i]) % modulus


@fires(
    "vectorise_map", *[(UP, np.zeros(size, int), k) for size in (70, 50) for k in (20, 0, 99, -3)]
)
def test_either_arm_may_fill_the_row(a, out, k):
    for i in range(len(a)):
        if k * a[0] <= i:
            out[i] = max(a[i], a[i - k] + 5)
        else:
            out[i] = a[i]


def lower(a, b):
    for i in range(len(a)):
        if b[i] < a[i]:
            a[i] = b[i]


def test_nothing_is_put_back_in_an_array_that_is_read_only(tmp_path):
    UP.tofile(path := tmp_path / "items")
    compiled = hooplc.jit(lower)
    rewrites = compiled.compile_for(UP, UP).rewrites
    assert "store_unconditionally" in {rewrite.rule for rewrite in rewrites}
    compiled(np.asarray(np.memmap(path, UP.dtype, "r")), UP)
    for shift in (-17, -16, -1, 1, 15):
        got, want = SHUFFLED.copy(), SHUFFLED.copy()
        for function, items in ((compiled, got), (lower, want)):
            function(items[17:52], items[17 + shift :])
        assert got.tolist() == want.tolist()


@marked(np.ones(9), np.ones(9), 9)
def test_only_what_llvm_would_not_vectorise(a, b, n):
    count = 0
    for i in range(n):  # -vectorise_search -store_unconditionally
        if a[i] > 0:
            count += 1
    for i in range(n):  # -store_unconditionally
        if a[i] > 0:
            b[i] = 0
    for i in range(n):  # -store_unconditionally
        if a[i] > a[i + 1]:
            a[i], a[i + 1] = a[i + 1], a[i]
    for i in range(n, 0, -1):  # -vectorise_in_place
        a[i] += a[i + 1]
    for i in range(n):  # -vectorise_map
        b[i] = i // 4
    return count


@trap(UP[:40], UP[:40] * 2, 0, 7)
def test_a_load_after_the_store_of_its_item(a, b, k, n):
    for i in range(len(a)):
        a[i] = i % n
        b[i] = a[i + k] % n


@trap(UP[:40] * 3, np.zeros(99, int), 1, 7)
def test_stores_that_meet(a, b, k, n):
    for i in range(len(a)):
        b[i] = a[i] % n
        b[i + k] = a[i] // n
    for i in range(len(a)):
        a[i] = a[len(a) - i - 1] % n + i
    for i in range(len(a)):
        b[2 * i] = max(b[2 * i], a[i] % n + a[i] // n)


@trap(SHUFFLED)
def test_a_store_by_other_means(a):
    for i in range(len(a)):
        if a[i] == 0:
            break
        a[i:].fill(a[i] - 1)


def test_an_item_that_the_loop_does_not_touch_is_not_put_back():
    def mark_and_clip(a, marks):
        for i in range(len(a)):
            if a[i] == 7:
                marks[i] = 1
            a[i] = min(a[i], 50)

    compiled = hooplc.jit(mark_and_clip).compile_for(UP, UP)
    assert "store_unconditionally" in {rewrite.rule for rewrite in compiled.rewrites}
    assert compiled.llvm_ir.count("store <") == 1
