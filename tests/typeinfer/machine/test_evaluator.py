"""An expansion runs in another domain with no second semantics."""

import itertools
import math
import operator

import numpy as np
import pytest

from tests.support import outcome
from tests.typeinfer.ir.test_opcodes import resolved
from tests.typeinfer.library.python.edges import INTS
from typeinfer.machine.evaluator import Evaluator
from typeinfer.machine.meanings import Domain
from typeinfer.types import INT


class Lanes(Domain):
    """A vector of exact integers, or of truth values."""

    def choose(self, condition, if_true, if_false):
        chosen = np.where(condition, *(np.array(each, object) for each in (if_true, if_false)))
        return chosen.astype(bool) if isinstance(chosen.flat[0], bool) else chosen

    def may_hold(self, condition):
        return np.any(condition)

    def forbid(self, condition):
        assert not np.any(condition)


@pytest.mark.parametrize("function", [operator.floordiv, operator.lshift, pow, math.gcd])
def test_each_lane_gives_what_it_would_alone(function):
    evaluator = Evaluator(resolved(function, [INT, INT]).apply, [INT, INT])
    pairs = list(itertools.product(INTS, repeat=2))
    run = evaluator.run(Lanes(), list(np.array(pairs, object).T))
    found = list(run.use(evaluator.result))
    for failure in run.failures:
        for lane in np.flatnonzero(failure.condition):
            found[lane] = failure.error
    alone = (outcome(evaluator, pair)[0] for pair in pairs)
    assert found == [type(each) if isinstance(each, Exception) else each for each in alone]
