"""Users' rules: right ones are proved, wrong ones refuted by a run, and the rest undecided."""

import math
import sys

import numpy as np
import pytest

import hooplc
from cfg import Assign, BinOp, Branch, Call, Const, Enter, Goto, Raise, UnaryOp, Var
from hoopl import Graph, Label
from hooplc.extend import PIPELINE, Stage
from tests.support import difference, outcome
from tests.typeinfer.snippets import define, one_liner
from typeinfer.ir.operation import applied


def replacing(old, constant, new, new_constant):
    def rule(node, _facts):
        match node:
            case Assign(value=BinOp(op, left, right)) if (op, right) == (old, Const(constant)):
                return node.with_value(BinOp(new, left, Const(new_constant)))

    return rule


def guarded(expression, test="True"):
    return define(f"def f(x):\n    if {test}:\n        return {expression}\n    raise KeyError\n")


def rules_in(verdicts):
    return [each.rule for each in verdicts]


@pytest.mark.parametrize(
    ("kind", "test", "change"),
    [
        (int, "True", ("//", 4, ">>", 2)),
        (int, "True", ("%", 8, "&", 7)),
        (int, "True", ("*", 2, "<<", 1)),
        (int, "True", (">", 4, ">=", 5)),
        (int, "0 <= x < 10", ("%", 10, "+", 0)),
        (int, "x >= 0", ("|", 0, "&", 2**63 - 1)),
        (np.uint8, "True", ("+", 128, "^", 128)),
        (float, "True", ("/", 4.0, "*", 0.25)),
        (float, "True", ("-", 0.0, "*", 1.0)),
    ],
    ids=str,
)
def test_a_right_rule_is_proved(kind, test, change):
    function = guarded(f"x {change[0]} {change[1]}", test)
    proof = hooplc.prove(function, (kind,), rules=[replacing(*change)], timeout=300)
    assert "rule" in rules_in(proof.proved) and not proof.refuted and not proof.undecided


@pytest.mark.parametrize(
    ("kind", "test", "change"),
    [
        (int, "True", (">", 987_654_321, ">=", 987_654_321)),
        (int, "0 <= x <= 10", ("%", 10, "+", 0)),
        (int, "True", ("//", 0, "*", 0)),  # only the node raises
        (int, "True", ("*", 0, "%", 0)),
        (int, "True", ("*", 1, "*", 1.0)),  # an equal value of another type
        (np.int8, "True", ("+", 64, "|", 64)),
        (np.float32, "True", ("/", 10.0, "*", 0.1)),
        (float, "True", ("/", 3.0, "*", 1 / 3)),
        (float, "True", ("+", 0.0, "*", 1.0)),  # only at -0.0
        (float, "True", ("<", math.inf, "!=", math.inf)),  # only at NaN
    ],
    ids=str,
)
def test_a_wrong_rule_is_refuted_with_a_value_that_shows_it(kind, test, change):
    constant = "1e999" if change[1] == math.inf else change[1]
    function, rules = guarded(f"x {change[0]} {constant}", test), [replacing(*change)]
    [verdict] = hooplc.prove(function, (kind,), rules=rules).refuted
    assert (verdict.rule, verdict.lineno) == ("rule", 3)
    arguments = (verdict.counterexample["x"],)
    assert type(arguments[0]) is kind
    with np.errstate(all="ignore"):
        assert difference(
            outcome(hooplc.jit(function, rules=rules), arguments), outcome(function, arguments)
        )


def test_a_replacement_may_not_overflow_where_the_node_does_not():
    def through_the_double(node, _facts):
        if type(node) is Assign and node.value == BinOp("+", Var("x"), Const(0)):
            doubled = Assign("twice", BinOp("*", Var("x"), Const(2)))
            return Graph.of(doubled, node.with_value(BinOp("//", Var("twice"), Const(2))))

    [verdict] = hooplc.prove(guarded("x + 0"), (int,), rules=[through_the_double]).refuted
    assert abs(verdict.counterexample["x"]) >= 2**62 and "raises OverflowError" in verdict.detail
    small = guarded("x + 0", "-99 < x < 99")
    assert not hooplc.prove(small, (int,), rules=[through_the_double]).refuted


def test_a_replacement_may_not_spoil_a_variable_that_is_read():
    def through_y(node, _facts):
        if type(node) is Assign and node.value == BinOp("*", Var("x"), Const(1)):
            return Graph.of(Assign("y", Var("x")), node.with_value(Var("y")))

    assert hooplc.prove(one_liner("x * 1 + y", "xy"), (int, int), rules=[through_y]).refuted
    assert not hooplc.prove(one_liner("x * 1", "xy"), (int, int), rules=[through_y]).refuted


