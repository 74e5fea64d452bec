"""Programs in the tiny IR, fixed and random, and ways to run and inspect them."""

import random
from itertools import islice

from examples.engine.tiny.constants import CONSTANTS, constants
from examples.engine.tiny.interpreter import execute
from examples.engine.tiny.ir import (
    ENTRY,
    Branch,
    Compute,
    Jump,
    Move,
    Print,
    Return,
    Start,
    Switch,
    build,
)
from hoopl import Forward, Graph, Label, Last
from hoopl.lattices import Interval, Intervals, MapOf

NAMES = "abcd"
UNKNOWN = {ENTRY: CONSTANTS.of()}
RANGES = MapOf(Intervals(), missing=Interval())


def procedure(*code):
    graph = Graph.of(Start(ENTRY))
    for part in code:
        graph += part if isinstance(part, Graph) else Graph.of(part)
    return graph + Graph.of(Return())


def loop(test, *body):
    inside = Graph.of()
    for part in body:
        inside += part if isinstance(part, Graph) else Graph.of(part)
    return build.while_loop(lambda again, done: Branch(test, again, done), inside)


def when(test, code, otherwise=None):
    return build.if_else(lambda yes, no: Branch(test, yes, no), code, otherwise)


def rewriting(rewrite, **options):
    """Constant propagation's facts, with these rules."""
    return Forward(CONSTANTS, constants, rewrite, **options)


def rules_of(result):
    return [rewrite.rule for rewrite in result.rewrites]


def printed(graph, variables=None, limit=30, **machine):
    return list(islice(execute(graph, variables, **machine), limit))


def skeleton(edges):
    """A graph with no code from `{name: successors' names}`, and its labels by name."""
    labels = {name: Label(str(name)) for name in edges}

    def last(targets):
        if not targets:
            return Return()
        cases = tuple(enumerate(labels[target] for target in targets[:-1]))
        return Switch("x", cases, labels[targets[-1]])

    return Graph.of_blocks((Start(labels[name]), last(to)) for name, to in edges.items()), labels


def random_program(seed, blocks=7):
    """Any block may jump to any other, so many are irreducible. Every block prints."""
    rng = random.Random(seed)
    labels = [ENTRY] + [Label() for _ in range(rng.randint(1, blocks))]

    def operand():
        return rng.choice([*NAMES, 0, 1, 2])

    def middle():
        if rng.random() < 0.5:
            return Move(rng.choice(NAMES), operand())
        return Compute(rng.choice(NAMES), operand(), rng.choice(["+", "-", "<", "=="]), operand())

    def last():
        one, two, three = rng.choices(labels, k=3)
        branch = Branch(operand(), one, two)
        switch = Switch(operand(), ((0, one), (1, two)), three)
        return rng.choice([branch, branch, branch, switch, Jump(one), Return()])

    return Graph.of_blocks(
        (Start(label), *(middle() for _ in range(rng.randint(0, 3))), Print(operand()), last())
        for label in labels
    )


def random_inputs(seed):
    rng = random.Random(seed)
    return [{name: rng.randrange(3) for name in NAMES} for _ in range(3)]


def ranges(node, known):
    """Intervals. `Branch("i<100", ...)` also tells each edge about `i`."""

    def of(operand):
        return known[operand] if isinstance(operand, str) else Interval(operand, operand)

    match node:
        case Branch(str(test), if_true, if_false) if "<" in test:
            name, bound = test.split("<")
            limit = of(int(bound) if bound.isdigit() else bound)
            edges = {if_true: of(name).where("<", limit), if_false: of(name).where(">=", limit)}
            return {label: known.set(name, part) for label, part in edges.items() if part}
        case Last():
            return dict.fromkeys(node.successors(), known)
        case Move(target, source):
            return known.set(target, of(source))
        case Compute(target, left, "+" | "-" as op, right):
            return known.set(target, of(left) + of(right) if op == "+" else of(left) - of(right))
        case Compute(target):
            return known.set(target, Interval(0, 1))
    return known


def naive_forward(graph, entries, lattice, transfer):
    """Sweep over the whole graph until nothing changes."""
    facts, changed = dict(entries), True
    while changed:
        changed = False
        for label in list(facts):
            fact = facts[label]
            for node in graph.blocks[label]:
                fact = transfer(node, fact)
            for target, out in fact.items():
                joined = lattice.join(facts[target], out) if target in facts else out
                changed |= target not in facts or joined != facts[target]
                facts[target] = joined
    return facts


def naive_backward(graph, entries, lattice, transfer):
    facts, changed = dict.fromkeys(reachable(graph, entries), lattice.bottom), True
    while changed:
        changed = False
        for label in facts:
            fact = {target: facts[target] for target in graph.blocks[label].successors()}
            for node in reversed(graph.blocks[label]):
                fact = transfer(node, fact)
            changed |= fact != facts[label]
            facts[label] = fact
    return facts


def reachable(graph, entries=(ENTRY,)):
    seen, pending = set(), list(entries)
    while pending:
        if (label := pending.pop()) not in seen:
            seen.add(label)
            pending += graph.blocks[label].successors()
    return seen


def assert_fixpoint(result, lattice, forward):
    """The facts hold in the output graph as it stands."""
    for label, fact in result.facts.items():
        steps = list(result.walk(label))
        if forward:
            for target, out in steps[-1][2].items():
                assert lattice.below(out, result.facts[target])
        else:
            assert lattice.below(steps[0][1], fact)
