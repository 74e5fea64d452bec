import numpy as np

from tests.typeinfer.marks import marked


@marked(np.ones(3), 1.0, 1)
def test_only_what_can_neither_raise_nor_store_is_dead(a, x, n):
    unread = x * x  # +remove_dead_code
    unread = x / x  # -remove_dead_code
    unread = a[n]  # -remove_dead_code
    a[0] = x  # -remove_dead_code
    first = x + 1  # +remove_dead_code
    for i in range(len(a)):
        first = first * 2  # +remove_dead_code
        unread = a[i]  # +remove_dead_code
    unread = n * 2  # -remove_dead_code
    unread = x
    return unread
