import numpy as np
import pytest

from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, ramp, read_only


@pytest.mark.parametrize("layout", LAYOUTS)
def test_targets_of_every_layout(layout):
    text = "a[:, 1:] = b[1:]; a[..., 0] = -1; a[::2] *= b"
    agrees(text, lambda: (LAYOUTS[layout](ramp(3, 5)), ramp(5, dtype="i2")))


def test_shapes_must_fit():
    shapes = [(3, 4), (1, 4), (3, 1), (4, 3), (0, 4), (1, 1, 4), (2, 3, 4), (4,), (3,), ()]
    agrees("a[:] = b", *((ramp(3, 4), ramp(*shape)) for shape in shapes))
    agrees("a[:1] = b", (ramp(3), ramp(2)), (ramp(0), ramp(1)), (ramp(3), ramp(0)))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "?"])
def test_scalars_convert_as_in_a_store(dtype):
    values = 70000, -2.5, float("nan"), 1j, np.int64(70000), np.float64(3.9), np.complex64(2 + 1j)
    agrees("a[1:] = b", *((ramp(3, dtype=dtype), value) for value in values))


def test_fill():
    arrays = ramp(2, 3, dtype="u1"), ramp(0, 3, dtype="u1")
    agrees("a.fill(b)", *((array, value) for array in arrays for value in (7, 300, 2.5)))
    agrees("a.fill(1)", lambda: (read_only(ramp(2)),))


def test_an_item_from_an_array_with_no_axes():
    values = np.array(2.5), np.array(300), np.array(np.nan)
    agrees("a[0] = b", *((ramp(2, dtype="i1"), value) for value in values), native=False)
    agrees("a[:] = b", *((ramp(2, dtype="i1"), value) for value in values))


def test_tuples_as_values():
    agrees("a[0] = b, 2, 3.5; a[:, 0] = (b,)", (ramp(2, 3), 9), (ramp(2, 4), 9))
    agrees("a[0] = 1, b", (ramp(2, 2, dtype="u1"), 300))


def test_read_only_comes_before_a_bad_index():
    agrees("a[9] = b", lambda: (read_only(ramp(2, 2)), ramp(7)), (ramp(2, 2), ramp(7)))
