from itertools import permutations, product

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython, difference, outcome
from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, calls_numpy, ramp
from tests.typeinfer.snippets import one_liner


def same_views(text, *cases):
    """Each result is NumPy's, and is a view of the first operand, or writable, if that one is."""
    function = one_liner(text, "abcd"[: len(cases[0])])
    compiled = hooplc.jit(function, verify=True)
    for case in cases:
        got, want = (outcome(f, case)[0] for f in (compiled, function))
        assert not difference(got, want), f"{text} on {case}"
        for pair in zip(got, want, strict=True) if type(want) is tuple else ():
            kinds = {(np.shares_memory(each, case[0]), each.flags.writeable) for each in pair}
            assert len(kinds) == 1, f"{text} on {case}"
    assert not calls_numpy(compiled.compile_for(*cases[0]))


def cuts_of_a_block():
    """Arrays whose axes merge in every way, and whose types are few."""
    cuts = slice(None), slice(2), slice(1), slice(0), slice(None, None, 2), slice(None, None, -1)
    for index, order in product(product(cuts, repeat=3), [*permutations(range(3))][::2]):
        yield ramp(2, 4, 4)[index].transpose(order)


def test_a_reshape_is_a_view_just_when_numpys_is():
    lengths = [(1, 1), (2, 1), (2, 2), (4, 2), (1, 4)]
    cases = [(a, *pair) for a in cuts_of_a_block() for pair in lengths]
    same_views("a.reshape(b, -1, c), np.reshape(a, (-1, c))", *cases)


def test_packing():
    text = "a.ravel(), a.flatten(), np.ascontiguousarray(a), a.reshape(-1), np.ravel(a[:, 0, 0])"
    same_views(text, *((a,) for a in cuts_of_a_block()))


def test_shapes_that_do_not_fit():
    lengths = -2, -1, 0, 1, 2, 3, 6, 2**62
    cases = product([ramp(0), ramp(6)], lengths, lengths)
    same_views("a.reshape((b, c)),", *(case for case in cases if case[1:] != (0, 0)))


@pytest.mark.parametrize("layout", ["Fortran", "byte-swapped", "read-only", "empty"])
def test_other_orders_of_axes(layout):
    text = """a.transpose(2, 0, 1), np.transpose(a, axes=(1, 0, 2)), a.swapaxes(0, -1), a.mT,
        np.moveaxis(a, 0, 2), np.flip(a), np.flip(a, axis=1), np.rot90(a), np.expand_dims(a, 1),
        np.atleast_3d(a[:, 0]), np.atleast_1d(a), np.asarray(a), np.asarray(a, np.int8), a[None],
        a[:, None, 1, ::-1, None], a[..., np.newaxis], a[:, 1].diagonal(1)"""
    same_views(" ".join(text.split()), (LAYOUTS[layout](ramp(2, 3, 4)),))


def test_every_diagonal():
    same_views("a.diagonal(b),", *product([ramp(2, 4), ramp(4, 2)], [*range(-5, 6), 2**40]))


def test_new_axes():
    agrees("a[b, None], a[None, b, None], a[:, None] - a", (ramp(3), -1), (ramp(3), 3))
    agrees("a[None, 1:] = a[:-1]; a[:, None][0] = 7; a[None, :, :]", lambda: (ramp(3),))
    agrees("a[None], a.ravel(), a.reshape(1, 1), np.atleast_2d(a)", (np.array(2.5),))
    assert hooplc.jit(one_liner("a[:, None] * a", "a"))(ramp(3)).flags.c_contiguous


@pytest.mark.parametrize("text", ["a.swapaxes(0, 2)", "np.transpose(a, (0, 0))"])
def test_an_axis_that_is_wrong(text):
    agrees(text, (ramp(2, 3),), native=False)


def test_a_store_through_a_view_or_copy_is_an_effect():
    def clear_first(m):
        for _ in range(2):
            m.ravel()[0] = 0

    def doubled_before(m):
        doubled = m * 2
        hooplc_clear(m)
        return doubled + 1

    hooplc_clear = hooplc.jit(clear_first)
    assert_same_as_cpython(doubled_before, lambda: (ramp(2, 2),))
