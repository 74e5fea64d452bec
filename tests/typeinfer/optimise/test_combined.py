from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import hooplc
from hoopl import Fuel, Trace
from hooplc.compiling.program import Program
from hooplc.dispatch.options import Options
from tests.support import assert_same_as_cpython
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import define, refusal
from typeinfer import type_of
from typeinfer.ir.calls import Signature


@marked(1)
def test_constants_fold_and_prune(n):
    k = 2 * 3  # +fold
    if k > 5:  # +propagate_constants +prune_branch
        n += k  # +specialise -fold
    else:
        n = None  # -specialise
    if n > 5:  # -prune_branch
        return k // 0  # -fold
    return n


@marked(1)
def test_a_constant_survives_a_loop_that_only_a_dead_branch_would_change(n):
    x = 1
    while n > 0:
        if x != 1:  # +prune_branch
            x += 0.5
        n -= 1  # -fold
    return x


@marked(1)
def test_a_speculation_is_withdrawn(n):
    x = 0
    for _ in range(n):
        if x == 0:  # -prune_branch
            x = n
    return x


@marked(1)
def test_a_check_for_an_unbound_variable_stays_only_if_it_may_fail(n):
    always = True
    if always:
        x = n
    if n:
        y = n
    x += 1  # +settle_bound_check
    return y  # -settle_bound_check


def double(x):
    return x + x


def triangle(n):
    total = 0
    for i in range(n):
        total += i
    return total


def factorial(n):
    return n * factorial(n - 1) if n else 1


def calls(n):
    a = double(n)  # +inline
    b = triangle(n)  # -inline
    c = factorial(n)  # -inline
    return a + b + c + double(double(4))


test_small_functions_are_inlined = marked(1)(calls)


def test_inlining_keeps_the_result():
    assert_same_as_cpython(calls, (0,), (5,))


def test_a_constant_takes_the_type_of_what_is_added_to_it():
    def motion(pushes, dt):
        x = v = 0.0
        for push in pushes:
            x += v * dt
            v += push
        return x, v

    assert_same_as_cpython(motion, (np.arange(1, 5, dtype=np.float32), 0.5))


def chain_of_adoptions(a, dt):
    w = x = y = z = 0.0
    for item in a:
        w += x * dt
        x += y * dt
        y += z * dt
        z += item
    return w


def adopted_around_an_inner_loop(a, dt):
    x = v = 0.0
    for item in a:
        x += v * dt
        for other in a:
            if other > 1:
                x += other
        v += item
    return x


def adopted_inside_a_tuple(a, dt):
    state = 0.0, 0.0
    for item in a:
        state = state[0] + state[1] * dt, state[1] + item
    return state


def failing_until_adopted(a, dt):
    total = v = 0.0
    for i in range(len(a)):
        total = total + (v.real if i < 0 else min(v * dt, a[i]))
        v = a[i]
    return total


def narrower_once_adopted(a, dt):
    v = 0.0
    for item in a:
        root = np.sqrt(v)
        v += item
    return root


@pytest.mark.parametrize(
    "function",
    [
        chain_of_adoptions,
        adopted_around_an_inner_loop,
        adopted_inside_a_tuple,
        failing_until_adopted,
        narrower_once_adopted,
    ],
)
def test_a_type_that_only_an_early_visit_finds_leaves_no_mark(function):
    arguments = np.arange(1, 7, dtype=np.float32), 0.5
    assert_same_as_cpython(function, arguments)
    assert len(runs_of_specialise(function, *arguments)) == 1


def runs_of_specialise(function, *arguments):
    fuel = Fuel(trace=Trace())
    Program(Signature(function, tuple(map(type_of, arguments))), Options(), fuel).build()
    return [run for run in fuel.trace.passes if run.stage == "specialise"]


def test_a_presumed_type_answers_no_question_about_a_real_mismatch():
    def asks(a):
        x, count = 0, 0
        for item in a:
            count += isinstance(x, int)
            x = item
        return count

    assert "'x' is int on one path and float64 on another" in refusal(asks, np.ones(2))


def test_a_mismatch_that_is_only_copied_does_not_spoil_an_adoption():
    def both(a, dt):
        x = v = 0.0
        mixed = 300
        for item in a:
            copy = mixed  # noqa: F841
            x += v * dt
            v += item
            mixed = np.uint8(item)
        return x

    assert_same_as_cpython(both, (np.arange(1, 5, dtype=np.float32), 0.5))


