"""A stage of one's own, and a decorator made from it: a dialect in which `x / 0` is 0."""

from functools import partial

import hooplc
from cfg import Assign, BinOp, Call, Const
from hooplc.extend import PIPELINE, Stage, operation


@operation(float, float, result=float, expand=lambda m, x, y: y.equals(0).select(0.0, x / y))
def total_divide(x, y):
    return x / y if y else 0.0


def make_division_total(function, job):
    def rewritten(node):
        match node:
            case Assign(_, BinOp("/", left, right)):
                new = node.with_value(Call(Const(total_divide), (left, right)))
                # A rewrite that draws on the fuel is listed, explained and bisected.
                if job.fuel.draw("total_divide", node, new, stage="total division"):
                    return new
        return node

    return function.with_graph(function.graph.map_nodes(rewritten))


TOTAL = PIPELINE.insert_before("specialise", Stage("total division", make_division_total))
total = partial(hooplc.jit, pipeline=TOTAL, verify=True)


def share(part, whole):
    return part / whole


@total
def hit_rate(hits, misses):
    return 100 * share(hits, hits + misses)


if __name__ == "__main__":
    print(hit_rate(3, 1), hit_rate(0, 0))
