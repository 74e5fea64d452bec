from itertools import product

import numpy as np
import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.library.numpy.samples import DTYPES, agrees, awkward, ramp, read_only
from tests.typeinfer.snippets import one_liner


def test_the_result_type_of_every_pair_of_dtypes():
    function = one_liner("a + b, a / b, a < b", "ab")
    compiled = hooplc.jit(function, backend="interpreter")
    for one, other in product(DTYPES, DTYPES):
        arrays = np.ones(2, one), np.ones(2, other)
        inferred = compiled.compile_for(*arrays).result_type.items
        assert [kind.dtype for kind in inferred] == [each.dtype for each in function(*arrays)]


@pytest.mark.parametrize("dtypes", ["? ?", "i1 u1", "u8 i8", "i4 f4", "f4 f4", "f8 c8"])
def test_values(dtypes):
    arrays = tuple(awkward(dtype, 70, seed) for seed, dtype in enumerate(dtypes.split()))
    agrees("a + b, a / b, a >= b, np.maximum(a, b)", arrays)


def test_python_numbers_are_weak():
    agrees(
        "a * b", (ramp(3, dtype="u1"), 100), (ramp(3, dtype="u1"), 300), (ramp(0, dtype="u1"), -1)
    )
    agrees("a > b, b - a * 0.5", (ramp(3, dtype="u1"), -1), (ramp(3, dtype="f4"), 0.1))


def test_powers():
    agrees("a**2, a**3, a**0.5, a**-1, a**1.5", (awkward(float, 70),))
    agrees("a**2, a**3, np.power(a, 2)", (awkward(bool),))
    agrees("a**b", *((ramp(n, dtype="i2"), power) for n in (0, 9) for power in (-1, 0, 7)))
    agrees("(a**b).sum()", *((ramp(2, dtype="i8"), np.array([2, power])) for power in (3, -3)))


@pytest.mark.parametrize("dtypes", ["f4 f8", "i1 i8", "u1 i1", "i8 f8", "f8 c16", "? ?", "? i1"])
def test_in_place_casting(dtypes):
    one, other = dtypes.split()
    agrees("a += b; a", (ramp(9, dtype=one), ramp(9, dtype=other)))


def test_in_place_errors():
    shapes = (2, 3), (1, 3), (3,), (1, 1, 3), (2,)
    agrees("a *= b", *((ramp(1, 3), ramp(*shape)) for shape in shapes))
    agrees("a /= 2", (ramp(2, dtype=int),), lambda: (read_only(ramp(2, dtype=int)),))
    agrees("a += 1", (np.array(1.5),), lambda: (read_only(ramp(2)),))


def test_in_place_gives_the_same_object():
    array = ramp(3)
    assert hooplc.jit(one_liner("a += 1; a", "a"))(array) is array
    agrees("b += a; b", (ramp(3), 1.0))


def test_out():
    outputs = ramp(3), ramp(2, 3, dtype="f4"), ramp(2), ramp(3, dtype=int)
    agrees("np.exp(a, out=b)", *((ramp(3), out) for out in outputs))
    agrees("np.add(a, 2, b)", (1, ramp(3)), lambda: (1, read_only(ramp(3))))


def test_the_message_names_the_shapes():
    function = one_liner("a + b", "ab")
    (got, _), (want, _) = (outcome(f, (ramp(3), ramp(4))) for f in (hooplc.jit(function), function))
    assert not difference(got, want) and str(got) == str(want)
