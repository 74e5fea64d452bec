"""For each use of a variable, the lines whose assignments may have given its value."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from cfg import build_graph
from cfg.ir.nodes import RETURN, is_hidden
from examples.engine.python.listing import listing
from hoopl import Forward, Last
from hoopl.lattices import MapOf, SetUnion

LINES = MapOf(SetUnion())


def transfer(node, lines):
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), lines)
    for name in node.writes():
        lines = lines.set(name, frozenset({node.span.lineno}))
    return lines


def report(function):
    source = build_graph(function)
    parameters = LINES.of(dict.fromkeys(source.parameters, frozenset({source.span.lineno})))
    result = Forward(LINES, transfer).run(source.graph, {source.entry: parameters})
    uses = (
        (node, f"{name} from {sorted(before[name])}")
        for node, before, _ in result.walk_all()
        for name in node.reads()
        if name != RETURN and not is_hidden(name)
    )
    return listing(function, uses)


def sample(n):
    steps = 0
    while n != 1:
        if n % 2:
            n = 3 * n + 1
        n = n // 2
        steps += 1
    return steps


if __name__ == "__main__":
    print(report(sample))
