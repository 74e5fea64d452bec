"""Which calls of `os.system` may be given text from `input()` that was never quoted.

It follows values through variables, and not through branches or containers' contents.
"""

import os
import shlex
import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from cfg import Assign, Call, Const, Perform, build_graph
from examples.engine.python.listing import listing
from hoopl import Forward, Last
from hoopl.lattices import SetUnion

SOURCE, SANITISER, SINK = input, shlex.quote, os.system


def calls(node, function):
    match node:
        case Assign(value=Call(Const(callee))) | Perform(Call(Const(callee))):
            return callee is function
    return False


def transfer(node, tainted):
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), tainted)
    if calls(node, SOURCE) or (tainted.intersection(node.reads()) and not calls(node, SANITISER)):
        return tainted.union(node.writes())
    return tainted.difference(node.writes())


def report(function):
    source = build_graph(function)
    result = Forward(SetUnion(), transfer).run(source.graph, {source.entry: frozenset()})
    verdicts = (
        (node, "TAINTED" if tainted.intersection(node.reads()) else "safe")
        for node, tainted, _ in result.walk_all()
        if calls(node, SINK)
    )
    return listing(function, verdicts)


def sample(rounds):
    command = "ls"
    for _ in range(rounds):
        os.system(command)
        name = input()
        os.system("cat " + shlex.quote(name))
        command = "ls " + name


if __name__ == "__main__":
    print(report(sample))
