"""Our own scalar rules and check removals: proved as they are, and refuted when corrupted."""

import math

import numpy as np
import pytest

import hooplc
from hoopl.fuel.rewrite import rule_name
from hoopl.passes.rules import map_rules
from tests.conformance.cases import arrays, basics, scalars
from tests.hooplc.debugging.bisecting.test_every_rule import CASES
from tests.support import fresh
from typeinfer.optimise.checks import RANGES

ON_RANGES = []
map_rules(RANGES.rewrite, lambda rule: ON_RANGES.append(rule_name(rule)) or rule)
ALWAYS_DECIDED = {*ON_RANGES, "fold", "prune_branch", "settle_bound_check", "divide_by_shifting"}
SCALAR_RULES = {
    *ALWAYS_DECIDED,
    *("specialise", "propagate_constants", "inline", "remove_dead_code", "reduce_by_subtraction"),
}


def half(n):
    return n // 2


def what_the_cases_lack(a, n, step):
    total = 0.0
    for i in range(len(a)):
        total += a[(i + 1) % len(a)] + math.sqrt(abs(a[i])) + (i & 255) / 3
    if step > 0:
        for i in range(0, n, step):
            total += n % (i + step) + half(i)
    for i in range(0, 100, 7):
        if i == 0:
            first = i
        total += (n + i) % step
    if len(a) < 0 or 2 > 3:
        return total + first
    return total + i


def unbound_on_a_pruned_path(x):
    if 1 + 1 == 2:
        y = x
    return y


PROGRAMS = [
    *((f, cases[0]) for module in (basics, scalars, arrays) for f, cases in module.SAME.items()),
    *((f, cases[0]) for module in (basics, scalars) for f, cases in module.OVERFLOWS.items()),
    (what_the_cases_lack, (np.ones(3), 1, 1)),
    (unbound_on_a_pruned_path, (1,)),
]


def test_they_are_proved_on_the_conformance_cases():
    proved = set()
    for function, case in PROGRAMS:
        proof = hooplc.prove(function, tuple(fresh(case)), timeout=60)
        assert not proof.refuted, str(proof)
        undecided = {each.rule for each in proof.undecided if "guard" not in each.change}
        assert not undecided & ALWAYS_DECIDED, str(proof)
        proved.update(each.rule for each in proof.proved)
    assert not SCALAR_RULES - proved


@pytest.mark.parametrize("rule", sorted({*SCALAR_RULES, "expand_power"}))
def test_a_corrupted_rule_is_refuted(rule, monkeypatch):
    function, arguments, options, corrupt = CASES[rule]
    corrupt(monkeypatch, rule)
    assert {each.rule for each in hooplc.prove(function, arguments, **options).refuted} == {rule}