@pytest.mark.parametrize(("handler", "is_right"), [("r", False), ("-1", True)])
def test_a_replacement_may_not_spoil_what_a_handler_reads(handler, is_right):
    def in_two_steps(node, _facts):
        if type(node) is Assign and node.value == BinOp("//", Var("x"), Var("y")):
            return Graph.of(
                node.with_value(Var("x")), node.with_value(BinOp("//", Var("r"), Var("y")))
            )

    function = define(f"""
        def f(x, y):
            r = 7
            try:
                r = x // y
            except ZeroDivisionError:
                return {handler}
            return r
    """)
    proof = hooplc.prove(function, (int, int), rules=[in_two_steps])
    assert "in_two_steps" in rules_in(proof.proved if is_right else proof.refuted)


@pytest.mark.parametrize(
    ("text", "kind", "change", "shown"),
    [
        ("x = z if z > 0 else None; x * 0", int, ("*", 0, "is", None), None),
        ("x = z if z > 0 else 0.0; x * 2.0", np.float64, ("*", 2.0, "+", 2.0), None),
        ("x = sum(v for v in z); x * 2", np.ones(2), ("*", 2, "+", 2), None),
        ("x = z; x * 0.1", np.float16, ("*", 0.1, "/", 10), np.float16),
        ("x = z; x != 0", np.timedelta64(1, "s"), ("!=", 0, ">", 0), np.timedelta64),
    ],
    ids=["optional", "numbers", "total", "half", "time"],
)
def test_a_counterexample_may_be_of_a_union_or_an_encoded_type(text, kind, change, shown):
    [verdict] = hooplc.prove(one_liner(text, "z"), (kind,), rules=[replacing(*change)]).refuted
    assert verdict.rule == "rule" and isinstance(verdict.counterexample["x"], shown or object)


def test_what_is_known_of_a_union_is_assumed():
    text = "x = abs(z) if z > 1 else 0.0; math.sqrt(x)"
    proof = hooplc.prove(one_liner(text, "z"), (np.float64,))
    assert not proof.refuted


def test_an_int_in_a_union_fits_an_int():
    function = one_liner("x = z if z > 9 else 0 if z > 1 else 1; x * 1", "z")
    assert not hooplc.prove(function, (np.uint64,), rules=[replacing("*", 1, "//", 1)]).refuted


@pytest.mark.parametrize("kind", [int, float])
def test_an_operation_that_fails_for_every_member_but_one(kind):
    text = "(x if x > 0 else None) - (y if y > 0 else None)"
    proof = hooplc.prove(one_liner(text, "xy"), (kind, kind))
    assert not proof.refuted and not proof.undecided


def test_a_value_that_only_a_fact_mentions_need_not_be_modelled():
    function = define("def f(xs):\n    for i in range(len(xs)):\n        xs[i] = i // 4\n")
    assert hooplc.prove(function, ([1],), rules=[replacing("//", 4, ">>", 3)]).refuted


def test_an_overflow_of_floats_is_found():
    def by_multiplying(node, _facts):
        if type(node) is Assign and node.value == BinOp("**", Var("x"), Const(2)):
            return node.with_value(BinOp("*", Var("x"), Var("x")))

    proof = hooplc.prove(guarded("x ** 2"), (float,), rules=[by_multiplying], timeout=60)
    assert "the node raises OverflowError" in proof.refuted[0].detail


def test_the_sign_of_a_nan_counts_where_it_is_read():
    def unless_nan(node, _facts):
        if type(node) is Assign and node.value.operands[-2:] == (Const(1.0), Var("x")):
            flip, keep = Label("flip"), Label("keep")
            return Graph.of(
                Assign("copy", Var("x")),
                Assign("is_nan", BinOp("!=", Var("x"), Var("x"))),
                Branch(Var("is_nan"), flip, keep),
                *(Enter(flip), Assign("copy", UnaryOp("-", Var("x"))), Goto(keep)),
                *(Enter(keep), node.with_operands([*node.operands[:-1], Var("copy")])),
            )

    function = one_liner("math.copysign(1.0, x)", "x")
    [verdict] = hooplc.prove(function, (float,), rules=[unless_nan]).refuted
    assert math.isnan(verdict.counterexample["x"])


@pytest.mark.parametrize("kind", ["a", str])
def test_a_sample_string_stands_for_any(kind):
    def to_one(node, _facts):
        if type(node) is Assign and node.value == Call(Const(len), (Var("x"),)):
            return node.with_value(Const(1))

    proof = hooplc.prove(one_liner("len(x)", "x"), (kind,), rules=[to_one])
    assert "to_one" in rules_in(proof.undecided)


