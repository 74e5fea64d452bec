from functools import reduce
from operator import or_

import pytest

from examples.engine.tiny.ir import ENTRY, Branch, Compute, Jump, Move, Print, Return, Start
from hoopl import Backward, Forward, Fuel, Graph, Label, Last, NoFixpoint, Trace
from hoopl.lattices import Interval, Intervals, MapOf
from tests.hoopl.support import (
    RANGES,
    assert_fixpoint,
    loop,
    procedure,
    random_program,
    ranges,
    when,
)

START = {ENTRY: RANGES.of()}


def count(name, limit, *body):
    return Graph.of(Move(name, 0)) + loop(f"{name}<{limit}", *body, Compute(name, name, "+", 1))


def at_prints(graph, lattice=RANGES):
    result = Forward(lattice, ranges).run(graph, START)
    return [before[node.value] for node, before, _ in result.walk_all() if isinstance(node, Print)]


def test_a_counter_ends_exactly_at_its_limit():
    graph = procedure(count("i", 100, Print("i")), Print("i"))
    assert at_prints(graph) == [Interval(0, 99), Interval(100, 100)]


def test_a_loop_is_narrowed_before_the_next_one_takes_its_facts():
    graph = procedure(count("i", 100), count("j", "i"), Print("i"), Print("j"))
    assert at_prints(graph) == [Interval(100, 100), Interval(100, 100)]


def test_an_outer_counter_is_not_widened_at_an_inner_head():
    class OnlyWidening(Intervals):
        narrows = False

    graph = procedure(count("i", 10, count("j", 5, Print("i"))), Print("i"))
    assert at_prints(graph) == [Interval(0, 9), Interval(10, 10)]
    assert at_prints(graph, MapOf(OnlyWidening())) == [Interval(0, 9), Interval(low=10)]


def test_an_irreducible_loop():
    left, right, done = Label(), Label(), Label()
    graph = Graph.of_blocks(
        [
            (Start(ENTRY), Move("i", 0), Branch("x", left, right)),
            (Start(left), Compute("i", "i", "+", 1), Jump(right)),
            (Start(right), Branch("i<100", left, done)),
            (Start(done), Print("i"), Return()),
        ]
    )
    assert at_prints(graph) == [Interval(100, 100)]


def test_visits_grow_only_quadratically_with_depth():
    code = Print("i0")
    for depth in reversed(range(50)):
        code = count(f"i{depth}", 10, code)
    result = Forward(RANGES, ranges).run(procedure(code), START, Fuel(trace=(trace := Trace())))
    assert len(trace.passes[0].visits) < 5 * 50**2
    assert list(result.facts.values())[-1]["i0"] == Interval(10, 10)


def test_narrowing_gives_up_when_it_would_alternate_with_widening():
    def contrary(node, fact):
        if isinstance(node, Last):
            return dict.fromkeys(node.successors(), fact)
        if isinstance(node, Print):
            return Interval(0, 5) if fact == Interval(low=0) else fact + Interval(1, 1)
        return fact

    graph = procedure(loop("n", Print(0)))
    result = Forward(Intervals(), contrary).run(graph, {ENTRY: Interval(0, 0)})
    assert_fixpoint(result, Intervals(), forward=True)


def prints_to_come(node, after):
    """How many more lines may be printed, where a buffer holds at most 20."""
    if isinstance(node, Return):
        return Interval(0, 0)
    if isinstance(node, Last):
        return reduce(or_, after.values())
    return (after + Interval(1, 1)) & Interval(0, 20) if isinstance(node, Print) else after


@pytest.mark.parametrize("inner", [Graph.of(), loop("m"), loop("m", loop("k"))])
def test_widening_and_narrowing_going_backward(inner):
    graph = procedure(loop("n", inner, Print(0)))
    result = Backward(Intervals(), prints_to_come).run(graph, [ENTRY])
    assert result.facts[ENTRY] == Interval(0, 20)


def test_going_backward_widening_ends_every_random_loop():
    def endless(node, after):
        if isinstance(node, Compute):
            return after + Interval(1, 1) if node.op == "+" else after - Interval(1, 1)
        return prints_to_come(node, after)

    for seed in range(300):
        analysis = Backward(Intervals(), endless, max_visits=100)
        result = analysis.run(random_program(seed, blocks=12), [ENTRY])
        assert_fixpoint(result, Intervals(), forward=False)


def test_without_widening_divergence_names_the_block():
    class Unwidened(Intervals):
        widens = narrows = False

    graph = procedure(Move("i", 0), loop("n", Compute("i", "i", "+", 1)))
    with pytest.raises(NoFixpoint, match=r"L1_while is still changing after 30 visits"):
        Forward(MapOf(Unwidened()), ranges, max_visits=30).run(graph, START)


def count_then_test(name, limit, *body):
    """`do: body; name += 1; while name < limit`, whose body sees the widened counter."""
    head, done = Label(), Label()
    code = Graph.of(Move(name, 0), Jump(head)) | Graph.of(Start(head))
    for part in (*body, Compute(name, name, "+", 1), Branch(f"{name}<{limit}", head, done)):
        code += part if isinstance(part, Graph) else Graph.of(part)
    return code | Graph.of(Start(done))


def test_an_inner_loop_lets_go_of_a_bound_that_the_outer_one_narrows():
    graph = procedure(count_then_test("i", 100, count("j", 10, Print("i"))), Print("i"))
    assert at_prints(graph) == [Interval(0, 99), Interval(100, 100)]
    graph = procedure(Move("k", 0), count("i", 100, count("j", 10, Print("k")), Move("k", "i")))
    assert at_prints(graph) == [Interval(0, 99)]


def test_an_inner_limit_follows_the_narrowed_outer_counter():
    inner = count("j", "i", count("k", "j", Print("j"), Print("k")))
    graph = procedure(count_then_test("i", 100, inner), Print("i"))
    assert at_prints(graph) == [Interval(0, 98), Interval(0, 97), Interval(100, 100)]


def test_restarts_do_not_multiply_with_depth():
    def visits(code):
        fuel = Fuel(trace=(trace := Trace()))
        result = Forward(RANGES, ranges).run(procedure(code), START, fuel)
        assert_fixpoint(result, RANGES, forward=True)
        return len(trace.passes[0].visits), list(result.facts.values())[-1]

    bounded = endless = Print(0)
    for name in (f"i{depth}" for depth in range(20)):
        bounded = count_then_test(name, 10, bounded)
        endless = count_then_test(name, 10, count(f"m{name}", "n", endless))
    number, last = visits(bounded)
    assert number < 5 * 20**2
    assert set(last.values()) == {Interval(10, 10)}
    assert visits(endless)[0] < 15 * 40**2


def test_a_threshold_keeps_a_bound_that_narrowing_cannot_take_back():
    graph = procedure(Move("i", 0), loop("c", when("i<50", Compute("i", "i", "+", 1))), Print("i"))
    assert at_prints(graph) == [Interval(low=0)]
    assert at_prints(graph, MapOf(Intervals([50]), missing=Interval())) == [Interval(0, 50)]
