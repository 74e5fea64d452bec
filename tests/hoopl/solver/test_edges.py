from dataclasses import dataclass

import pytest

from examples.engine.tiny.ir import ENTRY, Branch, Move, Print, Return, Start, Switch
from hoopl import Backward, FactError, Forward, Graph, Label, Last, combine, pair
from hoopl.lattices import SetUnion
from tests.hoopl.support import procedure, when

END = Label("end")
NONE = frozenset()


@dataclass(frozen=True)
class Fork(Last):
    """It has no `map_labels`."""

    targets: tuple

    def successors(self):
        return self.targets


def numbering(form):
    """Each edge adds its own number to the fact."""

    def transfer(node, seen):
        if not isinstance(node, Last):
            return seen
        return form((to, seen | {number}) for number, to in enumerate(node.successors()))

    return Forward(SetUnion(), transfer)


def ending_in(last):
    return Graph.of(Start(ENTRY), last) | Graph.of(Start(END), Return())


@pytest.mark.parametrize("form", [dict, list, tuple, iter])
@pytest.mark.parametrize(
    "last", [Branch("x", END, END), Fork((END, END)), Switch("x", ((0, END), (1, END)), END)]
)
def test_two_edges_to_one_label_both_count(form, last):
    analysis, graph, numbers = numbering(form), ending_in(last), set(range(len(last.successors())))
    for record in (False, True):
        result = analysis.run(graph, {ENTRY: NONE}, record=record)
        assert result.facts[END] == result.after(last)[END] == numbers
    both = pair(analysis, analysis).run(graph, {ENTRY: (NONE, NONE)})
    assert both.facts[END] == (numbers, numbers)


def test_a_dict_that_cannot_be_asked_again_is_warned_of():
    branch = Branch("x", END, END)
    table = {branch: {END: NONE}, Return(): {}}
    analysis = Forward(
        SetUnion(), lambda node, fact: table[node] if isinstance(node, Last) else fact
    )
    with pytest.warns(RuntimeWarning, match=r"return \(label, fact\) pairs"):
        analysis.run(ending_in(branch), {ENTRY: NONE})


@pytest.mark.parametrize(
    "edges", [[END], [(END, None)], [(Label(), NONE)], [(END, NONE, 1)], set()]
)
def test_ill_formed_pairs(edges):
    analysis = Forward(SetUnion(), lambda node, fact: edges if isinstance(node, Last) else fact)
    with pytest.raises(FactError, match="Branch"):
        analysis.run(ending_in(Branch("x", END, END)), {ENTRY: NONE})


GRAPH = procedure(Move("x", 1), when("c", Print("x"), Print("y")))


def test_by_default_every_edge_gets_the_fact():
    def written(node, names):
        names |= {node.writes()} - {None}
        return [(node.if_true, names | {node.test})] if isinstance(node, Branch) else names

    analysis = Forward(SetUnion(), written, per_edge=Branch)
    assert list(analysis.run(GRAPH, {ENTRY: NONE}).facts.values()) == [NONE, {*"xc"}, {*"xc"}]


def test_going_backward_the_transfer_and_the_rules_get_the_join():
    seen = []

    def looking(node, live):
        if isinstance(node, Branch):
            seen.append(live)

    def live(node, names):
        return names - {node.writes()} | node.reads()

    analysis = Backward(SetUnion(), live, looking, per_edge=())
    assert combine(live=analysis).run(GRAPH, [ENTRY]).facts[ENTRY].live == {"c", "y"}
    assert seen == [{"x", "y"}]
    with pytest.raises(TypeError, match="classes of nodes"):
        Backward(SetUnion(), live, per_edge=False)


def test_a_backward_pass_refuses_facts_that_it_would_drop():
    analysis = Backward(SetUnion(), lambda _, fact: fact, per_edge=())
    with pytest.raises(TypeError, match="cannot use the fact"):
        analysis.run(GRAPH, {ENTRY: frozenset("x")})
    for harmless in ({ENTRY: NONE}, {ENTRY: None}, GRAPH.blocks):
        assert analysis.run(GRAPH, harmless).facts[ENTRY] == NONE
