"""Widening, narrowing and restarting on random graphs of counters, against running them."""

import random

from examples.engine.tiny.ir import ENTRY, OPERATORS, Branch, Compute, Jump, Move, Return, Start
from hoopl import Forward, Fuel, Graph, Label, then
from hoopl.lattices import Interval, Intervals, MapOf
from tests.hoopl.support import NAMES, assert_fixpoint, ranges


def random_counters(rng):
    labels = [Label() for _ in range(rng.randint(2, 12))]

    def middle():
        name, operand = rng.choice(NAMES), rng.choice([0, 1, 1, 2, *NAMES])
        return rng.choice([Move(name, operand), Compute(name, name, rng.choice("++-"), operand)])

    def last():
        test = f"{rng.choice(NAMES)}<{rng.choice([3, 9, 20, *NAMES])}"
        return Branch(test, *rng.sample(labels, 2)) if rng.random() < 0.9 else Return()

    first = (Start(ENTRY), *(Move(name, rng.randrange(3)) for name in NAMES[1:]), Jump(labels[0]))
    rest = ((Start(to), *(middle() for _ in range(rng.randint(0, 3))), last()) for to in labels)
    return Graph.of_blocks([first, *rest])


def states(graph, a):
    """The label and the variables at the start of each of the first blocks to run."""
    label, variables = ENTRY, {"a": a}

    def value(operand):
        return variables[operand] if operand in tuple(NAMES) else int(operand)

    for _ in range(150):
        yield label, dict(variables)
        for node in graph.blocks[label]:
            match node:
                case Move(target, source):
                    variables[target] = value(source)
                case Compute(target, left, op, right):
                    variables[target] = OPERATORS[op](value(left), value(right))
                case Jump(to):
                    label = to
                case Branch(test, if_true, if_false):
                    left, right = map(value, test.split("<"))
                    label = if_true if left < right else if_false
                case Return():
                    return


def use_point(node, known):
    if isinstance(node, Compute) and known[node.left].low == known[node.left].high:
        return Compute(node.target, known[node.left].low, node.op, node.right)
    return None


def decide(node, known):
    if isinstance(node, Branch) and len(edges := ranges(node, known)) == 1:
        return Jump(*edges)
    return None


def test_every_value_lies_in_its_interval_under_any_fuel():
    for seed in range(300):
        rng = random.Random(seed)
        graph = random_counters(rng)
        lattice = MapOf(Intervals(rng.choice([(), (0, 3, 10)])), missing=Interval())
        analysis = Forward(lattice, ranges, then(use_point, decide))
        result = analysis.run(graph, {ENTRY: lattice.of()}, Fuel(rng.choice([None, 0, 1, 3])))
        assert_fixpoint(result, lattice, forward=True)
        seen = list(states(graph, a := rng.randint(-3, 12)))
        assert list(states(result.graph, a)) == seen
        for label, variables in seen:
            assert all(value in result.facts[label][name] for name, value in variables.items())
