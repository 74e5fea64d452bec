"""The solvers against a naive one, and against running the program."""

import random

import pytest

from examples.engine.tiny.constants import CONSTANTS, constants, fold, propagate, substitute
from examples.engine.tiny.dead_assignments import drop_dead, liveness
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Start
from examples.engine.tiny.switches import halve_switch
from hoopl import Backward, Forward, Fuel, Graph, Label, Last, deep, then
from hoopl.lattices import SetUnion
from tests.hoopl.support import (
    RANGES,
    UNKNOWN,
    assert_fixpoint,
    loop,
    naive_backward,
    naive_forward,
    printed,
    random_inputs,
    random_program,
    ranges,
    reachable,
    rewriting,
    when,
)


def conditional_constants(node, known):
    """What `propagate` learns by rewriting, as one transfer."""
    node = substitute(node, known) or node
    return constants(fold(node, known) or node, known)


def test_forward_agrees_with_a_naive_solver():
    for seed in range(300):
        graph = random_program(seed)
        extra = random.Random(seed).sample(list(graph.blocks), seed % 2)
        entries = UNKNOWN | {label: CONSTANTS.of({"a": 1}) for label in extra}
        for transfer in (constants, conditional_constants):
            expected = naive_forward(graph, entries, CONSTANTS, transfer)
            assert Forward(CONSTANTS, transfer).run(graph, entries).facts == expected
        assert propagate.run(graph, entries).facts == expected


def test_backward_agrees_with_a_naive_solver():
    def strong_liveness(node, live):
        return live if drop_dead(node, live) else liveness(node, live)

    for seed in range(300):
        graph = random_program(seed)
        entries = [ENTRY, *random.Random(seed).sample(list(graph.blocks), seed % 2)]
        for rule, transfer in ((None, liveness), (drop_dead, strong_liveness)):
            expected = naive_backward(graph, entries, SetUnion(), transfer)
            assert Backward(SetUnion(), liveness, rule).run(graph, entries).facts == expected


def test_the_layout_of_blocks_does_not_matter():
    for seed in range(100):
        graph = random_program(seed)
        blocks = list(graph.blocks.values())
        random.Random(seed).shuffle(blocks)
        analysis, start = Forward(RANGES, ranges), {ENTRY: RANGES.of()}
        assert (
            analysis.run(graph, start).facts == analysis.run(Graph.of_blocks(blocks), start).facts
        )


def less_to_diamond(node, _fact):
    if isinstance(node, Compute) and node.op == "<" and node.target != "%t":
        test = Graph.of(Compute("%t", node.left, "<", node.right))
        return test + when("%t", Move(node.target, 1), Move(node.target, 0))
    return None


def print_in_a_loop(node, _fact):
    if isinstance(node, Print) and node.value == "a":
        return Graph.of(Move("%once", 1), Move("%a", "a")) + loop(
            "%once", Print("%a"), Compute("%once", "%once", "-", 1)
        )
    return None


def split_start(node, _fact):
    if isinstance(node, Start) and node.label is ENTRY:
        return Graph.of_nodes([node, Jump(rest := Label()), Start(rest)])
    return None


def fold_branch(node, fact):
    return fold(node, fact) if isinstance(node, Last) else None


def duplicating_tails(graph):
    """A rule whose replacements jump to blocks that were no successors of the node."""

    def duplicate_tail(node, _fact):
        if isinstance(node, Jump) and node.to in graph.blocks:
            return Graph.of_nodes(graph.blocks[node.to].nodes[1:])
        return None

    return duplicate_tail


def passes_for(graph):
    grow = then(split_start, duplicating_tails(graph))
    expand = (halve_switch, less_to_diamond, print_in_a_loop)
    return {
        "constants": (rewriting(then(grow, deep(then(substitute, fold, *expand)))), UNKNOWN),
        "ranges": (
            Forward(RANGES, ranges, then(grow, deep(then(fold_by_range, *expand)))),
            {ENTRY: RANGES.of()},
        ),
        "liveness": (
            Backward(SetUnion(), liveness, then(grow, deep(then(drop_dead, fold_branch, *expand)))),
            [ENTRY],
        ),
    }


def fold_by_range(node, known):
    if isinstance(node, Branch) and isinstance(node.test, str) and 0 not in known[node.test]:
        return Jump(node.if_true)
    return None


@pytest.mark.parametrize("name", ["constants", "ranges", "liveness"])
def test_any_fuel_gives_a_correct_graph_and_a_true_fixpoint(name):
    for seed in range(70):
        graph, rng = random_program(seed), random.Random(seed)
        analysis, entries = passes_for(graph)[name]
        inputs = random_inputs(seed)
        expected = [printed(graph, values, limit=12) for values in inputs]
        full = analysis.run(graph, entries)
        identities = [rewrite.identity for rewrite in full.rewrites]
        assert len(set(identities)) == len(identities)
        amounts = [rng.randint(0, len(identities)) for _ in range(3)]
        some = [identity for identity in identities if rng.random() < 0.7]
        for fuel in [Fuel(only=some), *map(Fuel, amounts), Fuel(len(identities))]:
            result = analysis.run(graph, entries, fuel)
            assert fuel.rewrites == result.rewrites
            assert fuel.amount is None or fuel.spent <= fuel.amount
            assert set(result.graph.blocks) == reachable(result.graph) == set(result.facts)
            assert_fixpoint(result, analysis.lattice, isinstance(analysis, Forward))
            assert [printed(result.graph, values, limit=12) for values in inputs] == expected
        assert str(result.graph) == str(full.graph)
        assert [rewrite.identity for rewrite in result.rewrites] == identities
        assert not fuel.denied


def test_a_transfer_that_withdraws_edges_at_whim_leaves_no_stranded_facts():
    def capricious(node, seen):
        if not isinstance(node, Last):
            return seen | {node.writes()} - {None}
        return {to: seen for at, to in enumerate(node.successors()) if (at + len(seen)) % 3}

    pinned = 0
    for seed in range(1_000):
        graph = random_program(seed, blocks=12)
        result = Forward(SetUnion(), capricious).run(graph, {ENTRY: frozenset()})
        assert_fixpoint(result, SetUnion(), forward=True)
        fed, pending = set(), [ENTRY]
        while pending:
            if (label := pending.pop()) not in fed:
                fed.add(label)
                pending += list(result.walk(label))[-1][2]
        assert fed <= set(result.facts)
        assert set(result.graph.blocks) == reachable(graph)
        pinned += fed != set(result.facts)
    assert pinned <= 10  # only a head that is reached exactly when it is not keeps its fact
