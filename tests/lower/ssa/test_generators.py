"""Native generators, as Python sees them: the protocol, and what becomes of their memory."""

import collections.abc
import contextlib
import gc
import sys
import traceback
import tracemalloc
import weakref

import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import define, refusal


def inner(log):
    try:
        log.append((yield 1))
        yield 2
    except KeyError:
        yield 3
    finally:
        log.append("inner")
    return "result"


def outer(log):
    log.append((yield from inner(log)))
    try:
        yield 4
    except GeneratorExit:
        log.append("closing")
        yield 5
    raise StopIteration


SCRIPTS = [
    "next next next next next",
    "send next send send",
    "next key next value next",
    "value next",
    "close next send",
    "next close close",
    "next next next close next",
]
STEPS = {
    "next": next,
    "send": lambda generator: generator.send("sent"),
    "key": lambda generator: generator.throw(KeyError("k")),
    "value": lambda generator: generator.throw(ValueError),
    "close": lambda generator: generator.close(),
}


def conversation(function, script):
    generator, seen = function(log := ["start"]), []
    for step in script.split():
        try:
            seen.append(STEPS[step](generator))
        except Exception as error:
            seen.append((type(error), error.args, type(error.__cause__)))
    with contextlib.suppress(RuntimeError):
        generator.close()
    return seen, log


@pytest.mark.parametrize("options", [{}, {"backend": "interpreter"}, {"fuel": 3}, {"nogil": True}])
def test_the_protocol_is_cpythons(options):
    compiled = hooplc.jit(outer, **options)
    for script in SCRIPTS:
        assert conversation(compiled, script) == conversation(outer, script), script


@hooplc.jit
def rows(matrix, holder):
    for row in matrix * 2.0:
        yield row
        holder.append(1 // len(row))


def test_it_outlives_its_arguments_and_its_function():
    function = hooplc.jit(rows.py_func)
    generator = function(np.arange(4.0).reshape(2, 2)[::-1], [0])
    del function
    gc.collect()
    assert isinstance(generator, collections.abc.Generator) and "rows" in repr(generator)
    assert [row.tolist() for row in generator] == [[4.0, 6.0], [0.0, 2.0]]


def test_an_array_cannot_be_resized_under_it():
    generator = hooplc.jit(lambda a: (yield a[-1]))(array := np.ones(9))
    with pytest.raises(ValueError, match="resize"):
        array.resize(1, refcheck=False)
    assert list(generator) == [1.0]
    array.resize(1, refcheck=False)


def test_an_error_has_the_generators_frame():
    with pytest.raises(ZeroDivisionError) as caught:
        list(rows(np.ones((1, 0)), [0]))
    assert traceback.extract_tb(caught.tb)[-1].line == "holder.append(1 // len(row))"


def test_it_cannot_resume_itself():
    holder = [iter(())]
    holder[0] = hooplc.jit(lambda holder: (yield next(holder[0])))(holder)
    with pytest.raises(ValueError, match="already executing"):
        next(holder[0])


def test_it_can_be_a_context_manager():
    manager, log = contextlib.contextmanager(hooplc.jit(inner)), ["start"]
    with pytest.raises(IndexError, match="1"), manager(log) as value:
        raise IndexError(value)
    assert log == ["start", "inner"]


class Walker:
    def __init__(self):
        self.steps = self.walk()

    def walk(self):
        trail = [self]
        while True:
            yield len(trail)
            trail.append(self)


@pytest.mark.parametrize("nogil", [False, True])
def test_a_cycle_through_a_generator_is_collected(nogil):
    def started():
        next((walker := Walker()).steps)
        return walker

    reference = weakref.ref(hooplc.jit(started, nogil=nogil)())
    gc.collect()
    assert reference() is None


def test_deep_delegation_raises_and_does_not_crash():
    source = "def nest(n):\n if n: yield from nest(n - 1)\n yield n"
    with pytest.raises(RecursionError):
        next(hooplc.jit(define(source))(10**6))


def test_a_mismatch_in_a_decorated_generator_is_refused():
    source = "def f(n):\n x = 0\n for _ in range(n): x += 0.5\n yield x"
    assert "'x' is int on one path and float on another" in refusal(define(source), 1)


class Refusal(Exception):
    pass


def pieces(text, cells):
    words = [text * 2, str(len(cells))]
    try:
        for word in words:
            yield Walker(), word, cells + 1.0
    finally:
        words.clear()


def build_raise_and_abandon(text, n):
    first, second, _unstarted = (pieces(text, np.ones(n % 5)) for _ in range(3))
    next(first)
    try:
        for _, word, cells in second:
            if n % 3 == 0:
                raise Refusal(word, cells)
        return 10 // (n % 3 - 1)
    except Refusal as error:
        raise KeyError(n) from error


def memory_after(compiled, calls):
    """The bytes in use after so many calls, once the collector has run."""
    for n in range(calls):
        with contextlib.suppress(KeyError, ZeroDivisionError):
            compiled("some text", n)
    gc.collect()
    return tracemalloc.get_traced_memory()[0], sys.getallocatedblocks()


@pytest.mark.parametrize("nogil", [False, True])
def test_calls_that_build_raise_and_abandon_generators_leave_memory_flat(nogil):
    compiled = hooplc.jit(build_raise_and_abandon, nogil=nogil)
    memory_after(compiled, 30)
    tracemalloc.start()
    try:
        before, after = memory_after(compiled, 30), memory_after(compiled, 300)
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 1000 and after[1] - before[1] < 60
