import numpy as np
import pytest

from tests.typeinfer.analysis.loops.described import described
from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds


@pytest.mark.parametrize(
    ("loops", "low", "high", "is_tight"),
    [
        ("for i in range(9):\n a[i + 2] = 0", "2", "10", True),
        ("for i in range(9):\n a[20 - 2 * i] = 0", "4", "20", True),
        ("for i in range(0, 9, 3):\n a[i] = 0", "0", "6", True),
        ("for i in range(9):\n for j in range(9 - i):\n  a[i + j] = 0", "0", "8", True),
        ("for i in range(-2, 4):\n for j in range(-5, 2):\n  a[i * j] = 0", "-15", "10", True),
        ("for i in range(9):\n a[i * i - i] = 0", "-8", "64", False),
        ("for i in range(9):\n a[min(i, 5) // 2] = 0", "0", "2", True),
        ("for i in range(9):\n for d in (2, 0, -1):\n  a[i + d] = 0", "-1", "10", True),
        ("for i, j in ((2, 7), (3, 5)):\n a[j - i] = 0", "2", "5", True),
        ("for i in range(9):\n for d in [2, -1]:\n  a[i + d] = 0", "-1", "10", True),
        ("i = 0\nwhile True:\n a[i] = 0\n if i >= 9: break\n i += 1", "0", "9", True),
        ("i = 0\nwhile True:\n if i >= 9: break\n a[i] = 0\n i += 1", "0", "8", True),
    ],
)
def test_the_bounds_of_an_index(loops, low, high, is_tight):
    loop = described(loops, a=np.zeros(9))
    [store] = loop.accesses
    ends = [Bounds(loop.region, store.site.label).of(*store.indices, side) for side in (LOW, HIGH)]
    assert [str(end.term) for end in ends] == [low, high]
    assert all(end.is_tight for end in ends) == is_tight
