from itertools import islice

import pytest

from examples.engine.tiny.constants import CONSTANTS, constants, propagate
from examples.engine.tiny.interpreter import steps
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Move, Print
from hoopl import Backward, Forward, first_contradiction
from hoopl.lattices import SetUnion
from tests.hoopl.support import UNKNOWN, loop, procedure, random_inputs, random_program, when


def agrees(known, variables):
    return all(variables[name] == value for name, value in known.items())


@pytest.mark.parametrize("seed", range(20))
def test_a_right_analysis_is_never_contradicted(seed):
    result = propagate.run(random_program(seed), UNKNOWN)
    for inputs in random_inputs(seed):
        assert first_contradiction(result, islice(steps(result.graph, inputs), 99), agrees) is None


def test_it_names_the_first_false_fact_and_the_transfer_that_made_it():
    def forgetful(node, known):
        return known if isinstance(node, Compute) else constants(node, known)

    count, show = Compute("n", "n", "-", 1), Print("n")
    result = Forward(CONSTANTS, forgetful).run(
        procedure(Move("n", 2), loop("n", count, show)), UNKNOWN
    )
    found = first_contradiction(result, steps(result.graph), agrees)
    assert (found.node, found.source, dict(found.fact)) == (show, count, {"n": 2})
    assert str(found) == (
        "'forgetful' says that {'n': 2} holds before `print n` in block L2_do\n"
        "  by the transfer on `n = n - 1`\n"
        "  but step 7 of the run is there with {'n': 1}"
    )


def test_taking_an_edge_that_was_ruled_out():
    def hopeful(node, known):
        return {node.if_true: known} if isinstance(node, Branch) else constants(node, known)

    result = Forward(CONSTANTS, hopeful).run(procedure(when("c", Print(1))), UNKNOWN)
    assert first_contradiction(result, steps(result.graph, {"c": 1}), agrees) is None
    found = first_contradiction(result, steps(result.graph, {"c": 0}), agrees)
    assert not found.reached and isinstance(found.source, Branch)


def test_a_backward_analysis_is_read_from_the_end():
    def careless(node, live):
        return live if isinstance(node, Print) else live - {node.writes()} | node.reads()

    graph = procedure(Move("y", 1), show := Print("x"), Move("z", 1))
    run = [(node, {"x"} if at <= 2 else set()) for at, node in enumerate(graph.nodes())]
    result = Backward(SetUnion(), careless, per_edge=()).run(graph, [ENTRY])
    found = first_contradiction(result, run, lambda live, read_later: read_later <= live)
    assert found.node is found.source is show
    with pytest.raises(TypeError, match="returned None"):
        first_contradiction(result, run, lambda *_: None)
