"""The methods of `Generator` and `RandomState`."""

import numpy as np
import pytest
from numpy.random import Generator, RandomState, default_rng

from tests.lower.mlir.marks import BACKENDS
from tests.typeinfer.library.randomness.support import assert_native, assert_same_stream, repeating
from tests.typeinfer.snippets import one_liner
from typeinfer.library.randomness import bit_generators

BOTH = """random() uniform() uniform(-1,2.5) normal() normal(1.0,scale=3) standard_normal()
    lognormal(0.1,2.0) exponential(2.0) standard_exponential() standard_gamma(0.3) gamma(1,2.0)
    gamma(4.5) beta(0.5,0.7) beta(0.001,0.002) beta(2,0.5) chisquare(3) f(3,7.5) standard_t(2.5)
    standard_cauchy() pareto(1.5) weibull(0.7) power(3) rayleigh(2) laplace(1,2) gumbel() logistic()
    triangular(0,1,3) poisson(0.0) poisson(3.5) poisson(200) geometric(0.1) geometric(0.6)
    negative_binomial(3,0.4) binomial(0,0.3) binomial(20,0.3) binomial(40,0.9) choice(7)
    choice((-1,1)) choice(3,p=(0.25,0,0.75)) permutation(5)[1] choice(6,5,replace=False)[1]
    dirichlet((0.5,2))[1]"""
MODERN = """integers(10) integers(-5,5,endpoint=True) integers(3,4) integers(2**40,dtype=int)
    integers(-9,2**31,dtype=np.int32) multinomial(300,(0.2,0.3,0.5))[1]
    binomial(900,0.4) wald(1,2) vonmises(0,4) zipf(2.5) logseries(0.6)
    noncentral_chisquare(2,3) random(dtype=np.float32) standard_normal(2,"f4")[1]"""
LEGACY = "rand() randn() random_sample() randint(10) randint(-2**40,2**40,dtype=np.int64)"
SOURCES = {"Generator": default_rng, "RandomState": RandomState}


@pytest.mark.parametrize(
    ("make", "own"), [(default_rng, MODERN), (RandomState, LEGACY)], ids=SOURCES
)
def test_scalar_draws_are_native_and_exact(make, own):
    function = repeating([f"r.{draw}" for draw in f"{BOTH} {own}".split()])
    if bit_generators.fuses_products():
        assert_same_stream(function, (make(1),))
    else:
        assert_native(function, make(1))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("source_class", [Generator, RandomState])
def test_any_bit_generator_runs_the_same_code(source_class, backend):
    draws = "r.random()", "r.normal()", "r.choice(1000)", "r.binomial(500, 0.4)"
    classes = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"
    cases = [(source_class(getattr(np.random, name)(3)),) for name in classes]
    compiled = assert_same_stream(repeating(draws, 151), *cases, backend=backend)
    assert len(compiled._compilations) == 1


@pytest.mark.parametrize("make", SOURCES.values())
@pytest.mark.parametrize(
    "text",
    [
        "r.random(n), r.normal(size=(2, n)), r.poisson(2.0, n), r.choice(a, n), r.choice(9, n)",
        "r.choice(a, size=n, p=a / a.sum()), r.choice([1.5, 2.5]), r.permutation(a[:n])",
        "r.shuffle(a[:n][::-1]), r.permutation(n)",
        "r.normal(a, 2.0), r.choice(a, 3, replace=False), r.multinomial(n, [0.2, 0.8]), r.bytes(3)",
        "r.choice(a, n, replace=False), r.multinomial(n, a / 21), r.dirichlet(a / (1 + 99 * n))",
        "r.permutation(range(n)), r.choice(range(n), 0)",
        "r.dirichlet(a, 2), r.multivariate_normal(a[:2], np.eye(2)), r.hypergeometric(5, 6, n % 4)",
        "m = np.outer(a, a); r.shuffle(m); m, r.permutation(m), r.normal(size=()), r.wald(1, 2)",
    ],
)
def test_arrays_of_draws(make, text):
    a = np.arange(1.0, 7.0)
    cases = [(make(2), a, n) for n in (3, 0, 1, 5000, -1)]
    assert_same_stream(one_liner(text, "ran"), *cases)


@pytest.mark.parametrize("make", SOURCES.values())
def test_lists(make):
    text = "r.shuffle(c), r.choice(c, p=p) + 1, r.choice(['a', 'b']), r.normal(size=c)"
    assert_same_stream(one_liner(text, "rcp"), (make(3), [2, 1], [0.25, 0.75]))


def test_what_only_one_class_has():
    text = "r.rand(n), r.randn(2, n), r.randint(0, 9, (n, 2)), r.randint(5, dtype=np.uint8)"
    assert_same_stream(one_liner(text, "rn"), (RandomState(0), 3))
    text = """r.random(out=a) is not None, r.integers(0, 2**63), r.integers(9, size=n, dtype="i2"),
        r.standard_exponential(2, "f4"), r.permuted(a), r.standard_exponential(method="inv")"""
    assert_same_stream(one_liner(" ".join(text.split()), "ran"), (default_rng(0), np.ones(4), 3))


@pytest.mark.parametrize("make", SOURCES.values())
@pytest.mark.parametrize(
    "draw", ["normal(0, x)", "uniform(1, x)", "gamma(x)", "poisson(x)", "binomial(5, x)"]
)
def test_odd_parameters_get_numpys_answer_or_error(make, draw):
    values = -1.0, -0.0, 0.0, 1.0, 1e-310, 1e19, np.inf, np.nan
    assert_same_stream(one_liner(f"r.random(), r.{draw}", "rx"), *((make(4), x) for x in values))


def test_odd_bounds_and_weights():
    ends = -(2**63), -(2**62), -1, 0, 1, 2**32 - 1, 2**32, 2**63 - 1
    for make, draw in (default_rng, "integers"), (RandomState, "randint"):
        cases = [(make(5), low, high) for low in ends for high in ends]
        assert_same_stream(one_liner(f"r.{draw}(a, b)", "rab"), *cases)
        weights = [0.5, 0.5], [1.0, 0.0], [0.5, 0.6], [1.5, -0.5], [np.nan, 1.0], [1.0]
        cases = [(make(5), np.array(p)) for p in weights]
        assert_same_stream(one_liner("r.choice(2, p=p)", "rp"), *cases)


def test_an_unknown_layout_leaves_draws_to_numpy(monkeypatch):
    monkeypatch.setattr(bit_generators, "layout_of", lambda source_class: None)
    compiled = assert_same_stream(repeating(["r.normal()", "r.integers(9)"]), (default_rng(0),))
    assert "random_normal" not in compiled.compile_for(default_rng(0)).llvm_ir
