"""Liveness with removal of dead assignments. Interleaved, they also remove a useless counter."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from examples.engine.tiny.ir import ENTRY, Branch, Compute, Load, Move, Return, Start, build
from hoopl import Backward, Graph, Last
from hoopl.lattices import SetUnion


def liveness(node, live):
    if isinstance(node, Last):
        live = frozenset().union(*live.values())
    return live - {node.writes()} | node.reads()


def drop_dead(node, live):
    if isinstance(node, (Move, Compute, Load)) and node.target not in live:
        return Graph.of()
    return None


prune = Backward(SetUnion(), liveness, drop_dead)

# Liveness alone finds `rounds` live, because its own increment reads it.
PROGRAM = (
    Graph.of(Start(ENTRY), Move("rounds", 0), Move("total", 0))
    + build.while_loop(
        lambda again, done: Branch("n", again, done),
        Graph.of(
            Compute("rounds", "rounds", "+", 1),
            Compute("total", "total", "+", "n"),
            Compute("n", "n", "-", 1),
        ),
    )
    + Graph.of(Return("total"))
)

if __name__ == "__main__":
    print(PROGRAM, prune.run(PROGRAM, [ENTRY]).graph, sep="\n\n")
