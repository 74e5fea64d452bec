import contextlib
import functools
import warnings

import numpy as np
import pytest
import scipy.stats

from cfg import Const
from tests.typeinfer.library.delegation.values import program
from tests.typeinfer.snippets import refusal
from typeinfer.ir.table import Request, Unsupported
from typeinfer.library.delegation.resolver import resolve_in_numpy
from typeinfer.types import FLOAT64, Array
from typeinfer.types.facts import fact_of_constant, fact_of_type

CALLED = []


def spy(*arguments):
    CALLED.append(arguments)
    return 0.0


class Spy:
    __array__ = __index__ = __float__ = spy


NAMES = {
    "spy": spy,
    "SPY": Spy(),
    "SPIES": [1.0, Spy()],
    "spying_ufunc": np.frompyfunc(spy, 1, 1),
    "vectorized": np.vectorize(spy),
    "disguised": functools.update_wrapper(functools.lru_cache(spy), np.sum),
    "stats": scipy.stats,
}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stats.norm.rvs()", "rvs"),
        ('np.save("saved", a)', "np.save is not supported: it reads or writes a file"),
        ('a.tofile("saved")', ".tofile is not supported"),
        ('np.seterr(all="raise")', "np.seterr is not supported"),
        ("special.jnjnp_zeros(n)", "cannot be tried safely"),
        ("a.resize(n)", ".resize is not supported"),
        ('a.__setattr__("shape", (3, 4))', "the special attribute .__setattr__"),
        ('a.__setstate__((1, (1,), a.dtype, False, b"12345678"))', "attribute .__setstate__"),
        ("np.apply_along_axis(spy, 0, m)", "np.apply_along_axis is given a function"),
        ("np.fromfunction(lambda j: j, (n,))", "np.fromfunction is given a function"),
        ("np.apply_along_axis(np.random.shuffle, 0, m)", "not known to be pure"),
        ("np.piecewise(a, [mask], [spy, 0])", "np.piecewise is given a function"),
        ("np.dot(a, SPY)", "np.dot is given a Spy"),
        ("np.sort(SPIES)", "np.sort is given a Spy"),
        ("spying_ufunc(a)", "calls Python code"),
        ("spying_ufunc.outer(a, a)", "calls Python code"),
        ("vectorized(a)", "not supported"),
        ("disguised(a)", "not known to be pure"),
        ("np.ma.masked_less(a, 0)", "masked_less is not supported"),
    ],
)
def test_what_has_a_side_effect_is_refused_and_never_run(text, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function, arguments = program(text, **NAMES)
    first, *_, last = refusal(function, *arguments).splitlines()
    assert words in first
    assert last.startswith("help: ")
    assert not CALLED
    assert not list(tmp_path.iterdir())


def test_trying_any_of_numpys_functions_leaves_no_trace(tmp_path, monkeypatch, capfd):
    """This fails if a new version of NumPy adds a function that has to be refused."""

    def state():
        random = np.random.get_state()
        return np.geterr(), np.get_printoptions(), np.getbufsize(), random[1].tobytes(), random[2]

    monkeypatch.chdir(tmp_path)
    before, filters = state(), list(warnings.filters)
    vector, name = fact_of_type(Array(FLOAT64, 1, "C")), fact_of_constant(Const("name"))
    functions = [getattr(np, each) for each in np.__all__]
    for function in (f for f in functions if callable(f) and not isinstance(f, np.ufunc)):
        for facts in ([], [name, vector]):
            with contextlib.suppress(Unsupported):
                resolve_in_numpy(Request(None, function, facts))
    assert (state(), warnings.filters) == (before, filters)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")
