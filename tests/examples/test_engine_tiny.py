"""The passes over the small IR do what their examples say."""

import runpy
from itertools import product

import pytest

from examples.engine.tiny import (
    block_copy,
    combining,
    constants,
    dead_assignments,
    inlining,
    switches,
)
from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import (
    ENTRY,
    BlockCopy,
    Branch,
    Call,
    Compute,
    Load,
    Move,
    Print,
    Switch,
)
from hoopl import loop_nest, simplify
from tests.hoopl.support import UNKNOWN, loop, printed, procedure, when


def count(graph, kind):
    return sum(isinstance(node, kind) for node in graph.nodes())


def test_constants_survive_a_loop_with_a_dead_branch():
    nodes = propagate.run(constants.PROGRAM, UNKNOWN).graph.nodes()
    assert Print(1) in nodes
    assert Move("x", 2) not in nodes


def test_a_counter_that_only_feeds_itself_is_removed():
    graph = dead_assignments.prune.run(dead_assignments.PROGRAM, [ENTRY]).graph
    assert {node.writes() for node in graph.nodes()} == {None, "total", "n"}


def test_a_switch_becomes_a_tree_of_branches():
    program = switches.squares(range(0, 128, 2))
    tree = simplify(program, switches.halve_switch)
    assert (count(tree, Switch), count(tree, Branch)) == (0, 127)
    for x in range(-1, 130):
        assert printed(tree, {"x": x}) == printed(program, {"x": x})


@pytest.mark.parametrize("cells", [0, 1, 3])
def test_a_block_copy_becomes_a_loop(cells):
    graph = block_copy.expand.run(block_copy.PROGRAM, UNKNOWN).graph
    assert (count(graph, BlockCopy), count(graph, Load)) == (0, 1)
    assert len(loop_nest(graph, [ENTRY])) == 1
    expected, memory = {0: 7, 1: 8, 2: 9}, {0: 7, 1: 8, 2: 9}
    printed(block_copy.PROGRAM, {"n": cells}, memory=expected)
    printed(graph, {"n": cells}, memory=memory)
    assert memory == expected


def test_a_recursion_on_a_constant_is_inlined_away():
    graph = inlining.inliner(inlining.PROCEDURES).run(inlining.PROGRAM, UNKNOWN).graph
    assert count(graph, Call) == 0
    assert Print(6) in graph.nodes()
    assert printed(graph) == printed(inlining.PROGRAM, procedures=inlining.PROCEDURES) == [6]


def test_the_pair_optimises_what_no_sequence_of_the_two_does():
    program = combining.PROGRAM
    # Neither changes the program, so no sequence of them does, however long.
    assert not propagate.run(program, UNKNOWN).rewrites
    assert not combining.compare.run(program, {ENTRY: frozenset()}).rewrites
    graph = combining.both.run(program, {ENTRY: (frozenset(), CONSTANTS.of())}).graph
    assert Print(1) in graph.nodes()
    for n, z in product(range(3), repeat=2):
        assert printed(graph, {"n": n, "z": z}) == printed(program, {"n": n, "z": z})


@pytest.mark.parametrize(
    "example", [block_copy, combining, constants, dead_assignments, inlining, switches]
)
def test_each_prints_its_program_before_and_after(example, capsys):
    runpy.run_path(example.__file__, run_name="__main__")
    before, after = capsys.readouterr().out.strip().split("\n\n")
    assert before == str(example.PROGRAM) != after


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ([Move("a", 3), Compute("b", "a", "*", 4), Print("b")], ["print 12"]),
        ([Move("a", 1), when("a", Move("b", 2), Move("b", 3)), Print("b")], ["print 2"]),
        ([when("c", Move("b", 2), Move("b", 2)), Print("b")], ["print 2"]),
        ([when("c", Move("b", 2), Move("b", 3)), Print("b")], ["b = 2", "b = 3", "print b"]),
        ([Move("a", 0), loop("a", Compute("a", "a", "+", 1)), Print("a")], ["print 0"]),
        ([Move("a", 0), loop("c", when("a", Move("a", 1))), Print("a")], ["print 0"]),
    ],
)
def test_constants_and_then_dead_assignments_leave_only_this(code, left):
    graph = prune.run(propagate.run(procedure(*code), UNKNOWN)).graph
    assert [str(node) for block in graph.blocks.values() for node in block.middles] == left
