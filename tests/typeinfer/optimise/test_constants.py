"""What looks constant, and must not be folded."""

from itertools import count

import pytest

import hooplc
from cfg import Branch, Const
from hoopl import Label
from hooplc.extend import Effect, operation
from tests.typeinfer.snippets import assert_agrees, define
from typeinfer.optimise.constants import prune_branch


def test_an_operation_with_an_effect_runs_at_each_call():
    numbers = count()
    next_number = operation(int, result=int, effect=Effect.WRITES)(lambda _: next(numbers))
    compiled = hooplc.jit(lambda: next_number(1), backend="interpreter")
    assert [compiled(), compiled()] == [0, 1]


def test_folding_does_not_change_a_results_type():
    with pytest.raises(ValueError, match="compiled as a float"):
        hooplc.jit(define("def f():\n x = -8.0\n return x ** 0.5"), backend="interpreter")()


def test_a_branch_on_an_object_that_can_change_stays():
    assert prune_branch(Branch(Const([]), Label(), Label()), None) is None


def test_a_variable_that_may_be_unbound_keeps_its_check():
    function = define("def f(n):\n if n: x = 1\n return x")
    assert_agrees(function, (0,), (1,), backends=["interpreter"])
