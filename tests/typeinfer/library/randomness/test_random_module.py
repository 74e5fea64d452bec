"""The methods of `random.Random`."""

import sys
from random import Random

import numpy as np
import pytest

import hooplc
from tests.lower.mlir.marks import BACKENDS
from tests.support import outcome
from tests.typeinfer.library.randomness.support import (
    assert_native,
    assert_same_stream,
    calls_of_python,
    repeating,
)
from tests.typeinfer.snippets import define, one_liner

DRAWS = """random() getrandbits(5) getrandbits(32) getrandbits(50) randrange(10) randrange(-3,2**40)
    randrange(20,3,-4) randint(1,6) randint(4,4) choice((2,3,5)) choice([0.5,1.5]) uniform(1,2.5)
    gauss() gauss(1,2.0) gauss(sigma=3) normalvariate(0.0,2.0) lognormvariate(0,1) expovariate(2)
    triangular() triangular(1,5,2) vonmisesvariate(1.0,4.0) gammavariate(0.5,2.0)
    gammavariate(3.0,1.0) betavariate(2.0,3.0) paretovariate(3.0) weibullvariate(1.0,1.5)"""


def test_scalar_draws_are_native_and_exact():
    assert_native(repeating([f"r.{draw}" for draw in DRAWS.split()]), Random(1))


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_back_end(backend):
    function = repeating(["r.random()", "r.gauss()", "r.randint(0, 9)", "r.normalvariate()"], 151)
    assert_same_stream(function, (Random(2),), backend=backend)


def test_sequences():
    text = "r.shuffle(a), r.choice(L), r.choice(range(3, 9)), r.randbytes(2), r.choice(a)"
    cases = [(Random(3), np.arange(n)) for n in (9, 1, 0)]
    assert_same_stream(one_liner(text, "ra", L=[1.5, 2.5, 3.5]), *cases)


@pytest.mark.parametrize(
    "draw", ["randint(a, b)", "randrange(a, b, 3)", "randrange(a, 9, b)", "randrange(a)"]
)
def test_odd_bounds_get_cpythons_answer_or_error(draw):
    ends = -(2**63), -7, 0, 1, 2**32, 2**63 - 1
    cases = [(Random(4), a, b) for a in ends for b in ends]
    assert_same_stream(one_liner(f"r.{draw}", "rab"), *cases)


def test_odd_parameters():
    text = "r.triangular(x, 1.0, 1.0), r.expovariate(x), r.gammavariate(x, 1.0)"
    assert_same_stream(one_liner(text, "rx"), *((Random(5), x) for x in (1.0, 0.0, -1.0)))


def test_a_spare_that_is_no_float_is_left_to_the_real_method():
    source = Random(6)
    source.gauss_next = 2
    assert_same_stream(one_liner("r.gauss(), r.gauss()", "r"), (source,))


@pytest.mark.parametrize("attributes", [{"gauss_next": 0.5}, {"a": 1.5, "gauss_next": None}, {}])
def test_a_spare_in_another_dict(attributes):
    def changed(r):
        r.__dict__ = dict(attributes)
        return r

    function = one_liner("r.gauss(), r.gauss(), r.gauss()", "r")
    got, want = (outcome(f, (changed(Random(6)),))[0] for f in (hooplc.jit(function), function))
    assert repr(got) == repr(want)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the method is new")
def test_a_method_with_no_implementation():
    assert_same_stream(one_liner("r.binomialvariate(n, 0.3)", "rn"), (Random(7), 50))


def test_lists():
    function = define(
        """
        def play(r, cards):
            total = 0
            for _ in range(50):
                r.shuffle(cards)
                total += r.choice(cards) * r.choice(STEPS)
            return total
        """,
        STEPS=[-1, 1],
    )
    assert_same_stream(function, (Random(8), []))
    compiled = assert_same_stream(function, (Random(8), [3, 1, 4, 5]))
    assert calls_of_python(compiled, Random(8), [3, 1]) < 20
    text = "r.sample(c, 2)[0] + 1, r.choices(c, c, k=3), r.choice('abc'), r.choice([c])"
    assert_same_stream(one_liner(text, "rc"), (Random(9), [3, 1, 4]))


def test_results_of_no_one_type_and_subclasses():
    class Fixed(Random):
        def random(self):
            return 0.25

    text = "r.choice((1, 2.5)), r.choice((1, 2.5)), r.getstate(), fixed.uniform(0, 2)"
    assert_same_stream(one_liner(text, "r", fixed=Fixed()), (Random(1),), (Random(5),))


def test_a_triangle_of_no_width_gives_its_int():
    text = "r.triangular(2, n, 2), r.triangular(3, 3, 3), r.triangular(0, 9, n)"
    assert_same_stream(one_liner(text, "rn"), (Random(5), 2), (Random(5), 4))
