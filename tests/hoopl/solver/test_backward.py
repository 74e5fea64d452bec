from examples.engine.tiny.dead_assignments import drop_dead, liveness, prune
from examples.engine.tiny.ir import ENTRY, Branch, Jump, Move, Print, Return, Start
from hoopl import Backward, Fuel, Graph, Label, deep, then
from hoopl.lattices import SetUnion
from tests.hoopl.support import loop, printed, procedure, rules_of, when


def pruning_after(rule):
    return Backward(SetUnion(), liveness, deep(then(rule, drop_dead)))


def test_the_inner_labels_of_a_replacement_keep_their_facts():
    def expand(node, _live):
        if node != Print("marker"):
            return None
        return Graph.of(Move("kept", 7), Move("n", 1)) + loop("n", Print("kept"), Move("n", 0))

    result = pruning_after(expand).run(procedure(Print("marker")), [ENTRY])
    assert printed(result.graph) == [7]
    assert {label.name: live for label, live in result.facts.items()} == {
        "entry": set(),
        "while": {"kept", "n"},
        "do": {"kept"},
        "endwhile": set(),
    }


def test_a_loop_that_never_ends_is_analysed():
    spin = Label()
    graph = Graph.of(Start(ENTRY), Move("x", 1), Move("y", 2), Jump(spin))
    result = prune.run(graph | Graph.of(Start(spin), Print("x"), Jump(spin)), [ENTRY])
    assert result.graph.blocks[ENTRY].middles == (Move("x", 1),)


def test_rewrites_in_code_that_became_unreachable_are_refunded():
    def stop(node, _live):
        return Graph.of(Return()) | Graph.of(Start(Label())) if node == Print(0) else None

    graph = procedure(Print(0), Move("dead", 1), when("x", Move("dead", 2)))
    result = pruning_after(stop).run(graph, [ENTRY], fuel := Fuel(1))
    assert result.graph.nodes() == (Start(ENTRY), Return())
    assert (rules_of(result), list(result.facts), fuel.denied) == (["stop"], [ENTRY], False)


def test_a_redirected_jump_reads_the_fact_of_its_new_target():
    old, new = Label(), Label()

    def redirect(node, _live):
        return Jump(new) if node == Jump(old) else None

    graph = Graph.of_blocks(
        [
            (Start(ENTRY), Move("x", 1), Move("y", 2), Jump(old)),
            (Start(old), Print("x"), Return()),
            (Start(new), Print("y"), Return()),
        ]
    )
    result = pruning_after(redirect).run(graph, [ENTRY])
    assert result.graph.blocks[ENTRY].middles == (Move("y", 2),)
    assert list(result.graph.blocks) == [ENTRY, new]


def test_a_rule_sees_the_fact_of_each_successor():
    seen = []

    def look(node, live):
        if isinstance(node, Branch):
            seen.append((live[node.if_true], live[node.if_false]))

    pruning_after(look).run(procedure(when("x", Print("a"), Print("b"))), [ENTRY])
    assert seen == [({"a"}, {"b"})]
