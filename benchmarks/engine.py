"""How the engine's time and memory grow, and its constant propagation beside Kirin's.

Run it from the project's root: `python -m benchmarks.engine [PART] [--quick]`.
It exits with 1 if a bound below is missed. Times are CPU seconds, the best of several runs,
with the garbage collector paused on both sides.
"""

import argparse
import gc
import sys
import tracemalloc
from functools import reduce
from itertools import pairwise
from time import process_time

from examples.engine.tiny.constants import CONSTANTS, constants, propagate
from examples.engine.tiny.ir import (
    ENTRY,
    OPERATORS,
    Branch,
    Compute,
    Jump,
    Move,
    Return,
    Start,
    build,
)
from hoopl import Backward, Forward, Fuel, GenKill, Graph, Label, Last, Trace
from hoopl.lattices import TOP, Flat, Interval, Intervals, MapOf, SetIntersection, SetUnion

MOST_GROWTH = 15
"""For ten times the blocks. Caches make a linear algorithm grow by somewhat more than ten."""
MOST_NESTING_GROWTH = 4.5
"""In visits, for twice the depth: twice the blocks, each visited twice as often."""
MOST_OF_KIRIN = 0.5
MOST_OF_FROZENSETS = 0.1
"""For available expressions on bit sets, at 4,000 instructions."""


def seconds(action, repeats=3):
    best = float("inf")
    for _ in range(repeats):
        gc.collect()
        gc.disable()
        start = process_time()
        result = action()
        best = min(best, process_time() - start)
        gc.enable()
        del result
    return best


def peak_megabytes(action):
    tracemalloc.start()
    action()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def diamonds(count, variables):
    """If/else diamonds of three blocks that take turns to increment the variables.

    Both arms add 1 to an even variable, so it stays constant. The even ones' sum is returned.
    """
    heads = [Label() for _ in range(count + 1)]
    blocks = [(Start(ENTRY), *(Move(f"v{n}", 0) for n in range(variables)), Jump(heads[0]))]
    for number, (head, after) in enumerate(pairwise(heads)):
        left, right, name = Label(), Label(), f"v{number % variables}"
        blocks += [
            (Start(head), Branch("c", left, right)),
            (Start(left), Compute(name, name, "+", 1), Jump(after)),
            (Start(right), Compute(name, name, "+", 1 + number % 2), Jump(after)),
        ]
    total = (Compute("v0", "v0", "+", f"v{n}") for n in range(2, variables, 2))
    return Graph.of_blocks([*blocks, (Start(heads[-1]), *total, Return("v0"))])


def diamonds_in_kirin(count, variables):
    """The same program in Kirin's SSA, built directly: its front end recurses at each `if`."""
    from kirin import ir, types
    from kirin.dialects import cf, func, py
    from kirin.prelude import basic_no_opt

    def emit(block, statement):
        block.stmts.append(statement)
        return statement.result

    blocks = [head := ir.Block()]
    head.args.append_from(types.MethodType, "self")
    condition = head.args.append_from(types.Bool, "c")
    numbers = [emit(head, py.Constant(number)) for number in range(3)]
    values = [numbers[0]] * variables
    for number in range(count):
        left, right, after = ir.Block(), ir.Block(), ir.Block()
        branch = cf.ConditionalBranch(condition, (), (), then_successor=left, else_successor=right)
        head.stmts.append(branch)
        for arm, step in ((left, 1), (right, 1 + number % 2)):
            incremented = emit(arm, py.Add(values[number % variables], numbers[step]))
            arm.stmts.append(cf.Branch((incremented,), successor=after))
        values[number % variables] = after.args.append_from(types.Int)
        blocks += [left, right, head := after]
    total = values[0]
    for value in values[2::2]:
        total = emit(head, py.Add(total, value))
    head.stmts.append(func.Return(total))
    signature = func.Signature((types.Bool,), types.Int)
    code = func.Function(sym_name="f", signature=signature, slots=("c",), body=ir.Region(blocks))
    return ir.Method(basic_no_opt, code)


LIVE = MapOf(Flat())


