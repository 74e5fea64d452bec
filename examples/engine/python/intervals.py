"""The range of each variable, in a function whose values are all integers."""

import operator
import sys
from pathlib import Path

if __name__ == "__main__":  # a script finds its neighbours through the project's root
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from cfg import Assign, BinOp, Branch, Call, Const, Var, build_graph
from cfg.ir.intrinsics import advance
from cfg.ir.nodes import is_temporary
from examples.engine.python.listing import assigned_values, listing
from hoopl import Forward, Last
from hoopl.lattices import Interval, Intervals, MapOf

RANGES = MapOf(Intervals(), missing=Interval())
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
NEGATION = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}


def evaluate(value, ranges):
    match value:
        case Const(int(number)):
            return Interval(number, number)
        case Var(name):
            return ranges[name]
        case BinOp(op, left, right) if op in ARITHMETIC:
            return ARITHMETIC[op](evaluate(left, ranges), evaluate(right, ranges))
        case Call(Const(callee), (bound,)) if callee is operator.index:  # these two run a `range`
            return evaluate(bound, ranges)
        case Call(Const(callee), (counter, step)) if callee is advance:
            return evaluate(counter, ranges) + evaluate(step, ranges)
    return Interval()


def analyse(function):
    source = build_graph(function)
    preceding = {id(block.last): block.nodes[-2] for block in source.graph.blocks.values()}

    def transfer(node, ranges):
        match node, preceding.get(id(node)):
            case Branch(Var(test), yes, no), Assign(target, BinOp(op, Var(name), limit)) if (
                test == target and is_temporary(test) and op in NEGATION and yes is not no
            ):
                now, limit = ranges[name], evaluate(limit, ranges)
                edges = {yes: now.where(op, limit), no: now.where(NEGATION[op], limit)}
                return {label: ranges.set(name, part) for label, part in edges.items() if part}
            case Assign(target, value), _:
                return ranges.set(target, evaluate(value, ranges))
        return dict.fromkeys(node.successors(), ranges) if isinstance(node, Last) else ranges

    return Forward(RANGES, transfer).run(source.graph, {source.entry: RANGES.of()})


def sample():
    i = 0
    total = 0
    while i < 100:
        offset = 2 * i - 50
        if offset > 0:
            total += offset
        i += 1
    return i


if __name__ == "__main__":
    print(listing(sample, assigned_values(analyse(sample))))
