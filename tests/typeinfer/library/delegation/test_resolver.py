import subprocess
import sys
import warnings

import numpy as np
import pytest

import hooplc
from tests.typeinfer.library.delegation.values import program
from tests.typeinfer.snippets import assert_agrees, one_liner

CALLS = """
    m @ v, a @ b, np.dot(m, m), m.dot(v), np.outer(a, v), np.einsum("ij,jk->ik", m, spd)
    np.linalg.solve(spd, v), np.linalg.cholesky(spd), np.linalg.norm(m, ord=np.inf, axis=i)
    q, r = np.linalg.qr(m); q @ r, np.linalg.eigh(spd).eigenvalues, np.linalg.slogdet(m)
    np.linalg.lstsq(m, v, rcond=None), np.linalg.matrix_power(m, 100), np.cross(v[:3], v[2:])
    np.fft.rfft(a), np.fft.ifft(z, 1000), np.fft.fft2(m), np.fft.fftfreq(n, x)
    b.sort(); np.sort(a), np.argsort(fortran, axis=0), np.searchsorted(b, x), np.unique(k)
    a.reshape(3, 4), a.reshape(n, -1), a.reshape((2, 2, 3), order="F"), wide.reshape(a.shape)
    np.where(mask, a, 0), np.where(mask), np.nonzero(wide), np.unravel_index(n, wide.shape)
    a[picks], a[mask], wide[:, picks], wide[[0, 1], [1, 2]], a[:, np.newaxis], cube[..., None, 0]
    a[mask] = b[mask]; a[picks] += 1; wide[wide > 0.5] = 0; np.fill_diagonal(m, x)
    wide.sum(axis=0), cube.max(axis=(0, 2), keepdims=True), a.mean(), a.std(ddof=1), np.median(k)
    np.linspace(0, 1, 1000), np.linspace(0, x, n, retstep=True), np.arange(n), np.arange(0, 1, 1e-3)
    np.concatenate((a, b)), np.stack([a, b], axis=1), np.split(a, 6), np.meshgrid(v, a), np.r_[a, x]
    np.finfo(np.float32).eps, np.iinfo(k.dtype).max, np.result_type(a, k), np.isscalar(x)
    np.cumsum(a, out=b), np.dot(m, v, out=v), np.add.at(a, picks, 1), np.multiply.outer(v, v)
    special.erf(a), special.gammaln(x), special.logsumexp(a), linalg.expm(m), linalg.lu(m)
    np.histogram(a, bins=100), np.percentile(a, 95), np.polyfit(a, b, 2), np.cov(wide)
    np.sort(empty), empty.sum(axis=1), np.eye(n - 3), a[a > 9], wide[:1].squeeze(0), 1 in k
    a.reshape(300, 400)
    wide.sum(axis=5)
    a[picks + 100]
    np.linalg.inv(m * 0)
"""


@pytest.mark.parametrize("text", [line.strip() for line in CALLS.strip().splitlines()])
def test_numpy_gives_the_answer(text):
    assert_agrees(*program(text))


@pytest.mark.parametrize("text", ["np.gcd.reduce(a)", "a[b]", "np.linalg.inv(v)", "m @ x"])
def test_what_numpy_always_rejects_raises_when_it_is_reached(text):
    function = one_liner(f"a[0] = 7; {text} if flag else 0", ["a", "b", "v", "m", "x", "flag"])
    arrays = np.ones(2), np.ones(2), np.ones(2), np.ones((2, 2))
    assert_agrees(function, (*arrays, 1.0, True), (*arrays, 1.0, False))


def test_a_view_writes_through_and_a_copy_does_not():
    function = one_liner("flat = m.reshape(-1); flat[0] = -1; m.ravel()[-1] = -2; flat", "m")
    layouts = [
        lambda: (np.ones((3, 4)),),
        lambda: (np.ones((3, 4), order="F"),),
        lambda: (np.arange(12.0).reshape(3, 4)[:, :1],),
        lambda: (np.broadcast_to(1.0, (3, 4)),),
    ]
    assert_agrees(function, *layouts)


@pytest.mark.parametrize("options", [{}, {"nogil": True}, {"backend": "interpreter"}])
def test_floating_point_warnings_are_not_issued(options):
    compiled = hooplc.jit(one_liner("np.divide.outer(a, a), np.cumprod(a + 1e300)", "a"), **options)
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        quotients, products = compiled(np.zeros(2))
        assert np.geterr()["divide"] == "raise"
    assert np.isnan(quotients).all()
    assert products[1] == np.inf


def test_nothing_leaks_whether_or_not_the_call_raises():
    compiled, array = hooplc.jit(one_liner("np.split(a.reshape(n, -1), 2)[0]", "an")), np.ones(4)
    compiled(array, 2)
    before = sys.getrefcount(array)
    for n in [2, 3, 1] * 100:
        try:
            compiled(array, n)
        except ValueError:
            assert n != 2
    assert sys.getrefcount(array) == before


SCRIPT = """
import sys
import numpy as np
from hooplc import jit

@jit(cache=True)
def work(a, n):
    a[a > 2] = 0
    q = np.linalg.qr(a.reshape(n, -1), mode="reduced").Q
    print(f"{a.mean()!s:>5}", np.dot(a, a), q.ndim, sep="|")

work(np.arange(4.0), 2)
print("cfg" in sys.modules, "typeinfer" in sys.modules)
"""


def test_cached_code_calls_numpy_without_loading_the_compiler(tmp_path, monkeypatch, pytestconfig):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setenv("HOOPLC_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    outputs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert outputs == [" 0.75|5.0|2\nTrue True\n", " 0.75|5.0|2\nFalse False\n"]


def test_operands_whose_lengths_must_differ():
    from scipy.linalg import eigvalsh_tridiagonal

    assert_agrees(lambda d, e: eigvalsh_tridiagonal(d, e), (np.arange(5.0), np.ones(4)))
