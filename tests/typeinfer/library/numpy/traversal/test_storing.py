"""A store acts as if all of its source had been read first."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from tests.typeinfer.library.numpy.samples import agrees, ramp


def overlapping(seed):
    random = np.random.default_rng(seed)
    base, length = ramp(200), int(random.integers(1, 40))

    def view():
        return base[100 + random.integers(-3, 4) :: random.choice([1, 1, 1, -1, 2, -2])][:length]

    return view(), view(), base


@pytest.mark.parametrize(
    "text",
    [
        "a[:] = b",
        "a[:] = b.copy()",
        "a[:] = b[:1]",
        "a += b",
        "a[:] = b * 2 - a",
        "a[:] = np.cbrt(b) + a",
    ],
)
def test_overlapping_vectors(text):
    agrees(text, *(lambda seed=seed: overlapping(seed) for seed in range(300)))


@pytest.mark.parametrize(
    "text",
    [
        "a += a.T",
        "a[:] = a.T",
        "a -= a[0]",
        "a /= a[:, :1]",
        "a[:, 0] += a[:, 1]",
        "a[1:-1, 1:-1] = a[:-2, 1:-1] + a[2:, 2:]",
        "a[1:] = a[:-1]; a[:, 1:] = a[:, :-1]",
        "np.add(a[::-1], 1, out=a)",
    ],
)
def test_a_matrix_and_itself(text):
    agrees(text, (ramp(20, 20),))


def test_a_short_vector_and_itself():
    agrees("v = np.array([a, 2.0, 3.0]); v[:] = v[::-1] + v; v += v[::-1]; v", (1.5,))


def test_a_target_that_overlaps_itself():
    def case(strides):
        base = ramp(12)
        return as_strided(base, (4, 4), strides), base

    agrees("a += 1", lambda: case((8, 8)), lambda: case((0, 8)), lambda: case((8, 0)))


def test_the_same_bytes_as_another_dtype():
    def case(dtype, count):
        base = ramp(64, dtype="i8")
        return base[:count], base.view(dtype)[:count]

    agrees("a += b", lambda: case("i4", 40), lambda: case(">i8", 40))