@pytest.mark.parametrize(("arguments", "is_right"), [((7,), True), ((8,), False), ((), False)])
def test_the_arguments_of_a_raise_count(arguments, is_right):
    def rule(node, _facts):
        if type(node) is Raise and node.arguments == (Var("x"),):
            return Raise(node.exception, tuple(map(Const, arguments)))

    function = define("def f(x):\n    if x == 7:\n        raise KeyError(x)\n")
    proof = hooplc.prove(function, (int,), rules=[rule])
    assert "rule" in rules_in(proof.proved if is_right else proof.refuted)


def test_a_branch_must_go_the_same_way():
    def crossed(node, _facts):
        if type(node) is Branch and node.if_true.name == "then":
            return Branch(node.condition, node.if_false, node.if_true)

    [verdict] = hooplc.prove(guarded("1", "x"), (float,), rules=[crossed]).refuted
    assert "goes to then" in verdict.detail


def test_a_store_counts():
    def to_the_start(node, _facts):
        if str(node) == "a[i] = 0":
            return node.with_operands([*node.operands[:-1], Const(0)])

    function = define("def f(a, i):\n    if 0 <= i < len(a):\n        a[i] = 0\n")
    [verdict] = hooplc.prove(function, (np.ones(1), int), rules=[to_the_start]).refuted
    assert 0 < verdict.counterexample["i"] < len(verdict.counterexample["a"])


def calling(old, new):
    def rule(node, _facts):
        match node:
            case Assign(value=Call(Const(function), arguments)) if function is old:
                return node.with_value(Call(Const(new), arguments))

    return rule


def test_a_function_of_c_is_unknown_but_is_run():
    function = one_liner("math.sin(x)", "x", math=math)
    assert hooplc.prove(function, (float,), rules=[calling(math.sin, math.tanh)]).refuted


def test_what_is_not_modelled_is_undecided():
    function = one_liner("np.max(a)", "a", np=np)
    proof = hooplc.prove(function, (np.ones(3),), rules=[calling(np.max, np.min)])
    assert "rule" in rules_in(proof.undecided) and "rule" not in rules_in(proof.proved)
    assert "rule, line 2: not modelled" in str(proof)


def test_a_time_out_is_undecided():
    rules = [replacing("/", 4.0, "*", 0.25)]
    proof = hooplc.prove(guarded("x / 4.0"), (float,), rules=rules, timeout=1e-6)
    [verdict] = (each for each in proof.undecided if each.rule == "rule")
    assert verdict.detail == "the solver ran out of time"


@pytest.mark.parametrize(("step", "is_right"), [(0, True), (1, False)])
def test_a_stage_of_the_users_is_checked_by_types_alone(step, is_right):
    def stepping(function, job):
        def rewritten(node):
            if not applied(node):
                return node
            new = node.with_operands([Const(3 + step), node.operands[0]])
            return new if job.fuel.draw("commute", node, new, "", stage="mine") else node

        return function.with_graph(function.graph.map_nodes(rewritten))

    pipeline = PIPELINE.insert_after("specialise", Stage("mine", stepping))
    proof = hooplc.prove(one_liner("x * 3", "x"), (int,), pipeline=pipeline)
    assert "commute" in rules_in(proof.proved if is_right else proof.refuted)


def test_a_callees_rewrites_are_checked_too():
    helper = define("def f(x):\n    for _ in range(3):\n        x = x // 4\n    return x\n")
    function = one_liner("helper(x)", "x", helper=helper)
    [verdict] = hooplc.prove(function, (int,), rules=[replacing("//", 4, ">>", 3)]).refuted
    assert verdict.function == "f(int)"


def test_a_threaded_loops_rewrites_are_checked_too():
    source = """
        def f(a):
            for i in hooplc.prange(len(a)):
                for j in range(a.shape[1]):
                    a[i, j] = j // 4 + (i - j) ** 2
    """
    proof = hooplc.prove(define(source, hooplc=hooplc), (np.ones((2, 2)),))
    assert any(each.function.endswith(".nogil") for each in (*proof.proved, *proof.undecided))


def test_bad_input_is_named(monkeypatch):
    function = guarded("x")
    with pytest.raises(TypeError, match="as a tuple"):
        hooplc.prove(function, int)
    with pytest.raises(TypeError, match="give a sample value"):
        hooplc.prove(function, (list,))
    for timeout in 0, None:
        with pytest.raises(ValueError, match="timeout"):
            hooplc.prove(function, (int,), timeout=timeout)
    with pytest.raises(hooplc.CompileError):
        hooplc.prove(one_liner("x + None if x else y", "x"), (int,))
    monkeypatch.setitem(sys.modules, "z3", None)
    with pytest.raises(ModuleNotFoundError, match=r"hoopl\[prove\]"):
        hooplc.prove(function, (int,))
