"""`array ** number` follows the installed NumPy, whose rules for it changed in 2.3."""

import numpy as np
import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.library.numpy.samples import agrees, awkward
from tests.typeinfer.snippets import one_liner

EDGES = np.array([-np.inf, -0.0, 0.0, 2.5, np.nan])


@pytest.mark.parametrize("dtype", ["?", "i1", "f4", "c16"])
def test_constant_exponents(dtype):
    text = "a**2, a**2.0, a**0.5, a**1, a**np.float64(2), a**np.float32(2), a**np.int64(2)"
    agrees(text, (awkward(dtype),))
    agrees(text, (np.array(1, dtype),), native=False)
    agrees("a**0, a**True", (awkward(dtype),), native=False)
    agrees("a **= 2.0; a", (awkward(dtype),), native=False)


@pytest.mark.parametrize("kind", [float, np.float64, np.array])
def test_an_exponent_that_only_the_run_knows(kind):
    cases = [(EDGES, kind(exponent)) for exponent in (0.5, 2.0, -1.0, 0.0, -1.5)]
    agrees("a**b, np.signbit((a**b)[1]), np.power(a, b)", *cases, native=False)
    agrees("a **= b; a", *cases, native=False)


@pytest.mark.parametrize(("dtype", "kind"), [("f4", np.float64), ("?", float), ("i1", np.int64)])
def test_an_exponent_that_may_decide_the_type_never_gives_a_wrong_one(dtype, kind):
    function, base = one_liner("a**b", "ab"), np.ones(2, dtype)
    compiled = hooplc.jit(function)
    usual, square = (function(base, kind(n)) for n in (3, 2))
    assert not difference(compiled(base, kind(3)), usual)
    want = square if square.dtype == usual.dtype else TypeError()
    assert not difference(outcome(compiled, (base, kind(2)))[0], want)
