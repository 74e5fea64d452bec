import numpy as np

from tests.support import assert_same_as_cpython
from tests.typeinfer.library.numpy.samples import agrees, ramp


def test_dtypes_are_values():
    text = "d = a.dtype; d, d == np.float32, d.kind, d.itemsize, d.type(b), np.dtype('i2').name"
    agrees(text, (ramp(2, dtype="f4"), 0.1), (ramp(2, dtype=">i2"), 7), (ramp(2, dtype="u1"), 300))


def test_a_byte_swapped_dtype_is_one_constant_in_a_loop():
    def last_blank(a):
        kind = a.dtype
        for _ in range(2):
            kind = a[1:].dtype
        return np.zeros(2, kind)

    assert_same_as_cpython(last_blank, (ramp(3, dtype=">f8"),))
