from typing import NamedTuple

import numpy as np
import pytest

from tests.support import assert_same_as_cpython
from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, ramp

TABLE = ramp(2, 3)


def test_indices_come_in_c_order():
    def digits(n, m):
        code, shape = 0, (n, 2, m)
        for i, j in np.ndindex(n, m):
            if i == 1:
                continue
            code = (code * 7 + 3 * i + j) % 1009
        for count, index in enumerate(np.ndindex(shape)):
            code = (code * 7 + count * index[2] + index[1] - index[0]) % 1009
        for i, j, k in np.ndindex(*shape):
            code += i * j - k
        return code + sum(1 for _ in np.ndindex(()))

    assert_same_as_cpython(digits, (3, 2), (1, 1), (0, 2), (2, 0), (-1, -1))


def test_items_come_with_their_indices():
    def stamp_first_plane(a):
        out = np.zeros_like(a)
        for index, x in np.ndenumerate(a[..., 0]):
            out[index][0] = x
            a[-1, -1, 0] += 1
        return out

    assert_same_as_cpython(stamp_first_plane, lambda: (ramp(2, 3, 2),), (ramp(2, 0, 2),))


@pytest.mark.parametrize("layout", ["C", "Fortran", "reversed", "read-only", "empty"])
def test_flat_items(layout):
    def walk(a, i):
        total = sum(a.flat)
        for k, x in enumerate(a.flat):
            total += k * x
        a.flat[i] += total
        return a.flat[-1], max(a.flat)

    cases = [lambda i=i: (LAYOUTS[layout](ramp(2, 3, 2)), i) for i in (0, 7, -12, 12, -13)]
    assert_same_as_cpython(walk, *cases)


def test_several_flat_items():
    text = "a.flat[::4] += 1; a.flat[b] = (7, 8); a.flat[1:], a.flat[b]"
    agrees(text, lambda: (ramp(3, 3).T, np.array([5, 0, 2])), native=False)


def test_flat_of_a_global_and_of_what_is_no_array():
    class Field(NamedTuple):
        flat: tuple

    def both(field, i):
        return field.flat[i] + TABLE.flat[i] + sum(x for x in field.flat)

    assert_same_as_cpython(both, (Field((1, 2)), 1))
