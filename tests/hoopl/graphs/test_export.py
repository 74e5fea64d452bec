from examples.engine.tiny.ir import Jump, Print, Start
from hoopl import Graph, Label, to_dot, to_networkx
from tests.hoopl.support import when


def test_networkx_has_the_blocks_and_jumps():
    graph = when("x", Print(1))
    digraph = to_networkx(graph)
    edges = {(source.name, target.name) for source, target in digraph.edges}
    assert edges == {("entry", "then"), ("entry", "endif"), ("then", "endif")}
    assert digraph.nodes[digraph.graph["entry"]]["block"] is graph.entry


def test_names_stay_text_in_dot():
    label = Label('"]')
    dot = to_dot(Graph.of(Start(label), Print("\\N &lt;\nx"), Jump(label)), {label: "fact"})
    assert dot.splitlines()[2:] == [
        r'  b0 [label="# fact\lL0_\"]:\lprint \\N &amp;lt;\lx\lgoto L0_\"]\l"];',
        "  b0 -> b0;",
        "}",
    ]
