import random
from collections import Counter

import networkx
import pytest

from hoopl import FactError, NoFixpoint, Summaries
from hoopl.lattices import Interval, Intervals, SetUnion


def callees_of(calls, visits=None):
    def summarise(function, summary_of):
        if visits is not None:
            visits[function] += 1
        return frozenset(calls[function]).union(*map(summary_of, calls[function]))

    return Summaries(SetUnion(), summarise)


@pytest.mark.parametrize("seed", range(30))
def test_any_call_graph_gets_its_transitive_closure(seed):
    rng = random.Random(seed)
    size = rng.choice([5, 40])
    calls = {f: [(f + 1) % size] * (rng.random() < 0.95) for f in range(size)}
    for _ in range(size // 2):
        calls[rng.randrange(size)].append(rng.randrange(size))
    closure = networkx.transitive_closure(networkx.DiGraph(calls))
    summaries = callees_of(calls)
    for function in rng.sample(range(size), size):
        assert summaries[function] == set(closure[function])


def test_a_long_chain_needs_no_stack_and_is_never_widened():
    visits = Counter()

    def depth(function, summary_of):
        visits[function] += 1
        return summary_of(function - 1) + 1 if function else Interval(0, 0)

    assert Summaries(Intervals(), depth)[5000] == Interval(5000, 5000)
    assert max(visits.values()) == 2


def test_without_recursion_each_function_is_summarised_once():
    visits = Counter()
    summaries = callees_of({"main": "fg", "f": "g", "g": "", "unused": "f"}, visits)
    assert summaries["main"] == {"f", "g"} and summaries["f"] == {"g"}
    assert visits == dict.fromkeys(summaries, 1) and "unused" not in summaries


def test_recursion_is_widened():
    def length(_function, summary_of):
        return Interval(0, 0) | summary_of("length") + 1

    assert Summaries(Intervals(), length)["length"] == Interval(low=0)


def test_what_never_settles_is_an_error():
    def growing(_function, summary_of):
        return frozenset({len(summary_of("f"))})

    with pytest.raises(NoFixpoint, match="summary of 'f'"):
        Summaries(SetUnion(), growing, max_visits=20)["f"]
    with pytest.raises(NoFixpoint, match="chain of calls"):
        Summaries(SetUnion(), lambda n, summary_of: summary_of(n + 1), max_depth=99)[0]
    with pytest.raises(FactError, match="summary of 'f' is None"):
        Summaries(SetUnion(), lambda *_: None)["f"]


def test_an_exception_leaves_no_half_solved_summary():
    calls = {"f": "gh", "g": "f"}
    summaries = callees_of(calls)
    with pytest.raises(KeyError) as caught:
        summaries["f"]
    assert caught.value.__notes__ == ["while summarising 'h'", "while summarising 'f'"]
    calls["h"] = ""
    assert summaries["g"] == {"f", "g", "h"}


def test_changing_a_callees_summary_in_place():
    def careless(function, summary_of):
        names = summary_of("g") if function == "f" else set()
        names.add(function)
        return names

    with pytest.raises(FactError, match="changed the summary of 'g' in place"):
        Summaries(SetUnion(), careless)["f"]
