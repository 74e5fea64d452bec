import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.numpy.samples import agrees, ramp, read_only
from tests.typeinfer.library.plain.support import arrays, check

ONE = {"layouts": ["C"]}
MATRIX = arrays(shape=[3, 4], **ONE)
POSITIONS = st.lists(st.integers(-4, 3), max_size=3).map(lambda items: np.array(items, np.int32))
CHOICES = POSITIONS | arrays("?", **ONE)
FORMS = "b", "b, 1", "b, 1:", "2, b", "1:, b"


@pytest.mark.parametrize("index", FORMS)
def test_loads(index):
    check(f"a[{index}]", MATRIX, CHOICES, examples=60)


def test_loads_of_other_shapes():
    square = st.just(np.array([[0, 2], [1, 1]], np.uint8))
    check("a[b], a[0][b], a[0].take(b)", arrays("D", 3, **ONE), square)
    check("a[b, c]", MATRIX, POSITIONS, POSITIONS, examples=60)


@pytest.mark.parametrize("index", FORMS)
def test_stores(index):
    check(f"a[{index}] = 5", MATRIX, CHOICES, examples=60)
    check(f"a[{index}] *= 2", MATRIX, CHOICES, examples=60)


def test_stores_of_other_shapes_and_types():
    numbers = st.sampled_from([1, 300, -1, 2.5, np.nan, np.int64(300), True])
    values = numbers | arrays("ld", **ONE)
    check("a[b] = c", arrays("Bf", shape=[4], **ONE), CHOICES, values, examples=150)
    check("a[b, c] = d", MATRIX, POSITIONS, POSITIONS, arrays(**ONE) | st.just(1), examples=80)
    check("a[a > 1] = b", arrays("d", 2, **ONE), values)
    check("a[a > 1] *= 2", arrays("l", 3, **ONE))


@pytest.mark.parametrize(
    "text", ["a[b] = a[::-1]", "a[a] = b", "a[a] = 0", "c[1:][c[:-1]] = True", "a[b[:0]] = 1"]
)
def test_a_store_that_overlaps_or_is_to_a_read_only_array(text):
    def operands():
        return np.array([1, 2, 3, 0]), np.array([3, 0, 1, 2]), np.array([True, False, False, False])

    agrees(text, operands, lambda: [*map(read_only, operands())], native=False)


def test_in_native_code():
    cases = [(ramp(3, 3), np.array(index)) for index in ([2, -3], [0, 3], [-4])]
    agrees("a[b], a[:, b], a[a[0] > 1], a[0][b]", *cases, native=False)


@pytest.mark.parametrize(
    "text", ["a[b] = a[0] + 1", "a[:, b] = a[0, :2] + 1", "a[b, 1:] = a[:, 0]"]
)
def test_a_row_broadcasts(text):
    agrees(text, *[(ramp(3, 4), np.array(index)) for index in ([2, 0], [1, 0, 2])], native=False)


@pytest.mark.parametrize(
    "text",
    [
        "a.take(b), np.take(a, b, 0), np.take(a, b, -1), np.take_along_axis(a[0], b, 0)",
        "np.take(a, len(b), 0), a.item(5 * len(b)), a[0, : len(b)].item()",
        "a[np.nonzero(a > 1)], a[0][np.where(a[1] > 1)], np.extract(a > 1, a)",
        "a[np.where(a > 1)] += 1; np.copyto(a[1:], a[:-1, : len(b) + 1])",
    ],
)
def test_other_spellings(text):
    check(text, MATRIX, POSITIONS)


@pytest.mark.parametrize(
    "text",
    [
        "np.take(a[:0], b, 1), np.take(a[:0], 9, 1)",
        "a[0, :1].item(None)",
        "np.take_along_axis(a[0], [0, 1], 0)",
    ],
)
def test_where_other_spellings_differ_from_indexing(text):
    agrees(text, (ramp(3, 4), np.array([9])), native=False)
