"""A block copy becomes a loop, and the same pass propagates constants through that loop."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from examples.engine.tiny.constants import CONSTANTS, constants, fold, substitute
from examples.engine.tiny.ir import (
    ENTRY,
    BlockCopy,
    Branch,
    Compute,
    Load,
    Move,
    Return,
    Start,
    Store,
    build,
)
from hoopl import Forward, Graph, then


def copy_to_loop(node, _known):
    if not isinstance(node, BlockCopy):
        return None

    def more(again, done):
        return Graph.of(Compute("%more", "%i", "<", node.count), Branch("%more", again, done))

    body = Graph.of(
        Compute("%from", node.source, "+", "%i"),
        Compute("%to", node.to, "+", "%i"),
        Load("%cell", "%from"),
        Store("%to", "%cell"),
        Compute("%i", "%i", "+", 1),
    )
    return Graph.of(Move("%i", 0)) + build.while_loop(more, body)


expand = Forward(CONSTANTS, constants, then(copy_to_loop, substitute, fold))

# The second loop is found never to run, and leaves no body behind.
PROGRAM = Graph.of(
    Start(ENTRY), Move("none", 0), BlockCopy(100, 0, "n"), BlockCopy(200, 0, "none"), Return()
)

if __name__ == "__main__":
    print(PROGRAM, expand.run(PROGRAM, {ENTRY: CONSTANTS.of()}).graph, sep="\n\n")
