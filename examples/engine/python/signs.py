"""The signs that each integer variable may have. A fact is a subset of {-1, 0, 1}."""

import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from cfg import Assign, BinOp, Const, UnaryOp, Var, build_graph
from examples.engine.python.listing import assigned_values, listing
from hoopl import Forward, Last
from hoopl.lattices import MapOf, SetUnion

ANY = frozenset({-1, 0, 1})
SIGNS = MapOf(SetUnion(), missing=ANY)


def add(a, b):
    return ANY if a * b < 0 else {a or b}


OPERATORS = {"+": add, "-": lambda a, b: add(a, -b), "*": lambda a, b: {a * b}}


def evaluate(value, signs):
    match value:
        case Const(int(number)):
            return frozenset({(number > 0) - (number < 0)})
        case Var(name):
            return signs[name]
        case UnaryOp("-", operand):
            return frozenset(-sign for sign in evaluate(operand, signs))
        case BinOp(op, left, right) if op in OPERATORS:
            lefts, rights = evaluate(left, signs), evaluate(right, signs)
            return frozenset().union(*(OPERATORS[op](a, b) for a in lefts for b in rights))
    return ANY


def transfer(node, signs):
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), signs)
    if isinstance(node, Assign):
        return signs.set(node.target, evaluate(node.value, signs))
    return signs


def report(function):
    source = build_graph(function)
    result = Forward(SIGNS, transfer).run(source.graph, {source.entry: SIGNS.of()})
    return listing(function, assigned_values(result, show))


def show(signs):
    return "".join("-0+"[sign + 1] for sign in sorted(signs))


def sample(n):
    power = 1
    debt = 0
    while n:
        power = power * 2
        debt = debt - power
        n = n - 1
    return -debt + power


if __name__ == "__main__":
    print(report(sample))
