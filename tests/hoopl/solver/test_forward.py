from collections import Counter

import pytest

from examples.engine.tiny.constants import CONSTANTS, constants, fold, propagate, substitute
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Return, Start
from hoopl import Forward, Fuel, Graph, Label, Last, Trace, deep, then
from hoopl.lattices import TOP, Flat, SetUnion
from tests.hoopl.support import (
    UNKNOWN,
    loop,
    printed,
    procedure,
    reachable,
    rewriting,
    rules_of,
    skeleton,
    when,
)


def visits(graph, analysis=propagate, entries=UNKNOWN):
    analysis.run(graph, entries, Fuel(trace=(trace := Trace())))
    return Counter(visit.label for visit in trace.passes[0].visits)


def test_blocks_of_an_abandoned_speculation_do_not_stay():
    def expand_while_constant(node, known):
        return when("z", Print(99)) if node == Print("i") and "i" in known else None

    graph = procedure(Move("i", 0), loop("n", Print("i"), Compute("i", "i", "+", 1)))
    result = rewriting(expand_while_constant).run(graph, UNKNOWN)
    assert (result.graph.nodes(), result.rewrites) == (graph.nodes(), [])
    assert set(result.facts) == set(graph.blocks)


def test_a_replacement_whose_exit_is_unreachable_cuts_the_block():
    def stop(node, _known):
        return Graph.of(Return(7)) | Graph.of(Start(Label())) if node == Print(2) else None

    graph = procedure(Print(1), Print(2), Move("x", 3), when("y", Print("x")))
    result = rewriting(then(stop, substitute)).run(graph, UNKNOWN)
    assert result.graph.nodes() == (Start(ENTRY), Print(1), Return(7))
    assert rules_of(result) == ["stop"]


def test_a_middle_replacement_may_jump_to_a_block_that_nothing_else_reaches():
    handler = Label("handler")

    def guard(node, _known):
        if node != Print("y"):
            return None
        return Graph.of(Branch("y", fine := Label(), handler)) | Graph.of(Start(fine), node)

    graph = procedure(Move("x", 5), Print("y")) | Graph.of(Start(handler), Print("x"), Return())
    result = rewriting(then(guard, substitute)).run(graph, UNKNOWN)
    assert list(result.graph.blocks[handler]) == [Start(handler), Print(5), Return()]


def test_a_rewrite_may_close_a_new_cycle():
    head = Label()

    def go_round(node, _known):
        return Jump(head) if isinstance(node, Return) else None

    graph = Graph.of(Start(ENTRY), Move("i", 0), Jump(head))
    graph |= Graph.of(Start(head), Print("i"), Compute("i", "i", "+", 1), Return())
    result = rewriting(then(go_round, substitute, fold)).run(graph, UNKNOWN)
    assert printed(result.graph, limit=3) == [0, 1, 2]


def test_an_infeasible_edge_that_is_not_rewritten_keeps_its_block_without_a_fact():
    def first_edge_only(node, known):
        return {node.if_true: known} if isinstance(node, Branch) else constants(node, known)

    graph = procedure(Move("x", 1), when(1, Print("x"), Print("x")))
    result = Forward(CONSTANTS, first_edge_only, substitute).run(graph, UNKNOWN)
    assert set(result.graph.blocks) == reachable(result.graph)
    (skipped,) = set(result.graph.blocks) - set(result.facts)
    assert result.graph.blocks[skipped].middles == (Print("x"),)
    assert list(result.walk(skipped)) == []


def test_no_fact_is_not_bottom():
    graph = procedure(when("x", Print(1)))

    def nothing(node, fact):
        return dict.fromkeys(node.successors(), fact) if isinstance(node, Last) else fact

    assert len(Forward(SetUnion(), nothing).run(graph, {ENTRY: frozenset()}).facts) == 3


def test_a_join_forgets_what_an_earlier_visit_said():
    def contrary(node, known):
        if node == Print("mark"):
            return known.set("mark", "early" if "i" in known else "late")
        return constants(node, known)

    body = (Print("mark"), when("x", Print(1)), Move("i", 1))
    result = Forward(CONSTANTS, contrary).run(procedure(Move("i", 0), loop("n", *body)), UNKNOWN)
    (join,) = (label for label in result.facts if label.name == "endif")
    assert result.facts[join]["mark"] == "late"


def test_a_fact_that_changes_only_its_type_is_passed_on():
    def flip(node, fact):
        if isinstance(node, Last):
            return dict.fromkeys(node.successors(), fact)
        return (True if fact is TOP else 1) if isinstance(node, Print) else fact

    result = Forward(Flat(), flip).run(
        procedure(loop("n", Print(0), when("x", Move("a", 0)))), {ENTRY: 0}
    )
    assert [fact is True for label, fact in result.facts.items() if label.name == "endif"] == [True]


def test_each_loop_settles_before_what_follows():
    loops = [loop("n", Move(f"v{number}", 1)) for number in range(30)]
    graph = procedure(*(Graph.of(Move(f"v{n}", 0)) + code for n, code in enumerate(loops)))
    counts = visits(graph)
    assert max(counts.values()) == 2
    assert {counts[label] for label in counts if label.name == "endwhile"} == {1}


def test_a_body_is_finished_before_its_head_is_visited_again():
    head, arms = Label("head"), [Label() for _ in range(21)]
    graph = Graph.of_blocks(
        [
            (Start(ENTRY), *(Move(f"v{n}", 0) for n in range(20)), Jump(head)),
            (Start(head), Jump(arms[0])),
            *(
                (Start(arms[n]), Move(f"v{n}", 1), Branch("x", head, arms[n + 1]))
                for n in range(20)
            ),
            (Start(arms[20]), Return()),
        ]
    )
    assert visits(graph)[head] == 2


def test_replacements_nest_deeper_than_the_stack():
    def peel(node, _known):
        if isinstance(node, Print) and node.value > 0:
            return when("x", Print(node.value - 1))
        return None

    result = rewriting(deep(peel), max_depth=1_500).run(procedure(Print(1_200)), UNKNOWN)
    assert len(result.rewrites) == 1_200
    assert printed(result.graph, {"x": 1}) == [0]


@pytest.mark.parametrize("side", ["head", "tail"])
def test_a_loop_whose_way_in_is_withdrawn_does_not_keep_itself_alive(side):
    edges = {"o": "g", "g": "lth", "h": "t", "t": "hl", "l": "o"}
    graph, at = skeleton(edges)

    def transfer(node, seen):
        if isinstance(node, Start):
            return seen | {node.label.name}
        if node is graph.blocks[at["g"]].last:
            return {at["l" if "l" in seen else side[0]]: seen}
        return dict.fromkeys(node.successors(), seen)

    result = Forward(SetUnion(), transfer).run(graph, {at["o"]: frozenset()})
    assert [label.name for label in result.facts] == ["o", "g", "l"]
