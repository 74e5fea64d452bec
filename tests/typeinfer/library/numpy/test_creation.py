import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.numpy.samples import DTYPES, LAYOUTS, agrees, awkward, ramp
from tests.typeinfer.snippets import one_liner


def test_shapes():
    lengths = [(2, 3), (0, 3), (-1, 3), (2, -1), (2**40, 2**40), (0, 2**62), (2**29, 2**29)]
    agrees("np.zeros((a, b)), np.ones([b, a]), np.empty((a, b)).shape", *lengths)
    agrees("np.zeros(a), np.ones(()), np.full(shape=a, fill_value=7)", (np.uint8(3),))


def test_ways_to_name_a_dtype():
    names = "int", "float", "bool", "complex", "None", "'u1'", "'>f4'", "np.int16", "b.dtype"
    agrees(", ".join(f"np.zeros(a, {name})" for name in names), (2, ramp(1, dtype="f4")))
    agrees("np.ones(a, dtype=b), np.ones(a, np.dtype('>i2'))", (2, "u4"))
    agrees("np.zeros(a, 'no such type')", (2,))


@pytest.mark.parametrize("value", [True, 300, -1, 2.75, float("nan"), np.int64(300), np.float32(2)])
def test_fill_values(value):
    agrees("np.full(2, a), np.full(2, a, 'f4'), np.full(2, a, bool), np.full(2, a, 'i2')", (value,))
    agrees("np.full_like(b, a)", (value, ramp(2, dtype="u1")))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_copies_of_every_layout(layout):
    text = "a.copy(), a.astype('i2'), np.zeros_like(a), np.ones_like(a, dtype=bool)"
    agrees(text, lambda: (LAYOUTS[layout](ramp(3, 5)),))


def test_order_in_memory():
    text = "a.copy(), np.copy(a), np.array(a), np.zeros_like(a), a + 1, np.ones((2, 3), order='F')"
    function, array = one_liner(text, "a"), ramp(3, 5).T
    assert [a.strides for a in hooplc.jit(function)(array)] == [a.strides for a in function(array)]


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_between_every_pair_of_dtypes(source):
    values = awkward(source, 3) if source.kind in "biu" else np.array([0, 1.5, 100.9], source)
    casts = ", ".join(f"v.astype('{dtype}')" for dtype in DTYPES)
    agrees(f"x, y, z = a; v = np.array([x, y, z]); {casts}", (values,))


def test_displays():
    displays = [
        "[a, b]", "[[a, 2], [3, 4]]", "(True, a)", "[]", "[[], []]", "[c, 1]", "[c, c]", "[c, b]",
        "[1j, c]", "[True, False]", "((a,), (c,))",
    ]  # fmt: skip
    agrees(", ".join(f"np.array({each})" for each in displays), (1, 2.5, np.int8(3)))


def test_displays_with_a_dtype():
    values = 3, 300, -1, 2.9, float("nan"), np.int64(300), np.float64(2.5)
    agrees("np.array([a, 1], np.uint8)", *((value,) for value in values))
    agrees("np.array([a, 1], dtype='i1')", *((value,) for value in values))
    agrees("np.array([[a], [a, a]])", (1,))
