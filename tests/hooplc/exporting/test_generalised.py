import math

import numpy as np
import pytest

import hooplc
from tests.hooplc.exporting.test_ufunc_protocol import CUBE, ROW, outcome
from tests.support import assert_same_as_cpython


@hooplc.guvectorize(["void(f4[:], f4[:], f4[:])", "f8[:], f8[:], f8[:]"], "(n),(n)->()")
def vecdot(x, y, out):
    out[0] = 0
    for i in range(len(x)):
        out[0] += x[i] * y[i]


@hooplc.guvectorize(["f8[:, :], f8[:, :], f8[:, :]"], "(m,n), (n,p) -> (m,p)")
def matmul(x, y, out):
    for i, j in np.ndindex(out.shape):
        out[i, j] = (x[i] * y[:, j]).sum()


@hooplc.guvectorize(["f8[:], f8, f8[:], i8[:]"], "(n),()->(n),()")
def clipped(x, limit, out, count):
    count[0] = 0
    for i in range(len(x)):
        out[i] = min(x[i], limit)
        count[0] += x[i] > limit


@pytest.mark.parametrize(
    "use",
    [
        lambda f: f(ROW, ROW),
        lambda f: f(CUBE, [1, 2, 3, 4]),
        lambda f: f(np.float32(CUBE), np.int8(ROW)),
        lambda f: f(CUBE[:, :1], CUBE[0]),
        lambda f: f(CUBE[:0], ROW),
        lambda f: f(CUBE[..., :0], ROW[:0]),
        lambda f: f(CUBE, CUBE, axis=0),
        lambda f: f(CUBE, CUBE, axis=1, keepdims=True),
        lambda f: f(CUBE, ROW, keepdims=True, out=np.ones((2, 3, 1), np.float32)),
        lambda f: f(CUBE.T, ROW, axes=[0, (0,)]),
        lambda f: f(CUBE, ROW, np.ones((2, 2, 3))),
        lambda f: f(CUBE, ROW, dtype=np.float32),
        lambda f: f(CUBE, ROW[1:]),
        lambda f: f(CUBE, 1.0),
        lambda f: f(CUBE, ROW, out=np.ones(3)),
        lambda f: f(CUBE, ROW, axis=3),
        lambda f: f(CUBE, ROW, axis=0, axes=[0, 0]),
        lambda f: f(CUBE, ROW, where=True),
        lambda f: (f.nin, f.nout, f.signature),
    ],
)
def test_it_does_what_numpys_vecdot_does(use):
    assert outcome(use, vecdot) == outcome(use, np.vecdot)


def in_place(f):
    square = CUBE[0, :, :3].copy()
    return f(square, square, out=square)


@pytest.mark.parametrize(
    "use",
    [
        lambda f: f(CUBE, CUBE[0].T),
        lambda f: f(CUBE, CUBE, axes=[(0, 2), (2, 0), (1, 0)]),
        lambda f: f(CUBE, CUBE, axes=[(0, 2), (2, 0)]),
        lambda f: f(CUBE, CUBE, axis=0),
        lambda f: f(CUBE, CUBE[0].T, keepdims=True),
        in_place,
    ],
)
def test_it_does_what_numpys_matmul_does(use):
    assert outcome(use, matmul) == outcome(use, np.matmul)


def test_scalar_operands_and_several_outputs():
    limits = np.array([[10.0], [400.0]])
    values, counts = clipped(CUBE, limits)
    assert (values == np.minimum(CUBE, limits[..., None])).all()
    assert repr(counts) == repr((limits[..., None] < CUBE).sum(-1))


def test_without_signatures_the_outputs_are_passed():
    @hooplc.guvectorize("(2),()->(m)")
    def ramp(ends, power, out):
        out[:] = np.linspace(ends[0], ends[1], len(out)) ** power

    assert ramp([0, 2], [1, 2], np.zeros((2, 3), int)).tolist() == [[0, 1, 2], [0, 1, 4]]
    with pytest.raises(TypeError, match="pass an array for each output"):
        ramp([0, 2], 1)
    with pytest.raises(ValueError, match="mismatch in its core dimension 2"):
        ramp([0, 1, 2], 1, np.zeros(3))


def test_a_writable_input_gets_its_stores_through_a_cast():
    @hooplc.guvectorize(["f8[:], f8[:]"], "(),(n)", writable_args=["x"])
    def fill(value, x):
        x[:] = value[0]

    fill([1, 2], single := np.zeros((2, 2), np.float32))
    assert single.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("declared", "error", "message"),
    [
        (["(n)-(n)"], ValueError, "is no layout"),
        ([["f8[:], f8[:]"]], TypeError, "and then a layout"),
        (["(n),(n)->()"], TypeError, "has 2 parameters"),
        ([["f8[:, :], f8[:]"], "(n)->()"], TypeError, "does not fit the layout"),
    ],
)
def test_a_wrong_declaration_is_refused(declared, error, message):
    with pytest.raises(error, match=message):
        hooplc.guvectorize(*declared)(lambda x, out: None)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": True}, TypeError, r"vecdot\(\) takes no keyword argument 'where'"),
        ({"order": "Q"}, ValueError, "order must be"),
        ({"keepdims": True, "out": np.zeros(5)}, ValueError, r"out has the shape \(5,\), not"),
    ],
)
def test_a_wrong_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        vecdot(np.ones(3), np.ones(3), **options)


def test_compiled_code_passes_an_output_of_fixed_length():
    @hooplc.guvectorize(["f8[:], f8[:]"], "(n)->(2)")
    def ends(x, out):
        out[0], out[1] = x[0], x[-1]

    assert_same_as_cpython(lambda a: ends(a, np.zeros(2)), (np.arange(5.0),))


def test_compiled_code_calls_it():
    def caller(a):
        out = np.zeros(a.shape[:-1])
        vecdot(a, a, out)
        return out, vecdot(a[0, 0], a[0, 1]) + 1, clipped(a, 9.0)[1]

    assert_same_as_cpython(caller, (CUBE,))


def test_dask_and_xarray():
    xr, da = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    lazy = vecdot(da.from_array(CUBE, chunks=(1, 2, 4)), ROW)
    assert isinstance(lazy, da.Array) and (lazy.compute() == CUBE @ ROW).all()
    labelled = xr.DataArray(CUBE, dims=[*"abc"])
    found = xr.apply_ufunc(vecdot, labelled, labelled, input_core_dims=[["b"], ["b"]])
    xr.testing.assert_identical(found, (labelled**2).sum("b"))


def test_both_kinds_can_use_threads():
    def rules_of(ufunc):
        compiled = (each for loop in ufunc._loops.values() for each in loop._compilations.values())
        return {rewrite.rule for each in compiled for rewrite in each.rewrites}

    rows = np.random.default_rng(0).random((2000, 100))
    dot = hooplc.guvectorize(["f8[:], f8[:], f8[:]"], "(n),(n)->()", parallel=True)(vecdot.py_func)
    root = hooplc.vectorize(lambda x: math.sqrt(x), parallel=True)
    assert (dot(rows, rows[0]) == vecdot(rows, rows[0])).all()
    assert (root(rows) == np.sqrt(rows)).all()
    assert "thread_loop" in rules_of(dot) & rules_of(root) - rules_of(vecdot)
    with pytest.raises(ValueError, match=r"domain error|nonnegative"):
        root(rows - 0.001)
