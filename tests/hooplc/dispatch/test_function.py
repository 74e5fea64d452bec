import copy
import inspect
import pickle
import sys
import traceback
import weakref

import numpy as np
import pytest

import hooplc
from typeinfer import Array, type_of


def add(a, b):
    return a + b


def scaled(x, /, factor=2, *, offset=0.5):
    """Scale and shift."""
    return x * factor + offset


def item(items, i=0):
    return items[i]


def frames_of(raised):
    return [(frame.name, frame.line) for frame in traceback.extract_tb(raised.tb)][1:]


def test_each_combination_of_types_is_compiled_once():
    compiled = hooplc.jit(add)
    cases = [(1, 2), (1.5, 2), (True, True), (np.uint8(200), np.uint8(100)), (np.float32(1), 2)]
    for _ in range(2):
        results = [compiled(*case) for case in cases]
        assert results == [3, 3.5, 2, 44, 3]
        assert list(map(type, results)) == [int, float, int, np.uint8, np.float32]
    assert len(compiled._compilations) == len(cases)


@pytest.mark.parametrize("call", [lambda f: f(1, 2), lambda f: f(1.0, 2.0), lambda f: f(1, b=2)])
def test_later_calls_run_no_python_of_ours(call):
    compiled, entered = hooplc.jit(add), []
    compiled(1, 2), compiled(1.0, 2.0)
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        call(compiled)
    finally:
        sys.setprofile(None)
    assert set(entered) <= {"<lambda>", "forward"}


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_keywords_and_defaults(backend):
    compiled = hooplc.jit(backend=backend)(scaled)
    for _ in range(2):
        assert compiled(3) == 6.5
        assert compiled(3, 4) == compiled(3, factor=4) == 12.5
        assert compiled(3, offset=1, factor=1) == 4


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [((), {}), ((1, 2, 0.5), {}), ((), {"x": 1}), ((1, 2), {"factor": 2}), ((1,), {"other": 2})],
)
def test_a_wrong_call_gets_cpythons_error(arguments, keywords):
    compiled = hooplc.jit(scaled)
    compiled(1, 2, offset=0.5)
    with pytest.raises(TypeError) as want:
        scaled(*arguments, **keywords)
    with pytest.raises(TypeError) as got:
        compiled(*arguments, **keywords)
    assert str(got.value) == str(want.value)


def test_it_looks_like_the_function():
    compiled = hooplc.jit(scaled)
    assert compiled.py_func is scaled
    assert (compiled.__name__, compiled.__doc__) == ("scaled", "Scale and shift.")
    assert inspect.signature(compiled) == inspect.signature(scaled)
    assert hooplc.jit(compiled).py_func is scaled
    assert copy.deepcopy(compiled) is compiled


def test_static_methods_work_either_way_round():
    class Shapes:
        @staticmethod
        @hooplc.jit
        def square(x):
            return x * x

        @hooplc.jit
        @staticmethod
        def cube(x):
            return x * x * x

    assert (Shapes.square(3), Shapes().square(4), Shapes().cube(2)) == (9, 16, 8)


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_traceback_has_the_users_line_and_no_other(backend):
    compiled = hooplc.jit(item, backend=backend)
    for call in [lambda: compiled(np.ones(2), 5)] * 2 + [lambda: compiled(np.ones(2), i=5)]:
        with pytest.raises(IndexError, match="index 5 is out of bounds for axis 0") as raised:
            call()
        assert frames_of(raised)[1:] == [("item", "return items[i]")]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (np.ones(2, np.longdouble), "float128"),
        (np.array([None]), "object"),
        (np.ma.ones(2), "MaskedArray"),
        ((1, slice(1)), "a slice"),
    ],
)
def test_an_unsupported_argument_is_named(value, words):
    with pytest.raises(hooplc.CompileError) as raised:
        hooplc.jit(item)(value)
    headline = str(raised.value).splitlines()[0]
    assert "'items'" in headline and words in headline
    assert raised.value.lineno == item.__code__.co_firstlineno
    assert frames_of(raised) == []


def test_an_int_subclass_is_not_taken_for_an_int():
    class Odd(int):
        def __add__(self, other):
            return -1

    compiled = hooplc.jit(add)
    compiled(1, 2)
    with pytest.raises(hooplc.CompileError, match="Odd"):
        compiled(Odd(1), 2)


def test_an_argument_beyond_64_bits_raises_before_and_after_compiling():
    compiled = hooplc.jit(add)
    for _ in range(2):
        with pytest.raises(OverflowError):
            compiled(2**64, -(2**64))
        assert compiled(-1, -1) == -2


def test_arrays_of_each_layout_and_an_unpickled_dtype():
    compiled, matrix = hooplc.jit(item), np.arange(12.0).reshape(3, 4)
    frozen = np.broadcast_to(matrix[0], (3, 4))
    for _ in range(2):
        for array in (
            matrix,
            matrix.T,
            matrix[::-1, ::2],
            frozen,
            pickle.loads(pickle.dumps(matrix)),
        ):
            assert compiled(array, (2, 1)) == array[2, 1]
    assert len(compiled._compilations) == 4


def test_compile_for_takes_samples_or_types_and_gives_every_form():
    compiled = hooplc.jit(item)
    compilation = compiled.compile_for(np.ones(3), 1)
    assert compiled.compile_for(type_of(np.ones(1)), int) is compilation
    assert compiled.compile_for(np.ones(3)) is compilation
    assert compilation.result_type is type_of(np.float64(1))
    assert "get_item(items, i)" in str(compilation.graph)
    assert [rewrite.rule for rewrite in compilation.rewrites] == ["specialise"]
    assert "load double" in compilation.llvm_ir and "define" in compilation.optimised_llvm_ir
    assert "entry:" in compilation.assembly
    assert compiled.compile_for(Array(type_of(np.int8(1)), 1), np.uint8).is_native


def test_any_fuel_gives_a_function_to_call():
    needed = len(hooplc.jit(scaled).compile_for(3).rewrites)
    for fuel in range(needed + 1):
        compiled = hooplc.jit(scaled, fuel=fuel)
        assert compiled(3) == 6.5
        assert len(compiled.compile_for(3).rewrites) == fuel
        assert compiled.compile_for(3).is_native == (fuel == needed)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"fuel": -1}, ValueError, "negative"),
        ({"fuel": 1.5}, TypeError, "whole number"),
        ({"backend": "gcc"}, ValueError, "llvm"),
        ({"rules": add}, TypeError, "list of functions"),
        ({"nopython": True}, TypeError, "no option 'nopython'"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, error, words):
    with pytest.raises(error, match=words):
        hooplc.jit(**options)


@pytest.mark.parametrize("target", [len, 3, int, "f8(f8)"])
def test_only_python_functions_can_be_decorated(target):
    with pytest.raises(TypeError, match="written in Python"):
        hooplc.jit(target)


def test_a_function_and_its_code_are_freed():
    compiled = hooplc.jit(add)
    compiled(1, 2)
    references = weakref.ref(compiled), weakref.ref(compiled._running)
    del compiled  # with no help from the cycle collector
    assert [reference() for reference in references] == [None, None]
