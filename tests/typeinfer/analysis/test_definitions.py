import random

from cfg import Assign, Branch, Const, Enter, FunctionGraph, Goto, Var
from cfg.ir.spans import NOWHERE
from hoopl import Graph, Label, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Definitions, Phi


def tangle(rng):
    """Jumps go anywhere, so many loops have a second way in."""
    entry, *labels = (Label() for _ in range(9))
    blocks = [[Enter(entry), Branch(Var("c"), *rng.sample(labels, 2))]]
    for label in labels:
        middles = [Assign(name, Const(0)) for name in "xy" if rng.random() < 0.2]
        one, other = rng.sample(labels, 2)
        blocks.append(
            [Enter(label), *middles, rng.choice([Goto(one), Branch(Var("c"), one, other)])]
        )
    return FunctionGraph("tangle", ("c", "x", "y"), entry, Graph.of_blocks(blocks), NOWHERE)


def test_a_read_sees_the_last_write_or_a_phi_that_was_passed_since():
    for seed in range(500):
        function = tangle(rng := random.Random(seed))
        loops = loops_within(loop_nest(function.graph, [function.entry]))
        definitions = Definitions(function, loops)
        for name in "xy" * 5:
            label, writer, passed = function.entry, None, set()
            for _ in range(20):
                passed.add(label)
                claimed = definitions.at_start(label, name)
                assert claimed.label in passed if type(claimed) is Phi else claimed is writer
                for site in definitions.sites[label]:
                    if name in site.node.writes():
                        writer, passed = site, set()
                label = rng.choice(function.graph.blocks[label].successors())
