"""Library functions take deferred operands and give them, so that nothing is allocated."""

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, awkward, ramp
from tests.typeinfer.snippets import one_liner
from typeinfer.library.plain import library


def allocates(text, *arguments):
    compiled = hooplc.jit(one_liner(text, "ab"), backend="interpreter")
    return "allocate" in compiled.compile_for(*arguments).ssa


CASES = [(ramp(n), ramp(n)[::-1] % 5) for n in (7, 0, 300)] + [
    (ramp(3), ramp(1)),
    (ramp(3), ramp(2)),
]


@pytest.mark.parametrize(
    "text",
    [
        "a[b > 1].sum()",
        "(a * 2)[b > 1].max()",
        "a[b > 1].mean()",
        "np.nansum(a / b)",
        "np.all(a > b)",
        "np.dot(a[:2], b[:2])",
        "np.linalg.norm(a - b)",
        "(a * b).std()",
        "np.clip(a - b, 0, 4).sum()",
        "np.where(a > b, a, 0).min()",
        "np.searchsorted(a * 2, 5)",
        "c = np.full((3, 3), a[0]); (c @ c).sum(axis=0).argmax() + np.median(c[1].cumsum())",
        "np.abs(np.linalg.cross(a[:3], a[-3:])).sum()",
    ],
)
def test_nothing_is_allocated(text):
    assert not allocates(text, *CASES[0])
    agrees(text, *CASES, tolerance=1e-13, native="np.full" not in text)


@pytest.mark.parametrize(
    "text",
    [
        "np.argmax(a * b)",  # the real function needs them in memory
        "np.argmin(np.exp(-a)), np.exp(b).var()",  # so do items that come in batches
        "np.dot(a * 2, b), np.outer(a + 1, b + 1)",  # and BLAS
        "(a[b > 1] * 2).sum(), np.cumsum(a * b)",
        "c = a * 2; a[a > 3] = 0; c.mean()",
        "c = a[b > 1]; b[:] = 0; c.sum()",
        "a[np.abs(a) > 0] = a[::-1] * 2",
        "a[(a % 3).astype(int)] += 1",
    ],
)
def test_what_must_be_in_memory_is(text):
    agrees(text, *CASES, (ramp(3000) / 99, ramp(3000) % 5), tolerance=1e-12, native=False)


@pytest.mark.parametrize("layout", ["C", "Fortran", "reversed", "empty"])
def test_a_mask_selects_in_c_order(layout):
    items = awkward(float).reshape(4, 6)
    masks = items > 0, items[:, :5] > 0, np.zeros((4, 0), bool)
    cases = [lambda mask=mask: (LAYOUTS[layout](items), mask) for mask in masks]
    agrees("a[b], a[np.sin(a) > 0]", *cases)


@pytest.mark.parametrize("dtype", "?BfD")
def test_where(dtype):
    case = awkward(dtype, 6), awkward(float, 6, 1).reshape(2, 3)[:, :1]
    agrees("np.where(a, a, 1), np.where(b > 0, 0.5, a), np.where(True, a, b)", case)


def shift_into(target, source):
    for i in range(len(target)):
        target[i] = source[len(target) - 1 - i]


def test_a_body_that_stores_is_given_no_deferred_operand():
    ours = type(library)()
    ours.implements(np.copyto)(shift_into)
    a = ramp(4)
    hooplc.jit(lambda a: np.copyto(a, a * 2), tables=[ours])(a)
    assert a.tolist() == [8, 6, 4, 2]
