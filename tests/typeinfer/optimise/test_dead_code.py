from itertools import pairwise

import numpy as np
import pytest

from cfg import build_graph, live_variables
from cfg.analyses import liveness
from hoopl import Fuel
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import define
from typeinfer.optimise.dead_code import without_dead_code


@marked(np.ones(3), 1.0, 1)
def test_only_what_can_neither_raise_nor_store_is_dead(a, x, n):
    unread = x * x  # +remove_dead_code
    unread = x / x  # -remove_dead_code
    unread = a[n]  # -remove_dead_code
    a[0] = x  # -remove_dead_code
    first = x + 1  # +remove_dead_code
    for i in range(len(a)):
        first = first * 2  # +remove_dead_code
        unread = a[i]  # +remove_dead_code
    unread = n * 2  # -remove_dead_code
    unread = x
    return unread


@pytest.mark.parametrize("fuel", [None, 0, 2])
@pytest.mark.parametrize("length", [2, 30])
def test_it_leaves_known_just_what_is_live(length, fuel):
    names = [f"v{at}" for at in range(length)]
    shifts = "; ".join(f"{one} = {other}" for one, other in pairwise([*names, "n"]))
    source = f"def f(n):\n {' = '.join(names)} = a = b = n\n while n:\n  {shifts}; a = b"
    cleaned = without_dead_code(build_graph(define(f"{source}\n return v0")), Fuel(fuel))
    assert live_variables(cleaned) == liveness.solve(cleaned).facts
