import numbers
from types import SimpleNamespace
from typing import Protocol, runtime_checkable

import numpy as np

import hooplc
from tests.typeinfer.snippets import assert_agrees, one_liner, refusal


def test_every_answer_is_cpythons():
    classes = "int", "float", "(bool, str)", "int | None", "np.ndarray", "np.floating", "Real"
    text = ", ".join([*(f"isinstance(x, {each})" for each in classes), "type(x)", "callable(x)"])
    values = True, 1, 1.0, np.float64(1), np.int64(1), np.ones(1), (1,), None, "s", abs
    function = one_liner(text, "x", Real=numbers.Real)
    assert_agrees(function, *((value,) for value in values), backends=["interpreter"])


def test_attributes_of_numbers_and_arrays():
    assert_agrees(one_liner('hasattr(x, "shape")', "x"), (1.0,), (np.float64(1),), (np.ones(1),))


def test_the_other_side_of_the_test_is_not_compiled():
    assert_agrees(one_liner("x[0] if type(x) is tuple else x", "x"), ((1,),), (2.5,))


def test_what_is_no_class_is_refused():
    assert "isinstance() needs a class" in refusal(one_liner("isinstance(x, 3)", "x"), 1)


def test_a_test_that_looks_at_the_instance_is_made_at_each_call():
    class Sign(type):
        def __instancecheck__(cls, value):
            return value > 0

    @runtime_checkable
    class Named(Protocol):
        name: str

    positive = one_liner("isinstance(x, (str, Positive))", "x", Positive=Sign("Positive", (), {}))
    assert_agrees(positive, (1,), (-1,))
    thing = SimpleNamespace()
    is_named = hooplc.jit(one_liner("isinstance(THING, Named)", "", THING=thing, Named=Named))
    assert not is_named()
    thing.name = "it"
    assert is_named()
