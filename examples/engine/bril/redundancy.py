"""Common subexpressions by available expressions, and then dead code by liveness."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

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
from hoopl import GenKill, Graph, format_graph
from hoopl.adapters import Step


def computed(node):
    """After `x = add a b`, the member `(x, add, a, b)` says that x holds that sum."""
    if is_pure(node) and reads(node) and field(node, "dest") not in reads(node):
        return [(field(node, "dest"), field(node, "op"), *reads(node))]
    return []


def variables_of(member):
    holder, _op, *operands = member
    return [holder, *operands]


def reuse(node, available):
    if is_pure(node) and field(node, "op") != "id":
        for holder, *expression in available:
            if expression == [field(node, "op"), *reads(node)]:
                return Step({"op": "id", "dest": field(node, "dest"), "args": [holder]})
    return None


def drop_dead(node, live):
    return Graph.of() if is_pure(node) and field(node, "dest") not in live else None


def remove_redundancy(graph, entry, fuel=None):
    available = GenKill(graph, computed, writes, must=True, keys=variables_of, name="available")
    reused = available.forward(reuse).run(graph, {entry: available.lattice.of()}, fuel)
    return liveness(reused.graph).backward(drop_dead).run(reused, fuel=fuel).graph


PROGRAM = """
    sum = add a b
    product = mul a b
    br c .left .join
.left:
    product = const 0
.join:
    again = add a b
    other = mul a b
    print again other
"""

if __name__ == "__main__":
    graph, entry, _labels = graph_of(parse(PROGRAM))
    print(format_graph(remove_redundancy(graph, entry), show=show))
