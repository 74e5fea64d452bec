import math
import traceback

import numpy as np
import pytest

import hooplc
from cfg import Branch
from tests.lower.mlir.marks import BACKENDS
from tests.support import assert_same_as_cpython


@hooplc.vectorize
def blend(x, y, weight=0.25):
    """Part of the way from x to y."""
    return x + (y - x) * weight if x < y else x * 1.0


def by_hand(function, *arrays):
    items = np.broadcast(*arrays)
    return np.array([function(*each) for each in items]).reshape(items.shape)


def assert_identical(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


CUBE = np.random.default_rng(0).normal(size=(3, 4, 5))


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (CUBE, CUBE[::-1]),
        (CUBE.T, CUBE.T[0]),
        (CUBE.T, CUBE[0, 0, :3]),
        (CUBE.T, -CUBE.T),
        (CUBE.ravel()[:32].reshape((2, 1) * 5), CUBE.ravel()[-32:].reshape((1, 2) * 5)),
        (CUBE[0, :, :1], CUBE[1, 0]),
        (CUBE[:, :1, ::-2], CUBE[:1, :, :1]),
        (CUBE[0, 0, :1], CUBE[:1, :1, 1]),
        (CUBE.astype(">f4"), np.array(0.5, np.float32)),
        ([[1.0], [-2.0]], (0.0, 3.0)),
    ],
)
def test_it_broadcasts(x, y):
    assert_identical(blend(x, y), by_hand(blend.py_func, x, y))


def test_scalars_empty_arrays_and_keywords():
    assert repr(blend(1.0, 3.0)) == "1.5"
    assert repr(blend(np.array(1.0), 3.0)) == "np.float64(1.5)"
    assert_identical(blend(np.ones((0, 2), np.float32), 3.0), np.ones((0, 2), np.float32))
    assert_identical(blend(weight=np.array([0.0, 1.0]), y=3.0, x=1.0), np.array([1.0, 3.0]))
    shifted = hooplc.vectorize(lambda x, *, by=1, then=abs: then(x + by))
    assert_identical(shifted(np.uint8([1, 255])), np.uint8([2, 0]))
    assert_identical(shifted(-3, by=np.arange(2)), np.array([3, 2]))
    assert (blend.__name__, blend.__doc__) == ("blend", "Part of the way from x to y.")


def test_fortran_arrays_give_one():
    assert blend(CUBE.T, 1.0).flags.f_contiguous and blend(CUBE, 1.0).flags.c_contiguous


def test_the_dtype_is_that_of_the_scalar_result():
    a = np.int8([1, 2])
    assert_identical(hooplc.vectorize(lambda n: int(n) * 1000)(a), np.array([1000, 2000]))
    assert_identical(hooplc.vectorize(lambda n: n > 1)(a), np.array([False, True]))
    assert_identical(hooplc.vectorize(lambda n: float(n) * 1j)(a), np.array([1j, 2j]))


def test_a_tuple_gives_several_arrays():
    split = hooplc.vectorize(lambda n: (n // 2, n % 2 == 1))
    halves, odd = split(np.arange(3))
    assert (halves.tolist(), odd.tolist()) == ([0, 0, 1], [False, True, False])
    assert split(np.arange(4, 7), out=(halves, odd))[0] is halves and halves.tolist() == [2, 2, 3]


def test_out_is_filled_broadcast_to_and_cast_to():
    out = np.zeros((2, 3))
    assert blend(np.ones(3), 5.0, out=out) is out and (out == 2.0).all()
    narrow = np.zeros(4, np.float32)
    blend(1.0, 9.0, out=narrow[::2])
    assert narrow.tolist() == [3.0, 0.0, 3.0, 0.0]


@pytest.mark.parametrize("source", [np.s_[:-1], np.s_[1:], np.s_[:0:-1], np.s_[2:3]])
def test_out_may_overlap_an_input(source):
    a = np.arange(6.0)
    want = np.broadcast_to(by_hand(blend.py_func, a[source], 100.0), 5)
    assert_identical(blend(a[source], 100.0, out=a[1:]), want)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.zeros(2), ValueError, "broadcast"),
        (np.zeros(1), ValueError, r"out has the shape \(1,\)"),
        (np.zeros(3, int), TypeError, "cannot cast"),
        (np.frombuffer(bytes(24)), ValueError, "read-only"),
        ([0.0] * 3, TypeError, "must be a NumPy array"),
        ((np.zeros(3), np.zeros(3)), ValueError, "one array for each result"),
    ],
)
def test_a_bad_out_is_refused(out, error, message):
    with pytest.raises(error, match=message):
        blend(np.ones(3), 2.0, out=out)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_first_item_that_raises_ends_the_call(backend):
    @hooplc.vectorize(backend=backend)
    def root(x):
        return math.sqrt(x)

    out = np.full((2, 2), 7.0)
    with pytest.raises(ValueError, match=r"domain error|nonnegative") as raised:
        root(np.array([[4.0, -1.0], [9.0, 16.0]]).T, out=out)
    assert out.tolist() == [[2.0, 3.0], [7.0, 7.0]]
    assert traceback.extract_tb(raised.tb)[-1].line == "return math.sqrt(x)"


def test_what_cannot_be_vectorized_is_refused():
    with pytest.raises(hooplc.CompileError, match="returns None, and vectorize needs a number"):
        hooplc.vectorize(lambda x: None)(np.ones(2))
    with pytest.raises(hooplc.CompileError, match="argument 'x' is an array of dtype <U1"):
        blend(["a"], 1.0)
    with pytest.raises(TypeError, match="missing 1 required positional argument: 'y'"):
        blend(np.ones(2))
    with pytest.raises(TypeError, match="parameter 'out'"):
        hooplc.vectorize(lambda out: out)
    with pytest.raises(TypeError, match="written in Python"):
        hooplc.vectorize(math.sin)


def test_a_users_rules_do_not_touch_the_loop():
    def contrary(node, facts):
        return Branch(node.condition, node.if_false, node.if_true) if type(node) is Branch else None

    jitted = hooplc.jit(lambda x: 1 if x else 2, rules=[contrary])
    assert hooplc.vectorize(jitted)(np.array([True, False])).tolist() == [2, 1]


def test_compiled_code_can_call_it():
    def caller(a, x):
        blend(a, 2.0, out=a)
        return blend(x, 3.0) + blend(a, x, weight=0.5)[1]

    assert_same_as_cpython(caller, (np.array([1.0, -4.0]), 1.0))


def test_it_pickles(folder):
    printed = folder.output_of("""
        import pickle, hooplc
        def twice(x):
            return 2 * x
        by_value = hooplc.vectorize(twice)
        @hooplc.vectorize
        def by_name(x):
            return x
        print(pickle.loads(pickle.dumps(by_value))([1, 2]), pickle.loads(pickle.dumps(by_name)))
    """)
    assert printed == "[2 4] <vectorized function by_name>"
