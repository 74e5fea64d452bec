"""Constant propagation, which removes a branch and so finds more constants."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from examples.engine.tiny.ir import (
    ENTRY,
    OPERATORS,
    Branch,
    Compute,
    Jump,
    Move,
    Print,
    Return,
    Start,
    build,
)
from hoopl import Forward, Graph, Last, then
from hoopl.lattices import TOP, Flat, MapOf

CONSTANTS = MapOf(Flat(), missing=TOP)  # a variable not yet assigned is an input


def constants(node, known):
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), known)
    if isinstance(node, Move) and isinstance(node.source, int):
        return known.set(node.target, node.source)
    if target := node.writes():
        return known.set(target, TOP)
    return known


def substitute(node, known):
    for field in node.operands:
        if getattr(node, field) in known:
            return node.map_operands(lambda operand: known.get(operand, operand))
    return None


def fold(node, _known):
    if isinstance(node, Compute) and isinstance(node.left, int) and isinstance(node.right, int):
        return Move(node.target, int(OPERATORS[node.op](node.left, node.right)))
    if isinstance(node, Branch) and isinstance(node.test, int):
        return Jump(node.if_true if node.test else node.if_false)
    return None


propagate = Forward(CONSTANTS, constants, then(substitute, fold))

# x stays 1 only if the assignment is dead, which it is only if x stays 1.
PROGRAM = (
    Graph.of(Start(ENTRY), Move("x", 1))
    + build.while_loop(
        lambda again, done: Branch("n", again, done),
        Graph.of(Compute("changed", "x", "-", 1), Compute("n", "n", "-", 1))
        + build.if_else(lambda yes, no: Branch("changed", yes, no), Move("x", 2)),
    )
    + Graph.of(Print("x"), Return())
)

if __name__ == "__main__":
    print(PROGRAM, propagate.run(PROGRAM, {ENTRY: CONSTANTS.of()}), sep="\n\n")
