"""A call has the effects of its callee, on the operands that it passes."""

import functools

import numpy as np
import pytest

import hooplc
from hooplc.extend import PIPELINE, Stage
from tests.typeinfer.snippets import define
from typeinfer.ir.calls import invocation_of
from typeinfer.ir.operation import effects_of
from typeinfer.optimise import inlining

SHARED = np.zeros(3)


@pytest.fixture(autouse=True)
def without_inlining(monkeypatch):
    monkeypatch.setattr(inlining, "MOST_NODES", 0)


def effects_of_call(body, call="callee(a, b, x)", **options):
    source = f"""
        def fill(value, target): target.fill(value)
        def same(array): return array
        def odd(p, q, n): return even(q, p, n - 1) if n > 0 else p.sum()
        def even(p, q, n): return odd(p, q, n - 1)
        def callee(a, b, x, default=SHARED):
            {body}
        bound = partial(callee, SHARED)
        def caller(a, b, x):
            def nested(): a[0] = x
            return {call}
    """
    function = define(source, SHARED=SHARED, partial=functools.partial)
    compiled = hooplc.jit(function, backend="interpreter", **options)
    [node] = filter(invocation_of, compiled.compile_for(SHARED, SHARED, 1.0).graph.graph.nodes())
    return str(effects_of(node)).replace("the items of operands ", "")


@pytest.mark.parametrize(
    ("body", "effects"),
    [
        ("return x * x + len(a[1:])", "pure"),
        ("return 1 / x", "may raise"),
        ("raise ValueError", "may raise"),
        ("return np.int64(1) | 2**63", "may raise"),
        ("return math.gamma(x)", "polls, may raise"),
        ("return b[0]", "reads [1], may raise"),
        ("v = b[::2]; v[0] = x", "writes [1], may raise"),
        ("v = a if x else b; v[0] = x", "writes [0, 1], may raise"),
        ("t = x, b; t[1][0] = x", "writes [1], may raise"),
        ("v = a * 2; v[0] = x; return v", "reads [0], allocates, polls, may raise"),
        ("b += 1; b[0] = 1", "reads [1], writes [1], polls, may raise"),
        ("SHARED[0] = x", "writes anything"),
        ("v = SHARED; v[0] = x", "writes anything, may raise"),
        ("default[0] = x", "writes anything, may raise"),
        ("same(a)[0] = x", "writes anything, may raise"),
        ("a.reshape(1, -1)[0, 0] = x", "writes [0], may raise"),
        ("fill(x, b)", "writes [1], polls"),
        ("for v in a: x += v\n            return x", "reads [0], polls"),
        ("while x > 1: x *= 2", "polls, may diverge"),
        ("while x > 1:\n                for _ in a: x *= 2", "reads [0], polls, may diverge"),
        ("return odd(a, b, 9)", "reads [0, 1], polls, may raise, may diverge"),
    ],
)
def test_the_summary_of_a_body(body, effects):
    assert effects_of_call(body) == effects


@pytest.mark.parametrize(
    ("call", "written"),
    [
        ("callee(x=x, b=a, a=b)", "[2]"),
        ("callee(*(a, b), x)", "anything"),
        ("bound(b, x)", "anything"),
        ("nested()", "anything"),
    ],
)
def test_a_summary_follows_the_arguments(call, written):
    assert effects_of_call("a[0] = x", call) == f"writes {written}, may raise"


def test_what_cannot_be_seen_may_do_anything():
    anything = "reads anything, writes anything, allocates, polls, may raise, may diverge"
    assert effects_of_call("print(x)") == anything
    staged = PIPELINE.insert_after("specialise", Stage("mine", lambda function, job: function))
    assert effects_of_call("return x", pipeline=staged) == anything
    assert effects_of_call("return x", rules=[lambda node, facts: None]) == anything
    assert effects_of_call("return x", pipeline=PIPELINE.drop("fuse")) == "pure"
