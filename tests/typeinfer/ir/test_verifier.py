"""Types follow from the nodes, and a stage that breaks them is named."""

import numpy as np
import pytest

import hooplc
from cfg import Assign, Branch, Const, Return, Var
from cfg.verifier import InvalidGraph
from hooplc.extend import PIPELINE, Stage
from typeinfer.ir.operation import Apply, applied
from typeinfer.ir.verifier import types_at

VECTOR = np.arange(3, dtype=np.float32)


def total_of(a, n, rest):
    total, unread = 0.0, 1
    for i in range(n):
        total += a[i]
        unread = 0.5
    copy = unread  # noqa: F841
    return total


def after_specialise(change):
    stage = Stage(
        "mine", lambda function, job: function.with_graph(function.graph.map_nodes(change))
    )
    return PIPELINE.insert_after("specialise", stage)


def with_operand(operation, position, operand):
    def change(node):
        if (value := applied(node)) and value.operation.name.startswith(operation):
            arguments = list(value.arguments)
            arguments[position : position + 1] = [operand] if operand else []
            return node.with_value(Apply(value.operation, tuple(arguments)))
        return node

    return change


def without_conversions(node):
    converts = " = to." in str(node)
    return Assign(node.target, Var(node.target), span=node.span) if converts else node


def reading(kind, name):
    return lambda node: node.with_operands([Var(name)]) if type(node) is kind else node


def test_the_types_at_a_label_are_those_of_the_live_variables_that_have_one():
    compilation = hooplc.jit(total_of, backend="interpreter").compile_for(VECTOR, 3, None)
    function = compilation.graphs["specialise"]
    [head] = function.graph.blocks[function.entry].successors()
    types = types_at(function, compilation.argument_types)[head]
    named = {name: str(kind) for name, kind in types.items() if name.isidentifier()}
    assert named == {"a": "float32[::1]", "total": "float32"}


@pytest.mark.parametrize(
    ("change", "rest", "message"),
    [
        (without_conversions, None, "iadd.*'total', which is float on one path and float32 on an"),
        (with_operand("get_item", 1, Const(0.5)), None, "float in '0.5', where int is due"),
        (with_operand("get_item", 1, Const("x")), None, "where int is due"),
        (with_operand("get_item", 1, None), None, "has 1 operands, and its operation takes 2"),
        (with_operand("get_item", 0, Var("rest")), VECTOR[::2], r"float32\[:\] in 'rest'"),
        (with_operand("get_item", 0, Var("rest")), np.ones(3), r"float64\[::1\] in 'rest'"),
        (reading(Branch, "rest"), (1, 2), "tests tuple.*which is not a number"),
        (reading(Return, "rest"), 1j, "`return rest`.* where float | float32 is due"),
    ],
)
def test_a_stage_that_breaks_the_types_is_named_with_the_node(change, rest, message):
    compiled = hooplc.jit(total_of, pipeline=after_specialise(change), verify=True)
    with pytest.raises(InvalidGraph, match=f"after stage 'mine', in total_of: .*{message}"):
        compiled(VECTOR, 3, rest)


def test_without_verifying_a_missing_conversion_is_still_refused():
    with pytest.raises(hooplc.CompileError, match="'total' has no one type"):
        hooplc.jit(total_of, pipeline=after_specialise(without_conversions))(VECTOR, 3, None)


def test_types_may_be_broken_until_they_are_inferred_again():
    again = Stage("again", PIPELINE.stage("specialise").run)
    pipeline = after_specialise(without_conversions).insert_after("mine", again)
    assert hooplc.jit(total_of, pipeline=pipeline, verify=True)(VECTOR, 3, None) == 3
