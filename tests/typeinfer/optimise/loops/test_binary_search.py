import numpy as np

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, fires

EVENS = np.arange(0, 60, 2)


@fires(
    "select_with_prefetch", *[(EVENS, key, end) for key in (8, 9, -1, 99) for end in (29, 40, MAX)]
)
def test_a_prefetch_may_point_anywhere(a, key, high):
    low = 0
    while low <= high:
        middle = low + (high - low >> 1)
        if a[middle] == key:
            return middle
        if a[middle] < key:
            low = middle + 1
        else:
            high = middle - 1
    return -low


@marked(EVENS, 9)
def test_only_a_search(a, n):
    total = 0
    for i in range(n):  # -select_with_prefetch
        if a[i // 2] > 3:
            total += 1
        else:
            total -= 1
    while n > 0:  # -select_with_prefetch
        total += int(a[n // 2])
        n //= 2
    return total


def test_the_hints_reach_llvm():
    def place(a, key):
        low, high = 0, len(a)
        while low < high:
            if a[middle := (low + high) // 2] < key:
                low = middle + 1
            else:
                high = middle
        return low

    text = hooplc.jit(place).compile_for(EVENS, 9).llvm_ir
    assert text.count("call void @llvm.prefetch") == 2 and "!unpredictable" in text
