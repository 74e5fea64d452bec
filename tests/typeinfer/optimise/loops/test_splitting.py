import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import assert_agrees


@marked(np.ones((3, 3)), 1, 1)
def test_only_a_row_that_holds_the_item_is_split(d, i, k):
    for j in range(len(d)):  # +split_loop
        d[i, j] -= d[i, k]
    for j in range(len(d)):  # -split_loop
        d[i, j] -= d[k, k]
    for j in range(k + 1, len(d)):  # -split_loop
        d[i, j] -= d[i, k]


def test_later_turns_see_the_stored_item():
    def add_item(a, k):
        last = -1
        for j in range(len(a)):
            a[j] += a[k]
            last = j
        return last

    cases = [(np.arange(1, n + 1), k) for n in (0, 5, 32, 33, 100) for k in (-1, 0, 1, 31, 68, 99)]
    assert_agrees(add_item, *cases, verify=True)
