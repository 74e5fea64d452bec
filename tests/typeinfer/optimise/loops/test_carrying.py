import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import fires, trap

TEXT = np.array([1, 2, 3, 1, 1, 2, 3, 3])
UP = np.arange(1, 10)


@fires("carry_in_register", *[(TEXT, TEXT[3:], np.ones((9, size), int)) for size in (6, 4, 0)])
def test_either_arm_may_store_the_item(a, b, table):
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            if a[i - 1] == b[j - 1]:
                table[i, j] = table[i - 1, j - 1]
            else:
                table[i, j] = min(table[i, j - 1] + 1, table[i - 1, j] + 2, table[i - 1, j - 1] + 3)


@fires("carry_in_register", *[(UP.reshape(3, 3), row) for row in (-1, 0, 3, -4)])
def test_a_row_may_count_from_the_end(g, row):
    for j in range(1, g.shape[1]):
        g[row][j] += g[row][j - 1]


@fires("carry_in_register", (UP.astype(np.uint8), 100), (UP[:0].astype(np.uint8), 1))
def test_it_is_the_item_that_is_carried_and_not_the_value(a, step):
    for i in range(len(a) - 2, -1, -1):
        a[i] = np.uint64(a[i + 1] // 2 + 200) * np.uint64(step)


@marked(np.ones(9), np.ones(9), 2)
def test_only_the_last_iterations_store(a, b, step):
    for i in range(3, -1, -1):  # -carry_in_register
        a[i - 1] = a[i] * a[i]
    for i in range(1, len(a)):  # -carry_in_register
        a[i * step] = a[i * step - step] + 1
    for i in range(2, len(a)):  # -carry_in_register
        a[i] += a[i - 2]
    for i in range(1, len(a)):  # -carry_in_register
        b[i] = a[i - 1]
    for i in range(1, len(a)):  # +carry_in_register
        a[i] += a[i - 1]
        b[i] += b[i - 1]


@trap(UP, UP, UP, UP)
def test_the_item_may_be_another_by_then(a, b, c, d):
    for i in range(1, len(a)):
        a[i] = i * i
        a[i] += a[i - 1]
    for i in range(1, len(b)):
        if i % 3:
            b[i] += b[i - 1]
    for i in range(1, len(c)):
        c[i] += c[i - 1]
        c[4] = 0
    for i in range(1, len(d)):
        d[i - 1] *= 2
        d[i] += d[i - 1]


@trap(UP, 2, UP[:3])
def test_indices_that_are_not_plain(a, step, short):
    for i in range(1, len(a) // step):
        a[i * step] += a[i * step - step]
    for i in range(4, 6):
        short[i - 3] = short[i - 4] + 1
    for i in range(-2, 2):
        a[i] = a[i - 1] + 1
    for i in range(-9, -6):
        a[i] = a[i - 1] + 1


@trap(np.array([1.0, np.nan, 0.0, -0.0, 2.0]))
def test_the_order_of_floats_matters(a):
    for i in range(1, len(a)):
        a[i] = min(a[i - 1], a[i])


@trap(UP[:4])
def test_the_first_load_is_out_of_bounds(a):
    a[3] = 0
    for i in range(3, -1, -1):
        a[i] = a[i + 1] + 1
