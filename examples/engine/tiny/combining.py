"""Two passes that know nothing of each other, and a program that only their pair optimises."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.ir import ENTRY, Branch, Compute, Move, Print, Return, Start, build
from hoopl import Forward, Graph, Last, pair
from hoopl.lattices import SetIntersection


def copies(node, equal):
    """The pairs of variables that are equal on every path."""
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), equal)
    equal = frozenset(both for both in equal if node.writes() not in both)
    if isinstance(node, Move) and isinstance(node.source, str):
        return equal | {frozenset({node.target, node.source})}
    return equal


def compare_copies(node, equal):
    match node:
        case Compute(target, left, "==", right) if frozenset({left, right}) in equal:
            return Move(target, 1)
    return None


compare = Forward(SetIntersection(), copies, compare_copies)
both = pair(compare, propagate)


def unless(left, right, code):
    return Graph.of(Compute("same", left, "==", right)) + build.if_else(
        lambda yes, no: Branch("same", no, yes), code
    )


# x stays 1 as long as y equals z, and y equals z as long as x stays 1.
PROGRAM = (
    Graph.of(Start(ENTRY), Move("x", 1), Move("y", "z"))
    + build.while_loop(
        lambda again, done: Branch("n", again, done),
        unless("y", "z", Move("x", 2))
        + unless("x", 1, Compute("y", "y", "+", 1))
        + Graph.of(Compute("n", "n", "-", 1)),
    )
    + Graph.of(Print("x"), Return())
)

if __name__ == "__main__":
    print(PROGRAM, both.run(PROGRAM, {ENTRY: (frozenset(), CONSTANTS.of())}).graph, sep="\n\n")
