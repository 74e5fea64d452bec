"""`try`, `raise`, `with`, `del` and the clocks, held to CPython."""

import contextlib
import gc
import math
import signal
import sys
import threading
import time
import traceback
import tracemalloc

import numpy as np
import pytest

import hooplc
from tests.support import WAYS, assert_same_as_cpython


class Refused(Exception):
    def __init__(self, *, code):
        super().__init__(code)
        self.code = code


def checked(n):
    if n < 0:
        raise ValueError("negative")
    return 12 // n


def every_clause(n, log):
    x = 1
    try:
        x = 2
        x = checked(n)
        log[n] = 1
    except ZeroDivisionError:
        x += 10
    except (KeyError, ValueError) as error:
        x += len(str(error))
    else:
        x += 100
    finally:
        log[0] += x
    return x


def jumps_through_finally(a):
    total = 0.0
    for i in range(-1, len(a) + 2):
        try:
            try:
                if a[i] == 3:
                    continue
                if a[i] == 7:
                    break
                if a[i] == 9:
                    return total
                total += math.sqrt(a[i]) + checked(i)
            finally:
                total += 0.5
        except IndexError:
            total *= 2
        except ValueError:
            pass
        except:  # noqa: E722
            total -= 1
    return total


def sum_inside(n):
    try:
        return sum(checked(i) for i in range(n, 3)) + sum([6 // i for i in range(n + 1, 3)])
    except ArithmeticError:
        return -1


def or_zero(n):
    try:
        return 12 // n
    except ZeroDivisionError:
        raise KeyError(n) from None


def both_catch(n):
    try:
        return or_zero(n)
    except KeyError:
        return -1


def fill(log, n):
    for i in range(n):
        log.append(1.5 / (2 - i))


def sees_stores_of_what_raised(n):
    log = []
    try:
        fill(log, n)
    except ZeroDivisionError:
        return sum(log)
    return -1.0


def truth_of(a):
    try:
        return 1 if a else 2
    except ValueError:
        return 3


def unbound_after(n):
    error = 0
    with contextlib.suppress(ValueError):
        x = checked(n)
    for i in range(n):
        error += x
        if i == 1:
            del x
    return error + x


def name_is_unbound(n):
    try:
        checked(n)
    except ZeroDivisionError as error:
        n = len(error.args)
    return error  # noqa: F821


@pytest.mark.parametrize(
    ("function", "cases"),
    [
        (every_clause, [(n, np.zeros(3)) for n in (-1, 0, 1, 5)]),
        (jumps_through_finally, [(np.array([1.0, 4, -1, 3, x, 2]),) for x in (7, 9, 16)]),
        (sum_inside, [(-1,), (0,), (1,)]),
        (both_catch, [(0,), (5,)]),
        (sees_stores_of_what_raised, [(1,), (3,)]),
        (truth_of, [(np.ones(2),), (np.ones(1),), (np.zeros(1),)]),
        (unbound_after, [(n,) for n in range(-1, 4)]),
        (name_is_unbound, [(0,), (1,)]),
    ],
)
def test_the_same_as_cpython(function, cases):
    assert_same_as_cpython(function, *cases)


def test_without_the_gil():
    assert_same_as_cpython(every_clause, *[(n, np.zeros(3)) for n in (-1, 0, 5)], nogil=True)


def again():
    raise


def chained(n, how):
    try:
        return checked(n)
    except ZeroDivisionError as error:
        try:
            checked(-1)
        except ValueError:
            if how == 0:
                raise KeyError(how)  # noqa: B904
        if how == 1:
            raise
        if how == 2:
            raise Refused(code=n) from error
        if how == 3:
            raise KeyError from None
        if how == 4:
            raise error
        if how == 5:
            again()
        return checked(n)
    finally:
        n += 1


def calls_chained(n, how):
    return chained(n, how) + 1


def history(error):
    if error is None:
        return None
    lines = [(each.name, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    links = history(error.__context__), history(error.__cause__), error.__suppress_context__
    return type(error), lines, *links


def history_of(function, *arguments):
    try:
        raise OSError
    except OSError as outer:
        with pytest.raises(Exception) as raised:
            function(*arguments)
        assert sys.exception() is outer
    return history(raised.value)


@pytest.mark.parametrize("way", WAYS)
def test_contexts_causes_and_tracebacks(way):
    compiled = hooplc.jit(calls_chained, **WAYS[way])
    for case in [(-1, 0), *((0, how) for how in range(7))] * 2:  # the second time takes no Python
        assert history_of(compiled, *case) == history_of(calls_chained, *case)
    with pytest.raises(RuntimeError, match="No active exception"):
        hooplc.jit(again, **WAYS[way])()


def beyond_limits(n, how, log):
    try:
        try:
            if how == 0:
                return n * n
            if how == 1:
                return 2**-n
            if how == 2:
                return int(str(n) * 3)
        except Exception:
            return -1
        with contextlib.suppress(OverflowError):
            n *= n
        return n
    finally:
        log[0] += 1


def returns_from_finally(n):
    try:
        n *= n
    finally:
        if n:
            return n  # noqa: B012
    return 0


def collects(words):
    table, caught = {(1, "a"): 2}, []
    for i, word in enumerate(words):
        try:
            if i % 3 == 1:
                raise LookupError(i, word)
            i //= int(word) if i % 3 else table[i, word]
        except (LookupError, ValueError, ZeroDivisionError) as error:
            caught.append(error)
    return caught


@pytest.mark.parametrize("nogil", [False, True])
def test_each_failure_of_one_site_is_a_new_exception_with_its_traceback(nogil):
    words = ["x", "x", "0", "y", "y", "y"] * 3
    ours = hooplc.jit(collects, nogil=nogil)(words)
    assert len(set(map(id, ours))) == len(words)
    for got, due in zip(ours, collects(words), strict=True):
        assert (type(got), got.__traceback__.tb_lineno) == (type(due), due.__traceback__.tb_lineno)
        assert got.__traceback__.tb_next is None
        assert type(due) is ZeroDivisionError or got.args == due.args


def fails_in_finally(n):
    try:
        try:
            n *= n
            n -= n - 1
        finally:
            n //= int(n == 1)
    except ZeroDivisionError:
        return -1
    return n


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_limit_passes_handlers_and_runs_finally(backend):
    compiled, log = hooplc.jit(beyond_limits, backend=backend), np.zeros(1)
    for how, error in enumerate([OverflowError, ValueError, OverflowError, OverflowError]):
        for _ in range(2):
            with pytest.raises(error):
                compiled(2**40, how, log)
    assert log[0] == 8
    for function in (returns_from_finally, fails_in_finally):
        with pytest.raises(OverflowError):
            hooplc.jit(function, backend=backend)(2**40)
    assert sys.exception() is None


def spins(state):
    try:
        while True:
            for i in range(len(state) - 1):
                state[i] += 1
    finally:
        state[-1] = -1


def test_ctrl_c_runs_finally():
    compiled, state = hooplc.jit(spins), np.zeros(9)
    compiled.compile_for(state)
    threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        compiled(state)
    assert state[-1] == -1


def allocates(n):
    kept = np.ones(1000)
    for i in range(-1, 3):
        try:
            made = kept + 1
            kept = made * checked(i)
        except ValueError as error:
            kept = kept + len(error.args)
        except ZeroDivisionError:
            if n:
                raise
    return kept[0]


def test_nothing_leaks():
    compiled = hooplc.jit(allocates)

    def used_after(calls):
        for n in range(calls):
            with contextlib.suppress(ZeroDivisionError):
                assert compiled(n % 2) == allocates(0)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    used_after(2)
    tracemalloc.start()
    try:
        assert -used_after(2) + used_after(400) < 4000
    finally:
        tracemalloc.stop()


class Recorder:
    def __init__(self):
        self.seen = []

    def __enter__(self):
        return 5

    def __exit__(self, kind, error, where):
        self.seen.append((kind, where and where.tb_lineno))
        return kind is ValueError


RECORDER = Recorder()


def managed(n):
    with RECORDER as five, np.errstate(all="ignore"):
        return checked(n) + five


@pytest.mark.parametrize("way", WAYS)
def test_with(way):
    def run(function):
        RECORDER.seen = []
        with pytest.raises(ZeroDivisionError):
            function(0)
        return function(1), function(-1), RECORDER.seen

    assert run(hooplc.jit(managed, **WAYS[way])) == run(managed)


def test_numpys_settings_are_refused():
    def strict(a):
        with np.errstate(divide="raise"):
            return a / 0

    with pytest.raises(hooplc.CompileError, match="global settings"):
        hooplc.jit(strict)(np.ones(1))


def test_clocks_are_read_each_time():
    def readings():
        first = time.perf_counter_ns()
        time.sleep(0.001)
        return first, time.perf_counter_ns(), time.time()

    before = time.perf_counter_ns()
    first, second, now = hooplc.jit(readings)()
    assert before <= first < second <= time.perf_counter_ns()
    assert type(now) is float


def test_an_exception_that_cannot_be_made_fails_at_its_line():
    def misspelt():
        raise UnicodeDecodeError("too few arguments")

    with pytest.raises(TypeError) as raised:
        hooplc.jit(misspelt)()
    assert traceback.extract_tb(raised.tb)[-1].name == "misspelt"
