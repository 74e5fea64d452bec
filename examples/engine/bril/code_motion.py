"""Loop-invariant code motion, into a preheader."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from collections import Counter

from examples.engine.bril.language import (
    field,
    graph_of,
    is_pure,
    liveness,
    parse,
    reads,
    show,
    writes,
)
from hoopl import DominatorTree, Fuel, Graph, format_graph, loop_nest
from hoopl.adapters import build


def invariants(graph, entry, loop):
    """The nodes that may run once before the loop instead."""
    nodes = [node for label in loop.labels for node in graph.blocks[label]]
    definitions = Counter(name for node in nodes for name in writes(node))
    live = liveness(graph).backward().run(graph, [entry]).facts[loop.head]
    for node in filter(is_pure, nodes):
        name = field(node, "dest")
        # If it is dead at the head, nothing in or after the loop reads an earlier value.
        is_only_value = definitions[name] == 1 and name not in live
        if is_only_value and not any(definitions[operand] for operand in reads(node)):
            yield node


def hoist_from(graph, entry, loop, fuel):
    tree = DominatorTree(graph, [entry])
    if not all(tree.dominates(loop.head, label) for label in loop.labels):
        return graph  # it has a second way in
    for node in invariants(graph, entry, loop):
        if fuel.draw("hoist", node, Graph.of(), stage="code motion"):
            rest = Graph.of_nodes(other for other in graph.nodes() if other is not node)
            return build.make_preheader(rest, loop.head, [entry], node)[0]
    return graph


def hoist_invariants(graph, entry, fuel=None):
    """Move one node at a time, since that may make others invariant."""
    fuel = fuel or Fuel()
    loops = loop_nest(graph, [entry])
    while loops:
        loop = loops.pop()
        if (hoisted := hoist_from(graph, entry, loop, fuel)) is graph:
            loops += loop.children
        else:
            graph, loops = hoisted, loop_nest(hoisted, [entry])
    return graph


PROGRAM = """
    i = const 0
.loop:
    one = const 1
    area = mul w h
    step = add area one
    i = add i step
    more = lt i n
    br more .loop .done
.done:
    print i
"""

if __name__ == "__main__":
    graph, entry, _labels = graph_of(parse(PROGRAM))
    print(format_graph(hoist_invariants(graph, entry), show=show))
