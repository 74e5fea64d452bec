import numpy as np
import pytest

import hooplc
from lower.boundary import capi, layouts
from lower.runtime.platforms import UnsupportedPlatform

MOVED = {
    "TYPE": -8, "NUMBER": -8, "BYTES": -8, "TUPLE_LENGTH": 8, "TUPLE_ITEMS": -8, "LIST_ITEMS": 8,
    "ARRAY_DATA": 8, "ARRAY_NDIM": 8, "ARRAY_SHAPE": 8, "ARRAY_STRIDES": -8, "ARRAY_DTYPE": -8,
    "ARRAY_FLAGS": -8, "DTYPE_BYTE_ORDER": -1, "DTYPE_NUMBER": 4,
}  # fmt: skip


@pytest.mark.parametrize("offset", MOVED)
def test_a_field_that_has_moved_is_noticed_before_code_is_made(offset, monkeypatch):
    monkeypatch.setattr(capi, offset, getattr(capi, offset) + MOVED[offset])
    layouts._check.cache_clear()
    with pytest.raises(UnsupportedPlatform, match=r"this build of (Python|NumPy).* is elsewhere"):
        hooplc.jit(lambda a: a[0])(np.ones(1))


def test_a_tuples_items_are_found():
    assert hooplc.jit(lambda t: t[0] + t[1][1])((1.5, (2, 4.0))) == 5.5
