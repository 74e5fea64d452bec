"""Array expressions under `parallel=True`."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

import hooplc
from tests.threads import assert_threaded, integers, reals, threaded_lines


def test_expressions_and_reductions_of_every_shape():
    def mixed(a, row):
        b = np.exp(a) * row
        a += row
        return b, (a * a).sum(), a[a > 0].sum()

    cases = [(reals(*shape), reals(shape[1])) for shape in [(70, 3), (3, 2000), (1, 1), (0, 4)]]
    assert_threaded(mixed, *cases, parallel=True)


def test_extremes_and_exceptions():
    def powers(a, exponents):
        return (a**exponents).max()

    exponents = integers(3, 300)
    cases = (integers(9, 300), exponents), (integers(9, 300), exponents - 1)
    assert_threaded(powers, *cases, (integers(9, 0), exponents[:0]), parallel=True)


def test_overlapping_arrays():
    def shift(target, source):
        target[:] = source * 2

    def overlapping():
        return (both := np.arange(3000))[2::2], both[:-2:2]

    def one_item():
        return as_strided(np.zeros(1, int), (3000,), (0,)), np.arange(6000)[::2]

    assert_threaded(shift, overlapping, one_item, parallel=True)


def test_only_the_option_threads_them_and_never_a_short_array():
    def triple(x, a):
        return np.full(3, x) * 2, a + 1

    arguments = 1.5, np.ones(3)
    assert not threaded_lines(hooplc.jit(triple).compile_for(*arguments))
    assert len(threaded_lines(hooplc.jit(triple, parallel=True).compile_for(*arguments))) == 1
