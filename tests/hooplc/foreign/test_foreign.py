import ctypes
import ctypes.util
import gc
from ctypes import POINTER, c_double, c_int, c_size_t, c_ssize_t, c_void_p

import numpy as np
import pytest
from scipy import LowLevelCallable, ndimage

import hooplc
from hooplc import numba
from tests.support import assert_same_as_cpython

libc, libm = ctypes.CDLL(None), ctypes.CDLL(ctypes.util.find_library("m"))
ldexp, frexp, memmove = libm.ldexp, libm.frexp, libc.memmove
ldexp.argtypes, ldexp.restype = (c_double, c_int), c_double
frexp.argtypes, frexp.restype = (c_double, POINTER(c_int)), c_double
memmove.argtypes, memmove.restype = (c_void_p, c_void_p, c_size_t), c_void_p
DOUBLES = POINTER(c_double)
IMAGE = np.random.default_rng(0).normal(size=(5, 6))


def interpreted_calls(compilation):
    return compilation.ssa.count("call_object")


def spread(window, size, result, extra):
    items = hooplc.carray(window, size)
    result[0] = (items.max() - items.min()) * hooplc.carray(extra, 1, np.float64)[0]
    return 1


@pytest.mark.parametrize("options", [{}, {"fuel": 0}, {"backend": "interpreter"}])
def test_generic_filter_takes_it(options):
    types = DOUBLES, c_ssize_t, DOUBLES, c_void_p
    pointer = hooplc.c_function(spread, *types, result=c_int, **options)
    scale = np.array([2.0])
    found = ndimage.generic_filter(IMAGE, LowLevelCallable(pointer, scale.ctypes._as_parameter_), 3)
    assert (found == 2 * ndimage.generic_filter(IMAGE, np.ptp, 3)).all()


def test_a_cfunc_serves_c_python_and_compiled_code():
    @numba.cfunc("intc(CPointer(float64), intp, CPointer(float64), voidptr)")
    def corner(window, size, result, _extra):
        result[0] = numba.farray(window, (3, size // 3), numba.float64)[2, 0]
        return True

    found = ndimage.generic_filter(IMAGE, LowLevelCallable(corner.ctypes), 3)
    assert (found == ndimage.generic_filter(IMAGE, lambda window: window[2], 3)).all()
    half = numba.cfunc(numba.float32(numba.int8))(lambda n: n / 2)
    assert half(3) == half.ctypes(3) == numba.njit(lambda f: f(259))(half) == 1.5
    if pytest.importorskip("cffi"):
        assert half.cffi(3) == 1.5 and half.address == half.ctypes.address


def test_a_null_pointer_or_a_bad_view_raises():
    def read(p, n):
        return p[0] if n == 1 else np.ctypeslib.as_array(p, (n,)).sum()

    pointer = hooplc.c_function(read, DOUBLES, int, result=float)
    assert pointer(None, 0) == 0 and pointer(IMAGE.ctypes.data_as(DOUBLES), 2) == IMAGE[0, :2].sum()
    for n, message in (1, "NULL pointer"), (2, "NULL pointer"), (-1, "negative"):
        with pytest.raises(ValueError, match=message), pointer.raising():
            pointer(None, n)
    with pytest.raises(TypeError, match="pointer to float64 cannot be viewed as int32"):
        hooplc.jit(lambda a: hooplc.carray(a.ctypes, 1, np.int32))(IMAGE)


def test_compiled_code_calls_ctypes_functions():
    def rescaled(a, n):
        exponent, doubled = np.zeros(1, np.int32), a * 2
        part = frexp(a[0], exponent.ctypes.data_as(INTS))
        memmove(a.ctypes.data + 8, doubled.ctypes.data, 8 * (len(a) - 1))
        return libm.ldexp(part, exponent[0] + n), a.ctypes.data % 8

    assert_same_as_cpython(rescaled, (np.array([12.0, 1.0, 2.0]), 2))
    assert not interpreted_calls(hooplc.jit(rescaled).compile_for(np.ones(3), int))
    assert hooplc.jit(lambda f: f(3.0, 1))(ldexp) == 6.0


INTS = POINTER(c_int)


def test_what_native_code_cannot_pass_goes_through_ctypes():
    length = ctypes.CFUNCTYPE(c_size_t, ctypes.c_char_p)(("strlen", libc))
    assert hooplc.jit(lambda text: length(text) + 1)(b"four") == 5
    assert interpreted_calls(hooplc.jit(lambda text: length(text)).compile_for(b""))
    with pytest.raises(hooplc.CompileError, match=r"takes a int32\*, and is given float64\*"):
        hooplc.jit(lambda a: frexp(1.0, a.ctypes))(IMAGE)
    with pytest.raises(hooplc.CompileError, match="takes 2 arguments"):
        hooplc.jit(lambda x: ldexp(x))(1.0)


def test_a_pointer_keeps_its_array_alive():
    def through(n):
        address = np.full(n, 7.0).ctypes.data
        other = np.zeros(n)
        return hooplc.carray(address + 8, 1, float)[0] + other[1], (other + 3).ctypes.data_as(
            DOUBLES
        )

    value, pointer = hooplc.jit(through)(1000)
    gc.collect()
    assert (value, np.ones(1000)[0], pointer[5]) == (7.0, 1.0, 3.0)


def test_compiled_code_calls_cffi_functions():
    ffi = pytest.importorskip("cffi").FFI()
    ffi.cdef("double modf(double, double *); int abs(int); void *memset(void *, int, size_t);")
    lib = ffi.dlopen(None)
    absolute = lib.abs

    def parts(a, n):
        lib.memset(ffi.from_buffer(a), 0, 8)
        return lib.modf(2.5, ffi.cast("double *", a.ctypes.data + 8)), absolute(n)

    cases = (np.ones(3), -4), (np.ones(3), 2**40), (np.ones(6)[::2], 1)
    assert_same_as_cpython(parts, *cases)
    assert not interpreted_calls(hooplc.jit(parts).compile_for(np.ones(3), int))


def test_cached_code_finds_the_function_again(folder):
    script = """
        import ctypes, sys, hooplc
        function = ctypes.CFUNCTYPE(ctypes.c_{0}, ctypes.c_{0})(lambda x: x + {1})
        print(hooplc.jit(lambda n: function(n), cache=True)(1), "typeinfer" in sys.modules)
    """
    runs = ("int", 1), ("int", 2), ("double", 2)
    assert [folder.output_of(script.format(*each)) for each in runs] == [
        "2 True",
        "3 False",
        "3.0 True",
    ]


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_carray_takes_its_dtype_from_the_pointer_or_else_from_the_caller(dtype):
    def views(a):
        untyped = a.ctypes.data_as(c_void_p)
        return hooplc.carray(a.ctypes, 3).sum(), hooplc.carray(untyped, 24, np.uint8).sum()

    a = np.ones(3, dtype)
    assert views(a) == (3, a.view(np.uint8).sum())
    assert_same_as_cpython(views, (a,))
    with pytest.raises(TypeError, match="cannot be viewed as uint8"):
        hooplc.carray(a.ctypes, 3, np.uint8)
