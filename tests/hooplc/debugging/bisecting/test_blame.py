"""A wrong transfer function is planted in each analysis, and bisecting must name it."""

import inspect

import numpy as np
import pytest

import hooplc
from cfg import Assign, Const
from hooplc.compiling.arguments import actual_types
from hooplc.debugging.bisecting.experiment import Experiment
from hooplc.debugging.bisecting.plans import Mode, Plan
from hooplc.debugging.bisecting.report import FalseFact
from hooplc.debugging.subjects import by_position
from hooplc.dispatch.options import Options
from tests.conformance.cases import arrays, basics, control, optional, scalars
from tests.support import fresh, outcome
from typeinfer.analysis.definitions import Definitions
from typeinfer.analysis.ranges import transfer
from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.inference import transfer as inference
from typeinfer.ir import opcodes as op
from typeinfer.optimise import dead_code


def blamed(function, *arguments, within=None):
    lines, first = inspect.getsourcelines(within or function)
    report = hooplc.bisect(function, arguments)
    assert report.false_fact, str(report)
    assert "# here" in lines[report.false_fact.lineno - first]
    return report


def behind(a, n):
    i = n & 3
    j = i - 2  # here
    return a[j]


def forgetting_the_subtrahend(monkeypatch):
    monkeypatch.setitem(ARITHMETIC, op.SUB, lambda a, b: Range(a.low, a.high))


def test_a_false_range_is_named_with_its_node(monkeypatch):
    forgetting_the_subtrahend(monkeypatch)
    report = blamed(behind, np.arange(4), 1)
    assert report.false_fact[:4] == ("ranges", "j: int, 0..3", "j = -1", "j = sub.int(i, 2)")
    assert [each.rule for each in report.culprits] == ["remove_negative_index_check"]
    text = str(report)
    assert text.startswith("Found a false fact") and "culprit" not in text
    assert text.index("analysis 'ranges'") < text.index("misled by it: remove_negative_index_check")


def descending(a, n):
    if n > 5:
        return descending(a, n - 4)
    j = (n & 3) - 2  # here
    return a[j]


def test_in_a_callee_and_through_recursion(monkeypatch):
    forgetting_the_subtrahend(monkeypatch)
    report = blamed(lambda a: descending(a, 13), np.arange(4), within=descending)
    assert report.false_fact.function.startswith("descending(")


def up_to(a, i):
    if i <= len(a):  # here
        return a[i] if i >= 0 else 0
    return 0


def test_a_false_fact_on_an_edge(monkeypatch):
    def strictly(one, relation, other, real=transfer._where):
        return real(one, op.LT if relation is op.LE else relation, other)

    monkeypatch.setattr(transfer, "_where", strictly)
    report = blamed(lambda a, i: up_to(a, i), np.arange(4), 4, within=up_to)
    assert "<= a.shape[0]-1" in report.false_fact.fact and "= 4" in report.false_fact.actual


def either(a, flag):
    i = 1 if flag else -1
    return a[i]  # here


def test_a_false_join(monkeypatch):
    monkeypatch.setattr(Range, "hull", lambda a, b: max(a, b))
    assert blamed(either, np.arange(4), False).false_fact.node == "the join of its edges"


def copied(a):
    k = 3  # here
    return a * k


def test_a_false_constant(monkeypatch):
    def off_by_one(value, span, facts, real=inference.assigned):
        return real(Const(4) if value == Const(3) else value, span, facts)

    monkeypatch.setattr(inference, "assigned", off_by_one)
    assert blamed(copied, 2).false_fact[:3] == ("types", "k: int = 4", "k = 3")


def or_zero(n):
    found = n if n > 0 else None
    if found is None:  # here
        return 0
    return found


def test_a_false_narrowing(monkeypatch):
    def crossed(node, facts, lattice, real=inference.narrowed):
        edges = real(node, facts, lattice)
        return dict(zip(edges, reversed(edges.values()), strict=True))

    monkeypatch.setattr(inference, "narrowed", crossed)
    assert blamed(or_zero, 5).false_fact[:3] == ("types", "found: None", "found = 5")


def shortened(xs):
    i = len(xs) - 1
    xs.pop()  # here
    return xs[i] if i >= 0 else 0


def test_a_false_length_of_a_list(monkeypatch):
    monkeypatch.setattr(transfer, "may_shorten", lambda operation: False)
    assert blamed(shortened, [1, 2]).false_fact.analysis == "ranges"


def following(a, k):
    total = j = 0
    for i in range(len(a)):
        if a[i] > 1:
            j = i + k  # here
        total += a[j]
    return total


def test_a_definition_that_a_rule_for_loops_is_not_told_of(monkeypatch):
    def overlooking(self, block, facts, real=Definitions._transfer):
        edges = real(self, block, facts)
        if block.label.name != "then":
            return edges
        return {to: after.set("j", facts["j"]) for to, after in edges.items()}

    monkeypatch.setattr(Definitions, "_transfer", overlooking)
    report = blamed(following, np.arange(9), 5)
    assert report.false_fact.analysis == "definitions"
    assert [each.rule for each in report.culprits] == ["version_loop"]


def overwritten(a, b):
    b = a
    c = -b  # here
    return c * a


def test_a_variable_that_is_falsely_dead(monkeypatch):
    def forgetful(node, live, real=dead_code.transfer):
        is_negation = type(node) is Assign and node.target == "c"
        return real(node, live) - {"b"} if is_negation else real(node, live)

    monkeypatch.setattr(dead_code, "transfer", forgetful)
    assert blamed(overwritten, 2, 5).false_fact[:2] == ("liveness", "b is dead before this")


MODULES = {
    "specialise": (basics, scalars, arrays, control, optional),
    "loops": (basics, arrays),
    "clean up": (arrays, control),
}


@pytest.mark.parametrize("stage", MODULES)
def test_no_fact_of_the_conformance_cases_is_false(stage):
    notes = []
    for function, cases in (entry for module in MODULES[stage] for entry in module.SAME.items()):
        arguments = by_position(function, fresh(cases[0]), {})
        experiment = Experiment(Plan(Mode.INTERPRETED, watch=stage), notes.append)
        compiled = experiment.compile(function, actual_types(function, arguments), Options())
        got, want = outcome(compiled._run, (arguments,)), outcome(function, fresh(cases[0]))
        assert isinstance(got[0], Exception) == isinstance(want[0], Exception), function
    assert not [note for note in notes if type(note) is FalseFact]
