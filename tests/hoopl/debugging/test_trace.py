import pytest

from examples.engine.tiny.constants import fold, propagate
from examples.engine.tiny.dead_assignments import liveness, prune
from examples.engine.tiny.ir import ENTRY, Compute, Move, Print
from hoopl import Backward, Fuel, Trace, then
from hoopl.lattices import SetUnion
from tests.hoopl.support import UNKNOWN, loop, procedure, random_program, rewriting, when

COUNTING = procedure(Move("i", 0), loop("n", Compute("i", "i", "+", 1)))


def test_a_trace_shows_speculation_made_and_withdrawn():
    propagate.run(COUNTING, UNKNOWN, Fuel(trace=(trace := Trace())))
    assert str(trace).splitlines() == [
        "constants (forward)",
        "  L0_entry: {}",
        "  L1_while: {'i': 0}",
        "  L2_do: {'i': 0}",
        "    + substitute: i = i + 1 -> i = 0 + 1",
        "    + fold: i = 0 + 1 -> i = 1",
        "  L1_while: {}",
        "  L2_do: {}",
        "    - substitute: i = i + 1 -> i = 0 + 1",
        "    - fold: i = 0 + 1 -> i = 1",
        "  L3_endwhile: {}",
    ]


def test_replaying_the_visits_leaves_exactly_the_survivors_and_the_facts():
    backward = Backward(SetUnion(), liveness, then(prune.rewrite, fold))
    for seed in range(60):
        fuel = Fuel(seed % 9 or None, trace=(trace := Trace()))
        backward.run(random_program(seed), [ENTRY], fuel)
        propagate.run(random_program(seed), UNKNOWN, fuel)
        for record in trace.passes:
            standing, facts = set(), {}
            for visit in record.visits:
                standing -= {rewrite.identity for rewrite in visit.withdrawn}
                standing |= {rewrite.identity for rewrite in visit.made}
                facts[visit.label] = visit.fact
            assert standing == {rewrite.identity for rewrite in record.result.rewrites}
            assert {
                at: fact for at, fact in facts.items() if fact is not None
            } == record.result.facts


def test_refusals_rollbacks_and_errors_are_recorded():
    fuel = Fuel(0, trace=(trace := Trace()))
    mark = fuel.mark()
    prune.run(procedure(Move("dead", 1)), [ENTRY], fuel)
    fuel.rollback(mark)
    with pytest.raises(ZeroDivisionError):
        fragile = rewriting(lambda node, _: 1 // 0 if isinstance(node, Print) else None)
        fragile.run(procedure(when("x", Print(1))), UNKNOWN, Fuel(trace=trace))
    pruning, failed = trace.passes
    ((refused,),) = (visit.refused for visit in pruning.visits)
    assert (refused.rule, pruning.rolled_back, failed.rolled_back) == ("drop_dead", True, False)
    assert (len(failed.visits), failed.result, type(failed.error)) == (1, None, ZeroDivisionError)
