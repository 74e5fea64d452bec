"""A client's mistake is reported with its node, block and rule."""

import traceback

import pytest

from examples.engine.tiny.constants import CONSTANTS, constants, propagate
from examples.engine.tiny.dead_assignments import liveness, prune
from examples.engine.tiny.ir import ENTRY, Branch, Jump, Print, Return, Start
from hoopl import (
    Backward,
    FactError,
    Forward,
    Graph,
    Label,
    LabelError,
    Last,
    Lattice,
    ShapeError,
    dominators,
    loop_nest,
    then,
)
from hoopl.lattices import Flat, MapOf, Product, SetUnion, WithTop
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
        (lambda: MapOf(Flat), TypeError, "MapOf needs an instance of a Lattice"),
        (lambda: Product([Flat()]), TypeError, "Product needs an instance of a Lattice"),
        (lambda: WithTop(Flat), TypeError, "WithTop needs an instance of a Lattice"),
        (lambda: Forward(Flat(), constants, max_visits=0), ValueError, "at least 1"),
        (lambda: loop_nest(GRAPH), LabelError, "needs entries"),
        (lambda: dominators(GRAPH, ENTRY), TypeError, "a list of entries"),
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


@BOTH_WAYS
def test_a_jump_into_another_nodes_replacement(direction, lattice, transfer, entries):
    shared = Label("shared")

    def cross(node, _fact):
        if node == Print(1):
            return Graph.of(Branch("x", shared, rest := Label())) | Graph.of(Start(rest))
        return Graph.of(Jump(shared)) | Graph.of(Start(shared)) if node == Print(2) else None

    with pytest.raises(LabelError, match=r"'cross'.*in the input or in that replacement"):
        direction(lattice, transfer, cross).run(procedure(Print(1), Print(2)), entries)


@BOTH_WAYS
@pytest.mark.parametrize("labels", [ENTRY, None, {ENTRY}, iter([ENTRY])])
def test_successors_that_are_no_sequence(direction, lattice, transfer, entries, labels):
    class Faulty(Return):
        def successors(self):
            return labels

    with pytest.raises(LabelError, match=r"Faulty.*'entry'.*a tuple or list of labels"):
        direction(lattice, transfer).run(Graph.of(Start(ENTRY), Faulty()), entries)


@BOTH_WAYS
def test_strings_for_labels(direction, lattice, transfer, entries):
    with pytest.raises(LabelError, match="jumps to 'next', which is not a Label"):
        direction(lattice, transfer).run(Graph.of(Start(ENTRY), Jump("next")), entries)
    with pytest.raises(LabelError, match="needs a Label as `label`, not 'entry'"):
        direction(lattice, transfer).run(Graph.of(Start("entry"), Return()), entries)


class Sets(Lattice):
    def __init__(self, join):
        self.bottom, self.join = set(), join


def printed_so_far(node, seen):
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), seen)
    return seen | {node.value} if isinstance(node, Print) else seen


def test_a_fact_that_is_changed_in_place():
    def adding(node, seen):
        if isinstance(node, Print):
            seen.add(node.value)
        return printed_so_far(node, seen)

    def taking_the_first(node, after):
        if not isinstance(node, Last):
            return after
        first = next(iter(after.values()), set())
        first.add(node)
        return first

    with pytest.raises(FactError, match=r"in place on Print\(value=1\).*L1_then"):
        Forward(SetUnion(), adding).run(GRAPH, {ENTRY: set()})
    with pytest.raises(FactError, match="in place on Jump"):
        Backward(Sets(set.union), taking_the_first).run(GRAPH, [ENTRY])
    with pytest.raises(FactError, match=r"Sets.join\(\) changed a fact in place.*L2_endif"):
        Forward(Sets(set.__ior__), printed_so_far).run(GRAPH, {ENTRY: set()})
    result = Forward(Sets(set.union), printed_so_far).run(GRAPH, {ENTRY: set()})
    assert list(result.facts.values()) == [set(), set(), {1}]


def test_a_join_that_returns_nothing():
    with pytest.raises(FactError, match=r"Sets.join\(\) gave None.*L2_endif"):
        Forward(Sets(lambda old, new: None), printed_so_far).run(GRAPH, {ENTRY: set()})
