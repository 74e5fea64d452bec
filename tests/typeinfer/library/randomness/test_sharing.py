"""Compiled code and Python draw from one state."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import hooplc
from hoopl import Graph
from tests.support import WAYS, outcome
from tests.typeinfer.library.randomness.support import assert_same_stream, calls_of_python, exactly
from tests.typeinfer.snippets import define, one_liner

RNG = np.random.default_rng(0)
SETTINGS = SimpleNamespace(rng=RNG)


def seed_all():
    np.random.seed(1)
    random.seed(2)
    RNG.bit_generator.state = np.random.PCG64(3).state


def states():
    return exactly((np.random.get_state(legacy=False), random.getstate(), RNG))


def draw_from_all(divisor):
    np.random.random()  # unused, but drawn
    legacy, standard = np.random.normal() + np.random.ranf(), random.gauss(0.0, 1.0)
    return legacy, standard, RNG.normal() + SETTINGS.rng.random(), 1 // divisor, random.random()


@pytest.mark.parametrize("way", WAYS)
def test_python_draws_between_calls_and_after_exceptions(way):
    def history(function):
        seed_all()
        return [
            (exactly(outcome(function, (divisor,))), states(), i % 3 or draw_from_all(1))
            for i, divisor in enumerate([1, 0, 1, 1, 0, 0, 1])
        ]

    got, want = history(hooplc.jit(draw_from_all, **WAYS[way])), history(draw_from_all)
    assert [(a[0][1][0][0], a[1:]) for a in got] == [(a[0][1][0][0], a[1:]) for a in want]
    assert [a[0] for a in got[::3]] == [a[0] for a in want[::3]]


def test_compiling_explaining_and_bisecting_draw_nothing():
    seed_all()
    before = states()
    function = one_liner(
        "f(n), np.random.choice(9, 2, False), np.random.seed(4)", "n", f=draw_from_all
    )
    hooplc.jit(function).compile_for(int)
    assert "inline_library" in str(hooplc.explain(function, (1,)))
    assert hooplc.bisect(function, (1,)).verdict == "nothing fails"
    assert states() == before


def test_bisecting_sees_a_draw_that_was_dropped():
    def drop(node, facts):
        return Graph.empty() if ".normal" in str(node) else None

    function = one_liner("r.normal(); 1", "r")
    report = hooplc.bisect(function, (np.random.default_rng(0),), rules=[drop])
    assert [culprit.rule for culprit in report.culprits] == ["drop"]


def test_draws_in_a_loop_keep_their_order():
    function = define("""
        def walk(r, out, n):
            for i in range(len(out)):
                total = 0.0
                for j in range(n):
                    total += r.random() * (r.random() - r.random())
                    r.normal()
                out[i + n - 3] = total
        """)
    assert_same_stream(function, *((np.random.default_rng(0), np.zeros(21), n) for n in (3, 4)))


def test_sources_made_inside_and_methods_as_values():
    function = define(
        """
        def twice(draw):
            return draw() + draw()

        def make(seed, rng=None):
            if rng is None:
                rng = np.random.default_rng(seed)
            old, own = np.random.RandomState(seed), random.Random(2**70)
            other = np.random.Generator(np.random.Philox(np.random.SeedSequence(seed)))
            draw, chosen = own.random, rng if seed else other
            return draw(), twice(rng.normal), chosen.integers(9), old.randn(), rng, old, own, other
        """,
        random=random,
    )
    assert_same_stream(function, (0,), (1,), (2, np.random.default_rng(5)))


def test_a_new_bit_generator_is_followed():
    function = one_liner("np.random.normal(), np.random.randint(99)", "")
    compiled, before = hooplc.jit(function), np.random.get_bit_generator()
    compiled()
    try:
        results = []
        for each in compiled, function:
            np.random.set_bit_generator(np.random.SFC64(1))
            results.append([each(), each(), each()])
    finally:
        np.random.set_bit_generator(before)
    assert results[0] == results[1]


@pytest.mark.parametrize("nogil", [False, True])
def test_threads_share_a_stream_without_loss(nogil):
    def fill(r, out):
        for i in range(len(out)):
            out[i] = r.random()

    source, rows = np.random.RandomState(0), np.empty((4, 20_000))
    compiled = hooplc.jit(fill, nogil=nogil)
    compiled(source, rows[0, :0])

    def run(k):
        for part in np.split(rows[k], 10):
            compiled(source, part) if k % 2 else np.copyto(part, source.random(len(part)))

    threads = [threading.Thread(target=run, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(rows.ravel()) == sorted(np.random.RandomState(0).random(rows.size))


def test_without_the_gil_the_lock_is_taken_once_and_given_back():
    function = define("""
        def draw(r, other, n):
            total = other.normal()
            for _ in range(n):
                total += r.normal() + r.randint(9)
            return total + other.normal(), r.rand(), 1 // n
        """)
    sources = np.random.RandomState(0), np.random.default_rng(1)
    compiled = assert_same_stream(function, (*sources, 999), (*sources, 0), nogil=True)
    assert calls_of_python(compiled, *sources, 999) < 99
    with pytest.raises(ZeroDivisionError):
        compiled(*sources, 0)
    with ThreadPoolExecutor() as pool:
        for source in sources:
            assert pool.submit(source._bit_generator.lock.acquire, blocking=False).result()


@pytest.mark.parametrize("nogil", [False, True])
def test_a_draw_waits_for_the_lock(nogil):
    source, drawn = np.random.default_rng(0), []
    draw = hooplc.jit(lambda r: r.random(), nogil=nogil)
    draw(source)
    thread = threading.Thread(target=lambda: drawn.append(draw(source)))
    with source.bit_generator.lock:
        thread.start()
        thread.join(0.05)
        assert not drawn
    thread.join()
    assert drawn


def test_cached_code_draws_from_this_process(folder):
    program = """
        import random, sys, hooplc, numpy as np
        from numpy.random import normal
        RNG = np.random.default_rng()

        @hooplc.jit(cache=True)
        def f(r):
            made = np.random.default_rng(1).random() + np.random.choice(9, 2, False)[0]
            legacy = normal() + np.random.ranf() + np.random.poisson(3.0)
            return made, legacy, RNG.gamma(2.0), r.integers(99), random.gauss(), random.uniform(0,1)

        def run(function, seed=random.getrandbits(30)):
            np.random.seed(seed), random.seed(seed)
            RNG.bit_generator.state = np.random.PCG64(seed).state
            return function(np.random.default_rng(seed)), normal(), random.gauss(), RNG.random()

        print(run(f) == run(f.py_func), "typeinfer" in sys.modules)
    """
    assert [folder.output_of(program).split() for _ in range(2)] == [
        ["True", "True"],
        ["True", "False"],
    ]


def test_a_c_function_draws_and_gives_the_lock_back():
    function = one_liner("RNG.normal() + np.random.normal() + np.random.randint(n)", "n", RNG=RNG)
    results = []
    for each in hooplc.c_function(function, int), function:
        seed_all()
        with ThreadPoolExecutor(1) as pool:
            results.append(pool.submit(each, 9).result())
        assert RNG.bit_generator.lock.acquire(blocking=False)
        RNG.bit_generator.lock.release()
    assert results[0] == results[1]