def live_map(node, live):
    """Liveness in a persistent map: a frozenset of thousands is copied at each change."""
    if isinstance(node, Last):
        live = reduce(LIVE.join, live.values(), LIVE.bottom)
    live = live.discard(node.writes())
    for name in node.reads():
        live = live.set(name, True)
    return live


def growth(quick):
    sizes = (1_000, 10_000) if quick else (10_000, 100_000)
    start = {ENTRY: CONSTANTS.of()}
    passes = {
        "forward": lambda graph: propagate.run(graph, start),
        "backward": lambda graph: Backward(LIVE, live_map).run(graph, [ENTRY]),
    }
    print("direction  variables   blocks  seconds  peak MB")
    held = True
    for variables in (10, 5_000):
        graphs = [diamonds(size // 3, variables) for size in sizes]
        for direction, run in passes.items():
            rows = []
            for graph in graphs:

                def action(run=run, graph=graph):
                    return run(graph)

                rows.append((seconds(action), peak_megabytes(action)))
                row = f"{len(graph.blocks):8} {rows[-1][0]:8.3f} {rows[-1][1]:8.1f}"
                print(f"{direction:10} {variables:9} {row}", flush=True)
            time, memory = (large / small for small, large in zip(*rows, strict=True))
            print(f"{'grew by':>29} {time:7.1f}x {memory:7.1f}x")
            held &= max(time, memory) <= MOST_GROWTH
    return held


RANGES = MapOf(Intervals(), missing=Interval())


def counters(node, ranges):
    """Intervals for loops in which `Branch(i, ...)` stands for the test `i < 10`."""
    match node:
        case Branch(name, again, done):
            edges = {again: ranges[name] & Interval(high=9), done: ranges[name] & Interval(low=10)}
            return {label: ranges.set(name, part) for label, part in edges.items() if part}
        case Last():
            return dict.fromkeys(node.successors(), ranges)
        case Move(name, number):
            return ranges.set(name, Interval(number, number))
        case Compute(name, _, _, step):
            return ranges.set(name, ranges[name] + Interval(step, step))
    return ranges


def nest(depth):
    code = Graph.of()
    for name in (f"i{level}" for level in range(depth)):
        body = code + Graph.of(Compute(name, name, "+", 1))
        code = Graph.of(Move(name, 1)) + build.while_loop(
            lambda again, done, name=name: Branch(name, again, done), body
        )
    return Graph.of(Start(ENTRY)) + code + Graph.of(Return())


def nesting(_quick):
    passes = {
        "constants": (propagate, {ENTRY: CONSTANTS.of()}),
        "intervals": (Forward(RANGES, counters), {ENTRY: RANGES.of()}),
        "liveness": (Backward(LIVE, live_map), [ENTRY]),
    }
    print("analysis   depth  visits  seconds")
    held = True
    for name, (analysis, entries) in passes.items():
        visits = []
        for depth in (25, 50):
            graph = nest(depth)
            analysis.run(graph, entries, Fuel(trace=(trace := Trace())))
            visits.append(len(trace.passes[0].visits))
            time = seconds(lambda a=analysis, g=graph, e=entries: a.run(g, e))
            print(f"{name:10} {depth:5} {visits[-1]:7} {time:8.3f}", flush=True)
        held &= visits[1] <= MOST_NESTING_GROWTH * visits[0]
    return held


def expressions(count):
    """A loop round `count` distinct sums, in runs of ten with a branch round every other run."""
    body = Graph.of()
    for start in range(0, count, 10):
        sums = (Compute(f"t{n % 50}", f"v{n % 97}", "+", n) for n in range(start, start + 9))
        run = Graph.of(*sums, Move(f"v{start % 7}", 0))
        is_skipped = start % 20
        body += build.if_else(lambda yes, no: Branch("c", yes, no), run) if is_skipped else run
    loop = build.while_loop(lambda again, done: Branch("c", again, done), body)
    return Graph.of(Start(ENTRY)) + loop + Graph.of(Return())


def computed(node):
    return [(node.left, node.op, node.right)] if isinstance(node, Compute) else ()


def written(node):
    return [name] if (name := node.writes()) else ()


def available_in_bits(graph):
    problem = GenKill(graph, computed, written, must=True, keys=lambda each: each[::2])
    return problem.forward().run(graph, {ENTRY: problem.lattice.of()}).facts


def available_in_frozensets(graph):
    def transfer(node, available):
        if name := node.writes():
            available = frozenset(each for each in available if name not in each)
        return available.union(computed(node))

    return Forward(SetIntersection(), transfer, per_edge=()).run(graph, {ENTRY: frozenset()}).facts


def bits(_quick):
    """Available expressions. The time on bit sets includes numbering the expressions."""
    print("instructions  frozensets  bit sets  ratio")
    for count in (1_000, 4_000):
        graph = expressions(count)
        assert available_in_bits(graph) == available_in_frozensets(graph)
        slow = seconds(lambda graph=graph: available_in_frozensets(graph))
        fast = seconds(lambda graph=graph: available_in_bits(graph))
        print(f"{count:12} {slow:11.3f} {fast:9.4f} {fast / slow:6.3f}", flush=True)
    return fast <= MOST_OF_FROZENSETS * slow


def small(quick):
    """Liveness on many small graphs, as in a library, where setting a pass up is what counts."""

    def live(node, names):
        return names.difference(written(node)).union(node.reads())

    def in_bits(graph):
        return GenKill(graph, lambda node: node.reads(), written).backward().run(graph, [ENTRY])

    def in_frozensets(graph):
        return Backward(SetUnion(), live, per_edge=()).run(graph, [ENTRY])

    print("blocks  microseconds a graph: frozensets  bit sets")
    count = 100 if quick else 1_000
    for size in (0, 3, 30):
        times = []
        for solve in (in_frozensets, in_bits):
            fresh = [[diamonds(size, 3) for _ in range(count // (size + 1))] for _ in range(3)]
            best = seconds(lambda solve=solve, fresh=fresh: list(map(solve, fresh.pop())))
            times.append(best / (count // (size + 1)) * 1e6)
        print(f"{3 * size + 2:6} {times[0]:33.0f} {times[1]:9.0f}", flush=True)
    return True


def evaluating(node, known):
    """Constant propagation as an analysis alone, which is what Kirin's `Propagate` is."""
    if isinstance(node, Compute):
        left, right = known.get(node.left, node.left), known.get(node.right, node.right)
        constant = type(left) is type(right) is int
        return known.set(node.target, OPERATORS[node.op](left, right) if constant else TOP)
    if isinstance(node, Branch) and node.test in known:
        return {node.if_true if known[node.test] else node.if_false: known}
    return known if isinstance(node, Start) else constants(node, known)


def kirin(quick):
    """The bound is on the analyses. The last column adds our rewriting, for scale."""
    from kirin.analysis import const

    print("diamonds    Kirin    hoopl  ratio  hoopl, rewriting too")
    held, start = True, {ENTRY: CONSTANTS.of()}
    for count in (100, 500) if quick else (1_000, 5_000):
        graph, method = diamonds(count, 10), diamonds_in_kirin(count, 10)
        contenders = (
            lambda method=method: const.Propagate(method.dialects).run(method),
            lambda graph=graph: Forward(CONSTANTS, evaluating).run(graph, start),
            lambda graph=graph: propagate.run(graph, start),
        )
        (_, answer), analysed, rewritten = (run() for run in contenders)
        _, at_return, _ = list(analysed.walk_all())[-1]
        assert answer.data == at_return["v0"] == rewritten.graph.nodes()[-1].value
        rounds = [[seconds(run, 1) for run in contenders] for _ in range(5)]
        theirs, ours, rewriting = map(min, zip(*rounds, strict=True))
        print(f"{count:8} {theirs:8.3f} {ours:8.3f} {ours / theirs:6.2f} {rewriting:8.3f}")
        held &= ours <= MOST_OF_KIRIN * theirs
    return held


def main():
    parts = {"growth": growth, "nesting": nesting, "bits": bits, "small": small, "kirin": kirin}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    arguments = parser.parse_args()
    missed = []
    for name in [arguments.part] if arguments.part else parts:
        if not parts[name](arguments.quick):
            missed.append(name)
        print()
    print(f"missed: {', '.join(missed)}" if missed else "every bound holds")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
