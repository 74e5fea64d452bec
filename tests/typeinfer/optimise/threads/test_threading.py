"""Which loops the rule threads, and how a threaded loop ends."""

import math
import random
import shutil
import traceback

import numpy as np
import pytest

import hooplc
from hooplc import prange
from hooplc.debugging.bisecting.contract import Contract
from hooplc.dispatch.options import Options
from tests.support import assert_same_as_cpython
from tests.threads import (
    assert_as_range,
    assert_declined,
    assert_threaded,
    eagerly,
    integers,
    reals,
    reasons,
    threaded_lines,
)


def lines_of(function, compilation):
    return [line - function.__code__.co_firstlineno for line in threaded_lines(compilation)]


class Refused(Exception):
    pass


def test_the_first_exception_is_raised_after_every_earlier_store():
    def divide(a, out):
        for i in prange(len(a)):
            if a[i] < 0:
                raise Refused(f"item {i} is {a[i]}")
            out[i] = 100 // int(a[i])

    a, out = np.ones(5000, int), np.zeros(4000, int)
    with eagerly():
        compiled = hooplc.jit(divide)
        for at, value, error, line in (4999, 0, IndexError, 4), (3001, -2, Refused, 3):
            a[at], out[:] = value, 0
            with pytest.raises(error, match=r"index 4000 is|item 3001 is -2") as raised:
                compiled(a, out)
            assert out[: min(at, 4000)].all()
            frames = traceback.extract_tb(raised.tb)[1:]
            assert [(each.name, each.lineno) for each in frames] == [
                ("divide", divide.__code__.co_firstlineno + line)
            ]
        assert threaded_lines(compiled.compile_for(a, out))


def test_an_iteration_that_range_would_never_reach_need_not_end():
    def spin(n, at):
        for i in prange(n):
            x = 1 // (i - at)
            while i > at and x < 9:
                x = (x + 1) % 7

    assert_threaded(spin, (30, 0), (30, 17))


def test_float_totals_have_the_same_bits_on_any_number_of_threads():
    def energy(x, bins):
        total = 0.0
        for i in prange(len(x)):
            total += math.sin(x[i])
            bins[0] += x[i]
        return total, bins[0]

    x, compiled, found = np.random.default_rng(0).random(8000), hooplc.jit(energy), set()
    for threads in (1, 2, 3, 7):
        hooplc.set_num_threads(threads)
        found.add(compiled(x, np.zeros(3)))
    hooplc.set_num_threads(None)
    found.add(hooplc.jit(energy, backend="interpreter")(x, np.zeros(3)))
    [result], in_order = found, energy(x, np.zeros(3))
    assert result != in_order and result == pytest.approx(in_order)
    assert compiled(x[:500], np.zeros(3)) == energy(x[:500], np.zeros(3))


def test_only_the_outermost_safe_loop_is_threaded():
    def nest(a):
        for i in prange(1, len(a)):
            for j in prange(a.shape[1]):
                for k in prange(a.shape[2]):
                    a[i, j, k] += a[i - 1, j, k]

    compilation = assert_as_range(nest, (reals(3, 4, 5),))
    assert lines_of(nest, compilation) == [2]
    assert reasons(compilation)[1:] == ["no loop around it is threaded"]


def test_parallel_threads_the_range_loops_whose_results_it_cannot_change():
    def loops(a):
        count, total = 0, 0.0
        for x in a:
            count += int(x > 0)
        for i in range(len(a)):
            total += a[i]
        for _ in range(2):
            for i in prange(len(a)):
                count += i
        return count, total

    assert lines_of(loops, assert_as_range(loops, (reals(9),))) == [7]
    assert lines_of(loops, assert_as_range(loops, (reals(9),), parallel=True)) == [2, 7]


def test_a_callee_keeps_its_own_option():
    @hooplc.jit(parallel=True)
    def doubled(a):
        return a * 2

    @hooplc.jit
    def clear(a):
        for i in range(len(a)):
            a[i] = 0

    assert threaded_lines(hooplc.jit(lambda a: doubled(a)).compile_for(reals(9)))
    assert not threaded_lines(hooplc.jit(lambda a: clear(a), parallel=True).compile_for(reals(9)))


def test_any_fuel_and_either_back_end():
    def squares(a, out):
        total = 0
        for i in prange(len(a)):
            out[i] = a[i] * a[i]
            total += 1
        return total

    case = integers(9, 20), np.zeros(20, int)
    with eagerly():
        rewrites = hooplc.jit(squares).compile_for(*case).rewrites
        needed = [each.rule for each in rewrites].index("thread_loop")
        for fuel in (needed, needed + 1):
            assert_same_as_cpython(squares, case, fuel=fuel)
    if any(map(shutil.which, ["mlir-opt", "mlir-opt-22"])):
        assert_threaded(squares, case, backend="mlir")


def test_bisect_knows_that_floats_may_be_regrouped():
    def energy(x):
        total = 0.0
        for i in prange(len(x)):
            total += math.sin(x[i])
        return total

    departures = []
    options = Contract(departures.append).options_for(Options())
    hooplc.jit(energy, backend=options.backend, pipeline=options.pipeline)(reals(3))
    assert any("may regroup" in str(each) and each.only_rounds for each in departures)


def test_containers_that_an_iteration_makes():
    def rank(a, out):
        for i in prange(len(a)):
            found, counts = [x for x in a[i] if x > 2], {}
            for x in sorted(found):
                counts[x] = counts.get(x, 0) + 1
            out[i] = len(counts) + np.array(found).sum()

    assert_threaded(rank, (reals(40, 6), np.zeros(40)))


def test_compiled_code_can_ask_for_the_thread_count():
    with eagerly(5):
        assert hooplc.jit(lambda: hooplc.get_num_threads() + 1)() == 6


def ends_early(a):
    for i in prange(len(a)):
        if a[i] > 5:
            break
        a[i] = 0


def appends(a):
    found = []
    for i in prange(len(a)):
        found.append(i)
    return found


def shuffles(a):
    random.seed(1)
    for i in prange(len(a)):
        items = [1, 2, 3, 4]
        random.shuffle(items)
        a[i] = items[0]


def draws(a):
    random.seed(1)
    for i in prange(len(a)):
        a[i] = random.randrange(99)


def catches(a):
    for i in prange(len(a)):
        try:
            a[i] = 9 // int(a[i] - 2)
        except ZeroDivisionError:
            a[i] = 0


def stores_before_raising(a):
    for i in prange(len(a)):
        if a[i] < 4:
            a[0] = i
            raise ValueError


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (ends_early, "it cannot end early"),
        (appends, "only containers that its own iteration made"),
        (shuffles, "line"),
        (draws, "draws no random number"),
        (catches, "inside `try`"),
        (stores_before_raising, "stores nothing on the way to a `raise`"),
    ],
)
def test_a_loop_whose_effects_have_an_order(function, reason):
    assert_declined(reason, function, (np.array([5, 9, 2, 3, 8, 1, 4]),))
