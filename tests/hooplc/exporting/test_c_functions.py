import ctypes
import gc
import math
import sys
import traceback

import numpy as np
import pytest
from scipy import LowLevelCallable
from scipy.integrate import nquad, quad

import hooplc
from tests.lower.mlir.marks import needs_mlir


def root(x):
    return math.sqrt(x)


def weighted(x, y, power):
    return x * y**power


@pytest.fixture
def unraisable(monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_value))
    return seen


@pytest.mark.parametrize("backend", ["llvm", pytest.param("mlir", marks=needs_mlir)])
def test_scipy_integrates_it(backend):
    callback = LowLevelCallable(hooplc.c_function(root, float, backend=backend))
    gc.collect()
    assert callback.signature == "double (double)"
    assert quad(callback, 0, 4) == quad(root, 0, 4)


@pytest.mark.parametrize("fuel", [None, 0])
def test_packed_arguments(unraisable, fuel):
    pointer = hooplc.c_function(hooplc.jit(weighted), *[float] * 3, packed=True, fuel=fuel)
    callback, ranges = LowLevelCallable(pointer), [(0, 1), (0, 2)]
    assert callback.signature == "double (int, double *)"
    assert nquad(callback, ranges, args=(3.0,)) == nquad(weighted, ranges, args=(3.0,))
    assert math.isnan(pointer(2, (ctypes.c_double * 2)()))
    assert [str(error) for error in unraisable] == ["weighted() takes 3 values, and was given 2"]


def test_each_type_has_its_c_type():
    def mixed(flag, small, wide, single):
        return small if flag and wide > 2**63 and single == 0.5 else -small

    pointer = hooplc.c_function(mixed, bool, np.int8, np.uint64, np.float32)
    assert pointer.argtypes == (ctypes.c_bool, ctypes.c_int8, ctypes.c_uint64, ctypes.c_float)
    assert pointer.restype is ctypes.c_int8
    assert (pointer(True, -5, 2**64 - 1, 0.5), pointer(False, -5, 0, 0.5)) == (-5, 5)
    assert ctypes.cast(pointer, ctypes.c_void_p).value == pointer.address
    assert hooplc.c_function(lambda n: n > 0, int)(4) is True
    assert hooplc.c_function(lambda: None)() is None


def test_an_exception_gives_nan_or_zero_and_is_unraisable(unraisable):
    assert math.isnan(hooplc.c_function(root, float)(-1.0))
    assert hooplc.c_function(lambda n: 7 // n, int)(0) == 0
    assert [type(error) for error in unraisable] == [ValueError, ZeroDivisionError]
    assert traceback.extract_tb(unraisable[0].__traceback__)[-1].line == "return math.sqrt(x)"


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_raising_raises_the_first_exception_afterwards(unraisable):
    pointer = hooplc.c_function(root, float)
    with pytest.raises(ValueError, match="math domain error"), pointer.raising():
        quad(LowLevelCallable(pointer), -1, 1)
    with pointer.raising():
        assert pointer(4.0) == 2.0
    assert unraisable == []


def depth(n):
    return math.gamma(3.0) if n == 0 else 1.0 + depth(n - 1)


def test_it_recurses_and_calls_python_without_the_gil(unraisable):
    pointer = hooplc.c_function(depth, int)  # ctypes releases the GIL around each call
    assert pointer(10) == 12.0
    assert math.isnan(pointer(-1)) and [type(error) for error in unraisable] == [RecursionError]


def test_a_thread_that_python_has_never_seen(unraisable):
    def call_in_a_c_thread(pointer, argument):
        libc, thread, result = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.c_int64()
        assert (
            libc.pthread_create(ctypes.byref(thread), None, pointer, ctypes.c_int64(argument)) == 0
        )
        assert libc.pthread_join(thread, ctypes.byref(result)) == 0
        return result.value

    pointer = hooplc.c_function(lambda n: int(depth(n)) // n, int)
    assert [call_in_a_c_thread(pointer, n) for n in (1, 0, 2)] == [3, 0, 2]
    assert [type(error) for error in unraisable] == [ZeroDivisionError]


def test_what_c_cannot_call_is_refused():
    with pytest.raises(TypeError, match="1 parameter, so it needs as many types, not 0"):
        hooplc.c_function(root)
    with pytest.raises(TypeError, match="cannot take complex"):
        hooplc.c_function(root, complex)
    with pytest.raises(TypeError, match="packed C function cannot take int"):
        hooplc.c_function(root, int, packed=True)
    with pytest.raises(hooplc.CompileError, match=r"returns tuple\[float, float\]"):
        hooplc.c_function(lambda x: (x, x), float)
    with pytest.raises(hooplc.CompileError, match="never returns"):
        hooplc.c_function(refuse, float)


def refuse(x):
    raise ValueError


@pytest.mark.parametrize("result", ["int32", np.dtype("i4"), np.int32, ctypes.c_int])
def test_each_spelling_of_the_result_converts_it(result):
    pointer = hooplc.c_function(root, float, result=result)
    assert pointer.restype is ctypes.c_int and pointer(10.0) == 3


def test_a_result_that_is_no_type_is_refused():
    with pytest.raises(TypeError, match="is no type"):
        hooplc.c_function(root, float, result=4)
