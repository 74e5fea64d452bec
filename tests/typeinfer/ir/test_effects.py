import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import one_liner
from typeinfer.ir.effects import ANYTHING, PURE, in_bulk, on_items
from typeinfer.ir.operation import effects_of


@pytest.mark.parametrize(
    ("text", "effects"),
    [
        ("x * x", PURE),
        ("a[1:]", PURE),
        ("x / x", PURE._replace(may_raise=True)),
        ("a[n]", on_items([0])._replace(may_raise=True)),
        ("a[n] = x", on_items(writes=[0])._replace(may_raise=True)),
        ("a.sum()", in_bulk([0])),
        ("np.add(x, a, out=a)", in_bulk([0, 1], [2])._replace(may_raise=True)),
        ("math.gamma(x)", PURE._replace(may_raise=True, polls=True)),
        ("print(x)", ANYTHING._replace(may_raise=True)),
    ],
)
def test_the_effects_of_an_operation(text, effects):
    compiled = hooplc.jit(one_liner(text, "axn"), backend="interpreter")
    nodes = compiled.compile_for(np.ones(2), 1.0, 1).graph.graph.nodes()
    assert effects_of([node for node in nodes if "(" in str(node)][-1]) == effects


def test_effects_follow_their_operands():
    both = on_items([0]) | on_items([1], [2])
    assert both.through([frozenset([3]), None, frozenset()]) == on_items([0])._replace(
        read_operands=None
    )
