"""A switch becomes a balanced tree of branches, one halving at a time."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Print, Return, Start, Switch
from hoopl import Graph, Label, simplify


def halve_switch(node, _fact):
    match node:
        case Switch(_, (), default):
            return Jump(default)
        case Switch(value, ((key, label),), default):
            return Graph.of(Compute("%hit", value, "==", key), Branch("%hit", label, default))
        case Switch(value, cases, default):
            middle = len(cases) // 2
            low, high = Label(), Label()
            return (
                Graph.of(Compute("%low", value, "<", cases[middle][0]), Branch("%low", low, high))
                | Graph.of(Start(low), Switch(value, cases[:middle], default))
                | Graph.of(Start(high), Switch(value, cases[middle:], default))
            )
    return None


def squares(keys):
    """The program that prints the square of `x` if that is one of `keys`."""
    cases, done = tuple((key, Label("case")) for key in sorted(keys)), Label("done")
    return Graph.of_blocks(
        [
            (Start(ENTRY), Switch("x", cases, done)),
            *((Start(label), Print(key * key), Jump(done)) for key, label in cases),
            (Start(done), Return()),
        ]
    )


PROGRAM = squares([2, 3, 5, 7])

if __name__ == "__main__":
    print(PROGRAM, simplify(PROGRAM, halve_switch), sep="\n\n")
