from functools import partial

import pytest

from examples.engine.tiny.constants import propagate
from examples.engine.tiny.ir import ENTRY, Compute, Move, Print
from hoopl import Graph, NoFixpoint, deep, map_rules, named, restart, simplify, then
from tests.hoopl.support import UNKNOWN, printed, procedure, rewriting, rules_of, when


def step(old, *new):
    def rule(node, _fact):
        return Graph.of(*map(Print, new)) if node == Print(old) else None

    rule.__name__ = f"from_{old}"
    return rule


def decrement(node, _fact):
    return Print(node.value - 1) if isinstance(node, Print) and node.value > 0 else None


@pytest.mark.parametrize(
    ("rewrite", "expected"),
    [
        (decrement, [2]),
        (then(), [3]),
        (then(decrement, decrement), [1]),
        (deep(decrement), [0]),
        (then(step(3, 4, 5), step(5, 6)), [4, 6]),
        (then(step(4, 5), step(3, 4)), [4]),
        (then(step(9, 0), step(3, 4)), [4]),
        (deep(then(step(4, 5), step(3, 4, 4))), [5, 5]),
        (deep(then(step(4, 0), step(3, 4), step(4, 7))), [7]),
        (then(deep(decrement), step(1, 8), step(0, 9)), [9]),
        (then(step(4, 5), deep(step(3, 4))), [4]),
        (then(step(4, 5), deep(restart(step(3, 4))), step(5, 6)), [6]),
        (deep(deep(decrement)), [0]),
    ],
    ids=lambda value: getattr(value, "__name__", repr(value)),
)
def test_which_rule_sees_which_replacement(rewrite, expected):
    assert printed(rewriting(rewrite).run(procedure(Print(3)), UNKNOWN).graph) == expected


def test_a_rule_that_declined_is_not_asked_again_about_the_same_node():
    asked = []
    rewrite = deep(then(decrement, lambda node, _: asked.append(node)))
    rewriting(rewrite).run(procedure(Print(2)), UNKNOWN)
    assert [node for node in asked if isinstance(node, Print)] == [Print(1), Print(0)]


def test_rules_are_named_by_their_functions():
    result = rewriting(then(partial(decrement), step(2, 7))).run(procedure(Print(3)), UNKNOWN)
    assert rules_of(result) == ["decrement", "from_2"]


@pytest.mark.parametrize("replacement", [Print(1), Graph.of(Print(1), Print(1)), None])
def test_a_deep_rewrite_that_never_ends_names_its_rule(replacement):
    def forever(node, _fact):
        return (replacement or when("x", Print(1))) if node == Print(1) else None

    with pytest.raises(NoFixpoint, match="'forever' is still rewriting Print"):
        rewriting(deep(forever)).run(procedure(Print(1)), UNKNOWN)


def test_simplify_reaches_a_fixed_point_in_a_graph_of_any_shape():
    assert simplify(Graph.of(Print(3)), decrement).nodes() == (Print(0),)
    graph = procedure(when("x", Print(2), Print(5)))
    assert printed(simplify(graph, decrement), {"x": 0}) == [0]
    assert printed(simplify(graph, decrement, [ENTRY]), {"x": 1}) == [0]


def test_a_wrapped_rule_keeps_its_name():
    wrapped = map_rules(propagate.rewrite, lambda rule: lambda node, fact: rule(node, fact))
    drop = named("drop", lambda node, _: Graph.of() if isinstance(node, Move) else None)
    graph = procedure(Compute("x", 1, "+", 2))
    assert rules_of(rewriting(then(wrapped, drop)).run(graph, UNKNOWN)) == ["fold", "drop"]
