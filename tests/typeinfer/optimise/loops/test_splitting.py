import numpy as np

from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import fires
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


@fires("skip_empty_loop", *[(np.zeros(size, bool), 2) for size in (50, 0, 4, 5, 49, 300)],
       (np.zeros(50, bool), -9))  # fmt: skip
def test_a_sieve_goes_on_without_its_inner_loop(crossed, first):
    count = 0
    for p in range(first, len(crossed)):
        if not crossed[p]:
            count += 1
            for multiple in range(p * p, len(crossed), abs(p) + 1):
                crossed[multiple] = True
    return count


@marked(9)
def test_a_loop_that_must_meet_its_bound_is_never_empty(n):
    total = 0
    for p in range(n):  # -skip_empty_loop
        q = p * p
        while q != n:
            q, total = q + 1, total + 1
    return total
