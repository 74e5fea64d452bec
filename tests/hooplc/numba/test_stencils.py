import numpy as np
import pytest

import hooplc
from hooplc.numba import config, njit, stencil

SQUARES = np.arange(12).reshape(3, 4) ** 2


def test_the_indices_give_the_neighborhood():
    half = 0.5

    @stencil
    def slope(a):
        if a[0, 0] > 30:
            return 0
        return (a[0, 1] - a[-1, 0]) * half

    expected = np.zeros((3, 4))
    expected[1, :2] = 12.5, 17.5
    assert slope.neighborhood == ((-1, 0), (0, 1))
    assert repr(njit(lambda a: slope(a))(SQUARES)) == repr(expected)
    starved = hooplc.jit(slope.py_func, **{**slope._options._asdict(), "fuel": 0})
    assert repr(starved(SQUARES)) == repr(expected)
    assert slope(SQUARES, out=np.ones((3, 4)))[1].tolist() == [12.5, 17.5, 0, 1]


def test_the_options():
    @stencil(neighborhood=((-1, 0),), cval=-1, standard_indexing=("weights",))
    def weighted(a, weights):
        return a[-1:1].sum() * weights[0]

    assert repr(weighted(SQUARES[0], SQUARES[1])) == "array([ -1,  16,  80, 208])"
    assert weighted(SQUARES[0], SQUARES[1], out=np.ones(4))[0] == -1
    assert np.signbit(stencil(lambda a: a[1], cval=-0.0)(np.ones(2))).tolist() == [False, True]


def test_it_runs_as_python_when_compiling_is_disabled(monkeypatch):
    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    assert repr(stencil(lambda a: a[1] / 2)(np.arange(3))) == "array([0.5, 1. , 0. ])"


def test_what_is_wrong_is_refused():
    with pytest.raises(ValueError, match="needs a `neighborhood`"):
        stencil(lambda a, n: a[n])
    with pytest.raises(ValueError, match="names 'w', which is no parameter"):
        stencil(lambda a, weights: a[1] * weights[0], standard_indexing=["w"])
    with pytest.raises(ValueError, match="arrays of 2 dimensions"):
        stencil(lambda a: a[0, 1])(np.ones(3))
    with pytest.raises(hooplc.CompileError, match="make it outside"):
        njit(lambda a: stencil(lambda x: x[1])(a))(np.ones(3))
