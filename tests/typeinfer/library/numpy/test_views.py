from itertools import product

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, ramp, read_only
from tests.typeinfer.snippets import one_liner

BOUNDS = [-(2**63), -7, -5, -1, 0, 1, 4, 5, 6, 2**63 - 1]
STEPS = [-(2**63), -3, -1, 0, 1, 2, 2**63 - 1]


def test_every_slice_of_an_axis():
    cases = [(ramp(n), *rest) for n in (0, 5) for rest in product(BOUNDS, BOUNDS, STEPS)]
    agrees("a[b:c:d], a[b::d], a[:c:d], a[::d]", *cases)
    agrees("a[b:c], a[b:], a[:c], a[b:c:-1], a[b:c:2]", *(case[:3] for case in cases[::7]))


def test_bounds_of_other_types():
    agrees(
        "a[b:c], a[: 10**30], a[-(10**30) :], a[True:]", (ramp(5), np.int8(-3), np.uint64(2**63))
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_views_of_every_layout(layout):
    text = "a[:, 1], a[..., -1], a[::-1, 1:, ::2], a.T, a[...], a[()], a[:, ..., 0].T, a[-1, 1]"
    agrees(text, lambda: (LAYOUTS[layout](ramp(2, 3, 4)),))


@pytest.mark.parametrize(
    "text",
    ["a[0, 0, :]", "a[..., ...]", "a[3]", "a[:, -5]", "a[9, ::0]", "a[::0, 9]", "a[0, 0, ...]"],
)
def test_errors_and_their_order(text):
    agrees(text, (ramp(3, 4),))


def test_an_index_in_a_tuple():
    agrees("i = (b, slice(1, None, None)); a[i]", (ramp(3, 4), 1), (ramp(3, 4), 3))


def test_an_array_with_no_axes():
    agrees("a[()], a[...], a.T", (np.array(2.5),))


def test_the_parts_of_a_complex_array_are_views():
    agrees("a.imag[1:] = a.real[:-1]; a.real", (ramp(4) * (1 + 2j),))


def test_rows_and_unpacking():
    def spread(m):
        total = 0.0
        for row in m:
            x, y = row
            total += x * y
        top, bottom = m
        return total, top, bottom

    shapes = (2, 2), (2, 3), (2, 1), (3, 2)
    assert_same_as_cpython(spread, *((ramp(*s),) for s in shapes), lambda: (ramp(2, 2).T,))


def test_a_view_shares_memory_and_stays_read_only():
    tail, base = hooplc.jit(one_liner("a[1::2]", "a")), ramp(6)
    view = tail(base)
    assert type(view) is np.ndarray and view.strides == (16,) and np.shares_memory(view, base)
    assert view.flags.writeable and not tail(read_only(ramp(6))).flags.writeable
    agrees("a[1:][0] = 1", lambda: (read_only(ramp(3)),))
