"""Functions and inputs of the kinds that Python compilers get wrong.

A module of cases ends with three tables:
  SAME       function -> argument tuples; the outcome must be CPython's
  OVERFLOWS  the same, but `OverflowError` is right too, since a Python int leaves 64 bits
  REFUSED    function -> (arguments, a word that the first line of the error must have)
"""

import re

import pytest

import hooplc
from tests.conformance.cases import (
    algorithms,
    arrays,
    basics,
    classes,
    containers,
    control,
    idioms,
    optional,
    records,
    scalars,
    text,
    valid_calls,
)
from tests.support import assert_same_as_cpython, difference, fresh, outcome
from tests.typeinfer.snippets import assert_agrees

ONLY_NATIVE = {
    function
    for module in (classes, control, idioms)
    for position, function in enumerate(module.SAME)
    if position % 4
}
"""These take a second to compile, so only every fourth also runs in the other ways."""


def entries(table):
    return [
        pytest.param(function, cases, id=f"{module.__name__.split('.')[-1]}.{function.__name__}")
        for module in (
            basics,
            scalars,
            arrays,
            containers,
            algorithms,
            classes,
            control,
            idioms,
            records,
            optional,
            text,
            valid_calls,
        )
        for function, cases in getattr(module, table).items()
    ]


@pytest.mark.parametrize(("function", "cases"), entries("SAME"))
def test_the_outcome_is_cpythons(function, cases):
    tolerance = 1e-6 if function is arrays.array_sum else 0.0
    if function in ONLY_NATIVE:
        assert_agrees(function, *cases, backends=["llvm"], verify=True)
    else:
        assert_same_as_cpython(function, *cases, tolerance=tolerance)


@pytest.mark.parametrize(("function", "cases"), entries("OVERFLOWS"))
@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_an_int_beyond_64_bits_is_right_or_raises(function, cases, backend):
    compiled = hooplc.jit(function, backend=backend)
    for case in cases:
        got, want = outcome(compiled, fresh(case)), outcome(function, fresh(case))
        assert isinstance(got[0], OverflowError) or not difference(got, want)


@pytest.mark.parametrize(("function", "case"), entries("REFUSED"))
def test_a_mismatch_is_refused_by_name(function, case):
    arguments, word = case
    with pytest.raises(hooplc.CompileError) as refusal:
        hooplc.jit(function)(*fresh(arguments))
    assert re.search(rf"\b{word}\b", str(refusal.value).splitlines()[0])
    assert refusal.value.filename == function.__code__.co_filename
    assert refusal.value.lineno > function.__code__.co_firstlineno
