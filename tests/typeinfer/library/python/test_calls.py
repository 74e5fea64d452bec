import functools
import inspect
import traceback
from contextlib import suppress

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal


def affine(x, /, scale=2, *, shift=None):
    return x * scale if shift is None else x * scale + shift


class Doubler:
    factor = 2

    def __call__(self, x):
        return x * self.factor

    @staticmethod
    def negated(x):
        return -x

    @classmethod
    def scaled(cls, x):
        return x * cls.factor


NAMES = {
    "affine": affine,
    "jitted": hooplc.jit(affine),
    "preset": functools.partial(affine, 3, shift=1),
    "doubler": Doubler(),
    "Doubler": Doubler,
}


@pytest.mark.parametrize(
    "text",
    [
        "affine(x), affine(x, 0.5), affine(x, shift=1j, scale=x), jitted(x, shift=x)",
        "preset(), preset(x), preset(shift=x)",
        "doubler(x), doubler.negated(x), Doubler.scaled(x), doubler.scaled(x)",
        "t = (x, 3); affine(*t, shift=1), affine(*t[:1], *t[1:]), (lambda a, b: a - b)(*t)",
    ],
)
def test_ways_to_call(text):
    assert_same_as_cpython(one_liner(text, "x", **NAMES), (5,))


def test_functions_as_arguments():
    functions = abs, np.sqrt, float, affine, NAMES["jitted"]
    assert_same_as_cpython(one_liner("f(x)", "fx"), *((f, 2.0) for f in functions))


def test_a_wrong_call_is_refused():
    assert "this call of affine() is wrong" in refusal(one_liner("affine(1, 2, 3)", "", **NAMES))


CHAIN = """
    def inner(a, i):
        {padding}
        return a[i] {operation}
    def middle(a, i):
        return inner(a, i) + 1
    def outer(a, i):
        return middle(a, i) * 2
"""
INLINED_OR_NOT = pytest.mark.parametrize("padding", ["pass", "for _ in range(i): a[0] += 1"])


@INLINED_OR_NOT
def test_a_compile_error_shows_the_chain_of_calls(padding):
    text = refusal(define(CHAIN.format(padding=padding, operation="+ vars()")), np.ones(2), 1)
    callers = [line.split()[2] for line in text.splitlines() if "called from" in line]
    assert callers == ["middle,", "outer,"]
    assert text.startswith("error: `vars()` is not supported")


@INLINED_OR_NOT
@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_an_exception_shows_the_chain_of_calls(padding, backend):
    compiled = hooplc.jit(define(CHAIN.format(padding=padding, operation="")), backend=backend)
    with pytest.raises(IndexError) as caught:
        compiled(np.ones(2), 5)
    frames = [(frame.name, frame.lineno) for frame in traceback.extract_tb(caught.tb)[1:]]
    assert frames == [("outer", 8), ("middle", 6), ("inner", 4)]


def test_a_traceback_from_a_deep_recursion_is_cut_short():
    compiled = hooplc.jit(define("def down(n):\n return 1 // n + down(n - 1)"))
    for depth, frames in [(5000, 1000), (3, 4)]:
        with pytest.raises(ZeroDivisionError) as caught:
            compiled(depth)
        assert len(traceback.extract_tb(caught.tb)) == frames + 1


def test_promotion_belongs_to_the_function_that_asks_for_it():
    source = "def total(a):\n t = 0\n for x in a:\n  t += x\n return t"
    caller = one_liner("total(a) + 1", "a", total=hooplc.jit(define(source), promote=True))
    assert hooplc.jit(caller)(np.array([0.5, 0.25])) == 1.75
    assert "'t' is int on one path" in refusal(
        one_liner("total(a)", "a", total=define(source)), np.ones(2)
    )


def test_types_that_grow_with_each_call_are_refused():
    assert "error:" in refusal(
        define("def grow(t, n):\n return grow(t + (n, 0.5), n - 1) if n else 0"), (), 3
    )


def test_a_wrapper_of_a_jitted_function_is_not_skipped():
    class Twice:
        def __init__(self, function):
            functools.update_wrapper(self, function)

        def __call__(self, x):
            function = self.__wrapped__
            return 2 * function(x)

    twice = Twice(NAMES["jitted"])
    assert hooplc.jit(one_liner("twice(x)", "x", twice=twice))(5) == 20
    cached = functools.lru_cache(NAMES["jitted"])
    assert hooplc.jit(one_liner("cached(x) + cached(x)", "x", cached=cached))(5) == 20
    assert cached.cache_info().hits == 1


def test_a_default_comes_from_the_function_whatever_its_signature_says():
    def callee(x=1):
        return x

    callee.__signature__ = inspect.signature(lambda x=2: x)
    assert_agrees(one_liner("callee()", "", callee=callee), ())


def test_a_callee_that_is_short_of_fuel_keeps_to_the_type_that_it_promised():
    def grown(n):
        for _ in range(2):
            n <<= 40
        return n

    def caller(n):
        return grown(n) - False

    for fuel in range(20):
        compiled = hooplc.jit(caller, fuel=fuel, backend="interpreter")
        with suppress(OverflowError):
            assert compiled(1) == 2**80
