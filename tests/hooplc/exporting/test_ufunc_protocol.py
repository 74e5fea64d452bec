"""A vectorized function does what NumPy's own ufunc for the same arithmetic does."""

import pickle

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython


@hooplc.vectorize(["int32(int32, int32)", "ll->l", "f4(f4, f4)", (np.float64, np.float64)])
def subtract(x, y):
    return x - y


@hooplc.vectorize(identity=0)
def add(x, y):
    return x + y


@hooplc.vectorize
def split(x, y):
    return x // y, x % y


CUBE = np.arange(24.0).reshape(2, 3, 4) ** 2
ROW, SINGLE = CUBE[0, 1], np.float32([1, 2])


def outcome(use, ufunc):
    try:
        return repr(use(ufunc))
    except (IndexError, TypeError, ValueError) as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def updated(ufunc, *operands):
    ufunc.at(target := CUBE[0].copy().T, *operands)
    return target


USES = [
    lambda f: f(SINGLE, 0.1),
    lambda f: (f(CUBE, CUBE), f(CUBE, ROW), f(CUBE.T, CUBE.T), f(ROW[:0], ROW[:0])),
    lambda f: (f(np.int32([1]), 1), f(np.array(1, np.int32), 1), f(np.int32(1), 1)),
    lambda f: f(np.int8([1]), np.float32(2)),
    lambda f: f(SINGLE, np.float64(0.1)),
    lambda f: f(np.int32([1, 2]), 1),
    lambda f: f(np.int32([1, 2]), 1.5),
    lambda f: f(ROW, 1, np.ones(4, np.float32)),
    lambda f: f(ROW, 1, ROW.copy(), ROW.copy()),
    lambda f: f(ROW, 1, out=np.ones((2, 4)), where=ROW > 25),
    lambda f: f(ROW, 1, out=np.ones(4, np.float32), where=[1, 0, 0, 1]),
    lambda f: f(ROW, 1, out=np.ones(4), where=False),
    lambda f: f(ROW, 1, out=np.ones(4), where=ROW),
    lambda f: f(ROW, 0.5, out=np.ones(4, int), casting="unsafe"),
    lambda f: f(ROW, 1, dtype=np.float32),
    lambda f: f(ROW, 1, dtype=np.int32),
    lambda f: f(ROW, 1, colour="red"),
    lambda f: f(CUBE, 1, order="F").strides,
    lambda f: f(np.ma.masked_less(ROW, 30), ROW[::-1]),
    lambda f: f(np.ma.masked_less(ROW, 30), 1.0, subok=False),
    lambda f: f.reduce(ROW),
    lambda f: f.reduce(CUBE),
    lambda f: f.reduce(CUBE, -1, keepdims=True),
    lambda f: f.reduce(CUBE.T, axis=1, initial=5),
    lambda f: f.reduce(CUBE, axis=(0, 2)),
    lambda f: f.reduce(CUBE, axis=None),
    lambda f: f.reduce(CUBE, axis=3),
    lambda f: f.reduce(CUBE, 1, where=ROW > 25),
    lambda f: f.reduce(CUBE, 2, where=ROW > 25, initial=1, out=np.ones((2, 3))),
    lambda f: f.reduce(SINGLE, dtype=np.float64),
    lambda f: f.reduce(ROW[:0]),
    lambda f: f.reduce(3.0),
    lambda f: f.accumulate(CUBE, 1),
    lambda f: f.accumulate(ROW[:0]),
    lambda f: f.accumulate(CUBE, None),
    lambda f: f.reduceat(CUBE, [0, 3, 1, 1], axis=2),
    lambda f: f.reduceat(ROW, [4]),
    lambda f: f.outer(CUBE[0], [1.0, 2.0]),
    lambda f: updated(f, [0, 0, -1], 1.0),
    lambda f: updated(f, ([0, 0], slice(1, 3)), [1.0, 2.0]),
    lambda f: updated(f, CUBE[0].T > 50, 1.0),
    lambda f: updated(f, [4], 1.0),
    lambda f: updated(f, [0]),
    lambda f: (f.nin, f.nout, f.nargs, f.identity, f.signature, f.__name__),
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("ufunc", [subtract, add], ids=["signatures", "none"])
def test_it_does_what_numpys_does(ufunc, use):
    expected = outcome(use, getattr(np, ufunc.__name__))
    assert [outcome(use, ufunc) for _ in range(2)] == [expected] * 2  # the second may be quicker


def test_signatures_choose_and_refuse():
    assert subtract.types == ["ii->i", "ll->l", "ff->f", "dd->"]
    assert repr(subtract(3, 1)) == "np.int64(2)"
    assert subtract(np.int8([1]), True).dtype == np.int32
    assert subtract(SINGLE, SINGLE, signature="ll->l", casting="unsafe").dtype == np.int64
    with pytest.raises(TypeError, match=r"no loop for \(complex128, int64\)"):
        subtract(1j, 1)
    with pytest.raises(TypeError, match="signatures of scalars"):
        hooplc.vectorize("f8(f8[:])")(lambda x: x)


def test_an_item_that_is_not_chosen_is_not_computed():
    inverse = hooplc.vectorize(lambda n: 1 / int(n))
    assert inverse([2, 0], where=[True, False], out=np.ones(2)).tolist() == [0.5, 1.0]


def test_pandas():
    pd = pytest.importorskip("pandas")
    series = pd.Series([1.0, 5.0, 9.0], index=[*"abc"], name="x")
    frame = pd.DataFrame({"x": series, "y": 2 * series})
    pd.testing.assert_series_equal(subtract(series, series[::-1]), series * 0)
    pd.testing.assert_frame_equal(add(frame, 1.0), frame + 1)
    pd.testing.assert_series_equal(split(series, 4.0)[1], series % 4)
    pd.testing.assert_series_equal(add.accumulate(series), series.cumsum())
    nullable = pd.Series([1.0, None], dtype="Float64")
    pd.testing.assert_series_equal(add(nullable, 1.0), nullable + 1)
    assert add.reduce(series) == 15


def test_xarray_and_dask():
    xr, da = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    labelled = xr.DataArray(CUBE, dims=[*"abc"], coords={"a": [7, 8]})
    xr.testing.assert_identical(subtract(labelled, labelled.T), labelled * 0)
    xr.testing.assert_identical(split(labelled, 5.0)[0], labelled // 5)
    lazy = subtract(da.from_array(CUBE, chunks=2), ROW)
    assert isinstance(lazy, da.Array) and (lazy.compute() == CUBE - ROW).all()
    both = add(labelled.chunk(1), 1.0)
    assert isinstance(both.data, da.Array) and (both.values == CUBE + 1).all()


def test_an_override_is_asked_as_numpy_asks_it():
    class Spy:
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return method, len(inputs), sorted(options)

    class Declining(Spy):
        def __array_ufunc__(self, *_inputs, **_options):
            return NotImplemented

    class Refusing:
        __array_ufunc__ = None

    for use in [
        lambda f: f(Spy(), Declining()),
        lambda f: f(1, 2, Spy()),
        lambda f: f(1, Declining()),
        lambda f: f(Spy(), Refusing()),
        lambda f: f.reduce(Spy(), 0, None),
        lambda f: f.at(Spy(), [0], 1),
    ]:
        assert outcome(use, subtract) == outcome(use, np.subtract)


def test_compiled_code_calls_it_and_its_methods():
    def caller(a, n):
        add.at(a, (n, np.array([0, 0])), 1.0)
        masked = subtract(a, 1, out=np.zeros_like(a), where=a > 9)
        return subtract(n, 0.5), masked, add.reduce(a, axis=n), subtract.reduce(a[0]) + 1

    assert_same_as_cpython(caller, (CUBE[0], 1))
    with pytest.raises(hooplc.CompileError, match="has no loop for"):
        hooplc.jit(lambda z: subtract(z, z))(1j)


def test_a_copy_that_was_sent_keeps_its_signatures():
    cloudpickle = pytest.importorskip("cloudpickle")
    sent = cloudpickle.dumps(hooplc.vectorize(["f4(f4, f4)"], identity=1)(lambda x, y: x * y))
    first, second = pickle.loads(sent), pickle.loads(sent)
    assert repr(first.reduce(SINGLE[:0])) == "np.float32(1.0)" and second._loops is first._loops


def test_a_cached_ufunc_loads_no_compiler(folder):
    script = """
        import sys, hooplc, numpy as np
        SCALE = {}
        @hooplc.vectorize(cache=True)
        def mix(x, y):
            return x * SCALE + y
        @hooplc.guvectorize(["f8[:], f8[:]"], "(n)->()", cache=True)
        def total(x, out):
            out[0] = x.sum() * SCALE
        print(mix([1], 1), mix.reduce([1, 1]), total([[1, 1]]), "typeinfer" in sys.modules)
    """
    printed = [folder.output_of(script.format(scale)) for scale in (2, 2, 0.5)]
    assert printed == ["[3] 3 [4.] True", "[3] 3 [4.] False", "[1.5] 1.5 [1.] True"]


def test_the_signature_for_an_int_does_not_depend_on_earlier_calls():
    same = hooplc.vectorize(["l->l", "d->d"])(lambda x: x)
    results = [same(x) for x in (2**63, 2, 2**63, 2)]
    assert list(map(type, results)) == [np.float64, np.int64] * 2


def test_a_wrong_signature_is_refused():
    with pytest.raises(ValueError, match="each of 3 operands"):
        subtract(1, 2, signature="dd")
    for spelling in "d->d->d", "float64.real(float64)":
        with pytest.raises(TypeError):
            hooplc.vectorize([spelling])
