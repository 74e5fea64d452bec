import random
from itertools import islice

import pytest

from examples.engine.bril import code_motion, redundancy
from examples.engine.bril.language import graph_of, parse, run, show
from hoopl import Fuel, format_graph, loop_nest

NAMES = "abcde"


def random_program(rng):
    """Any block may jump to any other. Each prints, so that an endless loop can be cut short."""
    labels, lines = [f".b{number}" for number in range(rng.randint(1, 5))], []
    for label in labels:
        lines.append(f"{label}:")
        for _ in range(rng.randint(0, 4)):
            operands = " ".join(rng.choices("abc", k=2))
            value = rng.choice([f"add {operands}", f"add {operands}", f"lt {operands}", "const 0"])
            lines.append(f"{rng.choice(NAMES)} = {value}")
        lines.append(f"print {rng.choice(NAMES)}")
        branch = f"br {rng.choice(NAMES)} {' '.join(rng.choices(labels, k=2))}"
        lines += rng.choice([[branch], [branch], [], ["ret"]])
    return "\n".join(lines)


@pytest.mark.parametrize("optimise", [code_motion.hoist_invariants, redundancy.remove_redundancy])
def test_random_programs_print_the_same_at_any_fuel(optimise):
    rng, rules = random.Random(0), set()
    for _ in range(300):
        graph, entry, _ = graph_of(parse(random_program(rng)))
        optimised = optimise(graph, entry, fuel := Fuel(rng.choice([1, None, None])))
        rules |= {rewrite.rule for rewrite in fuel.rewrites}
        for _ in range(3):
            inputs = {name: rng.randrange(2) for name in NAMES}
            outputs = [list(islice(run(each, entry, inputs), 12)) for each in (graph, optimised)]
            assert outputs[0] == outputs[1]
    assert rules in ({"hoist"}, {"reuse", "drop_dead"})


def test_a_chain_of_invariants_leaves_the_loop():
    graph, entry, _ = graph_of(parse(code_motion.PROGRAM))
    graph = code_motion.hoist_invariants(graph, entry)
    (loop,) = loop_nest(graph, [entry])
    assert list(map(show, graph.blocks[loop.head].middles)) == ["i = add i step", "more = lt i n"]


def test_only_what_is_available_on_every_path_is_reused():
    graph, entry, _ = graph_of(parse(redundancy.PROGRAM))
    text = format_graph(redundancy.remove_redundancy(graph, entry), show=show)
    assert "again = id sum" in text and "other = mul a b" in text and "product" not in text
