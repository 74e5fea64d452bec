"""`np.cross` gives NumPy's answer in the plane, whether or not a program presumes 3-vectors."""

import numpy as np
import pytest

import hooplc
from hooplc import prange
from tests.support import assert_same_as_cpython
from typeinfer.types import Array, Union

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) >= "2.5.0", reason="there is no product in the plane"
)
SPACE = np.arange(12.0).reshape(4, 3) ** 2
PLANE = SPACE[:, 1:].copy()


def area(a, b):
    while len(a) > 4:
        a = a[1:]
    return np.cross(a, b)


def areas(points):
    out = np.empty_like(points)
    for i in prange(len(points)):
        out[i] = np.cross(points[i - 1], points[i])
    return out


def guarded_areas(points):
    out = np.zeros_like(points)
    for i in range(len(points)):
        try:
            out[i] = area(points[i - 1], points[i])
        except ValueError:
            out[i] = -1.0
    return out


def turn(points):
    for i in range(len(points)):
        points[i] += 1.0
        points[i] += np.cross(points[i - 1], points[i]) / 64


def turn_in_threads(points, axis):
    for i in prange(len(points)):
        points[i] += np.cross(axis, points[i])


@pytest.mark.parametrize("function", [areas, guarded_areas, turn])
def test_any_shapes_give_numpys_answer_and_stores(function):
    assert_same_as_cpython(function, (SPACE,), (PLANE,), (SPACE,), (PLANE,), (np.ones((2, 4)),))


def test_only_a_function_that_changes_nothing_presumes():
    def noting(a, b):
        b[0] = 1.0
        return area(a, b)

    for function, kind in (area, Array), (noting, Union):
        assert type(hooplc.jit(function).compile_for(*SPACE[:2]).result_type) is kind


def test_a_prange_loop_that_stores_takes_any_shapes():
    cases = (SPACE, SPACE[1]), (SPACE, PLANE[1]), (PLANE, PLANE[1])
    assert_same_as_cpython(turn_in_threads, *cases)


def test_the_product_that_is_always_a_vector_is_threaded():
    def turn_strictly(points, axis):
        for i in prange(len(points)):
            points[i] += np.linalg.cross(axis, points[i])

    rewrites = hooplc.jit(turn_strictly).compile_for(SPACE, SPACE[1].copy()).rewrites
    assert "thread_loop" in {each.rule for each in rewrites}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_restart_is_not_the_context_of_a_later_error(backend):
    def beyond(points):
        return areas(points)[9]

    with pytest.raises(IndexError) as raised:
        hooplc.jit(beyond, backend=backend)(PLANE)
    assert raised.value.__context__ is None
