from itertools import product

import numpy as np
import pytest

from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import assert_agrees


@marked(1, 1)
def test_only_a_sum_is_taken_to_be_near(x, n):
    for i in range(n):
        x = (i + x) % n  # +reduce_by_subtraction
        x = (x * 31 + i) % n  # -reduce_by_subtraction
        x = (i + x) % 7  # -reduce_by_subtraction


@pytest.mark.parametrize("kind", [int, np.int64])
def test_any_operands_give_the_usual_remainder(kind):
    def remainder(a, zero, b):
        for _ in range(1):
            a = (a + zero) % b
        return a

    values = [-(2**63), -(2**62), -11, -6, -5, -1, 0, 1, 4, 5, 9, 10, 2**62, 2**63 - 1]
    assert_agrees(remainder, *((kind(a), 0, kind(b)) for a, b in product(values, repeat=2)))