def test_a_function_with_errors_is_right_on_any_fuel_that_excuses_them():
    def ill_typed(a, tenth):
        x, y, ratio = tenth, 1, 2
        for item in a:
            y = x * 3
            x = item
            ratio = len(str([ratio]))
        return x + y, ratio + 1, a[0] * 2 * 2 * 2 * 2

    a, excused = np.ones(1, np.float32), 0
    for fuel in range(40):
        with suppress(hooplc.CompileError):
            assert repr(hooplc.jit(ill_typed, fuel=fuel)(a, 0.1)) == repr(ill_typed(a, 0.1))
            excused += 1
    assert excused > 8


SHIFTS = {
    "copies": "{a} = {b}",
    "arithmetic": "{a} = {a} * 0.5 + {b}",
    "scaled": "{a} = {b} * (1 + 1 / len(a))",
    "twice assigned": "{a} = {b}; {a} += 0.5",
    "conditional": "if i % 3: {a} = {b}",
}


def shifting(step, last, size, result="v0"):
    starts = ["    w = 0.0", *(f"    v{k} = 0.0" for k in range(size))]
    steps = ["        " + step.format(a=f"v{k}", b=f"v{k + 1}") for k in range(size - 1)]
    loop = ["    for i in range(len(a)):", *steps, f"        v{size - 1} = {last}"]
    return define("\n".join(["def main(a):", *starts, *loop, f"    return {result}\n"]))


@pytest.mark.parametrize("last", ["a[i]", "i * 0.5"])
@pytest.mark.parametrize("step", SHIFTS)
def test_visits_do_not_grow_with_the_variables_that_a_loop_shifts(step, last):
    a = np.arange(70, dtype=np.float32)

    def visits_of_head(function):
        fuel = Fuel(trace=Trace())
        Program(Signature(function, (type_of(a),)), Options(), fuel).build()
        return max(max(Counter(v.label for v in p.visits).values()) for p in fuel.trace.passes)

    function = shifting(SHIFTS[step], last, 30)
    assert visits_of_head(function) <= 16
    assert repr(hooplc.jit(function, backend="interpreter")(a)) == repr(function(a))


def test_a_long_chain_does_not_give_a_variable_a_type_that_it_never_has():
    step = "{a} = {b}; v0 = float(v1); w = v0 * 0.1; v0 = a[i]\n        if 0 > 1: w = v2"
    function = shifting(step, "a[i]", 20, "w")
    a = np.arange(30, dtype=np.float32)
    assert repr(hooplc.jit(function, backend="interpreter")(a)) == repr(function(a))


def test_visits_do_not_grow_with_a_tuple_that_a_loop_shifts():
    def shift(n):
        t = (0,) * 100
        for i in range(n):
            t = t[1:] + (i,)  # noqa: RUF005
        return t[0]

    assert len(runs_of_specialise(shift, 1)[0].visits) < 16
    assert hooplc.jit(shift, backend="interpreter")(105) == 5


def test_a_mismatch_names_both_assignments():
    def mean(items):
        total = 0
        for x in items:
            total += x
        return total

    text = refusal(mean, np.ones(3))
    assert "'total' is int on one path and float64 on another" in text
    assert "int here" in text and "float64 here" in text
    assert "write `total = 0.0`" in text
    assert hooplc.jit(mean, promote=True)(np.ones(3)) == 3.0


def test_a_mismatch_that_nothing_reads_is_no_error():
    def unread(n):
        x = 1 if n else 0.5
        x = n
        return x

    assert_same_as_cpython(unread, (0,), (1,))


def test_every_error_comes_at_once_but_none_that_only_follows():
    def faulty(n):
        x = n @ n
        y = x * 2
        return y, n[0]

    with pytest.raises(hooplc.CompileError) as caught:
        hooplc.jit(faulty)(1)
    first = faulty.__code__.co_firstlineno
    assert [error.span.lineno - first for error in caught.value.diagnostics] == [1, 3]


def test_an_error_does_not_hide_behind_its_own_result():
    def circular(x, n):
        for _ in range(n):
            t = x * 2
            x = t @ t
        return x

    assert "unsupported operand types for @: int and int" in refusal(circular, 1, 1)


def test_a_nest_that_carries_only_its_counters_settles_in_one_visit():
    def product(a, b):
        for i in range(len(a)):
            for j in range(len(b) - 1, -1, -1):
                item = b[j]
                a[i] += item

    [run] = runs_of_specialise(product, np.ones(3), np.ones(3))
    assert set(Counter(visit.label for visit in run.visits).values()) == {1}
