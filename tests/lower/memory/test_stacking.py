import re

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython


def rules_of(function, *arguments, **options):
    rewrites = hooplc.jit(function, **options).compile_for(*arguments).rewrites
    return [rewrite.rule for rewrite in rewrites]


def allocates(function, *arguments):
    return "allocate" in hooplc.jit(function).compile_for(*arguments).ssa


def tally(n):
    total = 0.0
    for i in range(n):
        counts = np.zeros(3)
        counts[i % 3] += i
        total += (counts * np.array([1.0, 2.0, 4.0])).sum()
    return total


def carried(n):
    point = np.array([1.0, 0.0])
    for _ in range(n):
        following = np.zeros(2)
        following[0] = point[1]
        following[1] = point[0] + point[1]
        point = following
    return point[0]


def returned(n):
    return np.array([n, n])[1:]


def tail(a):
    for _ in range(len(a) - 1):
        a = a[1:]
    return a


def passed(n):
    return tail(np.array([1, n]))


def test_a_small_array_that_stays_in_its_iteration_is_on_the_stack():
    assert "place_on_stack" in rules_of(tally, 1) and not allocates(tally, 1)
    assert_same_as_cpython(tally, (10,))


@pytest.mark.parametrize("function", [carried, returned, passed])
def test_one_that_escapes_is_not(function):
    assert rules_of(function, 1).count("place_on_stack") == 0
    assert_same_as_cpython(function, (10,))


def test_each_amount_of_fuel_for_lowering_gives_right_code_and_its_own_ssa():
    rules = rules_of(tally, 1)
    first = rules.index("unroll_run")
    assert rules[-1] == "place_on_stack"
    for fuel in range(first, len(rules) + 1):
        compiled = hooplc.jit(tally, fuel=fuel)
        assert compiled(10) == tally(10)
        compilation = compiled.compile_for(int)
        assert compilation.is_native
        assert ("allocate" in compilation.ssa) == (fuel < len(rules))
        assert len(compilation.rewrites) == fuel


def test_explain_shows_it():
    assert re.search(r"lower +place_on_stack +2", str(hooplc.explain(tally, (1,))))
