import numpy as np
import pytest

from tests.typeinfer.analysis.loops.described import described
from typeinfer.analysis.loops.dependences import dependence

UNKNOWN, NEVER = "unknown", None


@pytest.mark.parametrize(
    ("load", "store", "distance"),
    [
        ("a[i]", "a[i]", 0),
        ("a[i + 2]", "a[i]", 2),
        ("a[i]", "a[i + 2]", -2),
        ("a[20 - i]", "a[21 - i]", 1),
        ("a[2 * i]", "a[2 * i + 1]", NEVER),
        ("a[0]", "a[1]", NEVER),
        ("a[i]", "g[i, j]", NEVER),
        ("g[j, i]", "g[0][i + 1]", -1),
        ("a[i * n + j]", "a[i * n]", 0),
        ("a[0]", "a[0]", UNKNOWN),
        ("a[j]", "a[i]", UNKNOWN),
        ("a[i + j]", "a[i + j]", UNKNOWN),
        ("a[2 * i]", "a[i]", UNKNOWN),
        ("a[i - 1]", "a[i]", UNKNOWN),  # `a[-1]` is also `a[8]`
    ],
)
def test_the_distance_from_a_load_to_a_store(load, store, distance):
    body = f"for i in range(9):\n for j in range(9):\n  {store} = {load}"
    loop = described(body, a=np.zeros(9), g=np.zeros((9, 9)), n=9)
    found = dependence(loop, *loop.accesses)
    assert (found.distance if found else UNKNOWN) == distance
