"""A client's mistake is reported with its node, block and rule."""

import traceback

import pytest

from examples.engine.tiny.constants import CONSTANTS, constants, propagate
from examples.engine.tiny.dead_assignments import liveness, prune
from examples.engine.tiny.ir import ENTRY, Jump, Print, Return, Start
from hoopl import Backward, FactError, Forward, Graph, Label, LabelError, Lattice, ShapeError, then
from hoopl.lattices import Flat, SetUnion
from tests.hoopl.support import UNKNOWN, procedure, when

GRAPH = procedure(when("x", Print(1)))
THEN = next(label for label in GRAPH.blocks if label.name == "then")
BOTH_WAYS = pytest.mark.parametrize(
    ("direction", "lattice", "transfer", "entries"),
    [(Forward, CONSTANTS, constants, UNKNOWN), (Backward, SetUnion(), liveness, [ENTRY])],
)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("node", "replacement", "error", "words"),
    [
        (Print(1), Return(), ShapeError, "open/open node Print(value=1) with the open/closed"),
        (Print(1), Graph.of(Return()), ShapeError, "open/closed"),
        (Print(1), [Print(2)], ShapeError, "a node, a Graph or None"),
        (Print(1), False, ShapeError, "returned False"),
        (Print(1), Print, ShapeError, "class"),
        (Start(THEN), Start(Label()), LabelError, "same label"),
        (
            Print(1),
            Graph.of(Jump(Label("lost"))) | Graph.of(Start(Label())),
            LabelError,
            "Label('lost'), which no block defines",
        ),
        (Print(1), (twice := when("y", Print(2))) + twice, LabelError, "starts two blocks"),
        (Print(1), Graph.of(Jump(ENTRY)) | Graph.of(Start(ENTRY)), LabelError, "a second time"),
    ],
)
def test_a_bad_replacement(direction, lattice, transfer, entries, node, replacement, error, words):
    def faulty(met, _fact):
        return replacement if met == node else None

    with pytest.raises(error) as caught:
        direction(lattice, transfer, faulty).run(GRAPH, entries)
    assert all(part in str(caught.value) for part in (words, "'faulty'", "L1_then"))


@pytest.mark.parametrize(
    ("kind", "give", "words"),
    [
        (Print, lambda node, fact: None, "gave None for Print(value=1)"),
        (Print, lambda node, fact: {"x": 1}, "a fact of MapOf was due"),
        (Jump, lambda node, fact: fact, "a dict from successors to facts"),
        (Jump, lambda node, fact: [fact], "a dict from successors to facts"),
        (Jump, lambda node, fact: {ENTRY: fact}, "L0_entry, which is no successor of Jump"),
        (Jump, lambda node, fact: dict.fromkeys(node.successors()), "gave None for Jump"),
    ],
)
def test_a_forward_transfer_of_the_wrong_form(kind, give, words):
    def transfer(node, fact):
        return (give if isinstance(node, kind) else constants)(node, fact)

    with pytest.raises(FactError) as caught:
        Forward(CONSTANTS, transfer).run(GRAPH, UNKNOWN)
    assert words in str(caught.value)
    assert "block L1_then of pass 'transfer'" in str(caught.value)


def test_a_backward_transfer_of_the_wrong_form():
    with pytest.raises(FactError, match=r"dict of successors' facts for the Last node Return"):
        Backward(Flat(), lambda node, fact: fact).run(GRAPH, [ENTRY])
    with pytest.raises(FactError, match="gave None for Return"):
        Backward(SetUnion(), lambda node, fact: None).run(GRAPH, [ENTRY])


@BOTH_WAYS
def test_an_exception_keeps_its_type_and_traceback(direction, lattice, transfer, entries):
    def explode(node, fact):
        return 1 // 0 if node == Print(2) else None

    def expand(node, _fact):
        return when("y", Print(2)) if node == Print(1) else None

    def fragile(node, fact):
        return explode(node, fact) or transfer(node, fact)

    for analysis, blamed in [
        (direction(lattice, transfer, then(expand, explode)), "rule 'explode'"),
        (direction(lattice, fragile, expand), "the transfer"),
    ]:
        with pytest.raises(ZeroDivisionError) as caught:
            analysis.run(GRAPH, entries)
        assert traceback.extract_tb(caught.tb)[-1].name == "explode"
        assert caught.value.__notes__ == [
            f"raised by {blamed} on Print(value=2) (made by rule 'expand')",
            f"in block L1_then of pass {analysis.name!r}",
        ]


@BOTH_WAYS
def test_undefined_labels(direction, lattice, transfer, entries):
    analysis = direction(lattice, transfer)
    with pytest.raises(LabelError, match=r"Jump\(to=L1_lost\).*in block L0_entry"):
        analysis.run(Graph.of(Start(ENTRY), Jump(Label("lost"))), entries)
    with pytest.raises(LabelError, match=r"entry.*not in the graph"):
        analysis.run(Graph.of(Start(Label()), Return()), entries)
    with pytest.raises(LabelError, match="needs entries"):
        analysis.run(GRAPH)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Forward(Flat, constants), TypeError, "an instance of a Lattice"),
        (lambda: Forward(Lattice(), constants), TypeError, "bottom"),
        (lambda: Forward(Flat(), constants, [print]), TypeError, "a rule is a function"),
        (lambda: propagate.run(GRAPH, [ENTRY]), TypeError, "label: fact"),
        (lambda: prune.run(GRAPH, ENTRY), TypeError, "a list of entries"),
        (lambda: propagate.run(GRAPH, UNKNOWN, 3), TypeError, "must be a Fuel"),
        (lambda: propagate.run(GRAPH, {ENTRY: {}}), FactError, "a fact of MapOf"),
        (lambda: propagate.run(Graph.of()), FactError, "needs at_entry"),
        (lambda: prune.run(Graph.of()), FactError, "needs at_exit"),
        (lambda: prune.run(GRAPH, [ENTRY], at_exit=frozenset()), FactError, "cannot take at_exit"),
    ],
)
def test_a_bad_call(call, error, words):
    with pytest.raises(error, match=words):
        call()
