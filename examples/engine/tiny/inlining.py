"""Inlining inside constant propagation. A recursion on a constant unfolds until it stops."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from attrs import evolve

from examples.engine.tiny.constants import CONSTANTS, constants, fold, substitute
from examples.engine.tiny.ir import (
    ENTRY,
    Branch,
    Call,
    Compute,
    Jump,
    Move,
    Print,
    Return,
    Start,
    build,
)
from hoopl import Forward, Graph, Label, restart, then


def inliner(procedures):
    """A pass that inlines each call whose argument is constant."""

    def inline(node, _known):
        if not (isinstance(node, Call) and isinstance(node.argument, int)):
            return None

        def local(operand):
            # The target carries its own caller's prefix, so nested calls never share a name.
            return f"{node.target}.{operand}" if isinstance(operand, str) else operand

        body, fresh = procedures[node.callee].clone()
        done = Label("returned")
        nodes = [Move(local("argument"), node.argument), Jump(fresh[ENTRY])]
        for inner in body.nodes():
            inner = inner.map_operands(local)
            if isinstance(inner, Return):
                nodes += [Move(node.target, inner.value), Jump(done)]
            else:
                nodes.append(evolve(inner, target=local(inner.target)) if inner.writes() else inner)
        return Graph.of_nodes([*nodes, Start(done)])

    return Forward(CONSTANTS, constants, then(substitute, fold, restart(inline)))


PROCEDURES = {
    "factorial": Graph.of(Start(ENTRY), Move("result", 1))
    + build.if_else(
        lambda yes, no: Branch("argument", yes, no),
        Graph.of(
            Compute("less", "argument", "-", 1),
            Call("rest", "factorial", "less"),
            Compute("result", "argument", "*", "rest"),
        ),
    )
    + Graph.of(Return("result"))
}
PROGRAM = Graph.of(Start(ENTRY), Call("x", "factorial", 3), Print("x"), Return())

if __name__ == "__main__":
    print(PROGRAM, inliner(PROCEDURES).run(PROGRAM, {ENTRY: CONSTANTS.of()}).graph, sep="\n\n")
