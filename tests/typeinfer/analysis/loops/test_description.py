import numpy as np
import pytest

from cfg import Branch, Enter, FunctionGraph, Goto, Return, Var
from cfg.ir.spans import NOWHERE
from hoopl import Graph, Label
from tests.typeinfer.analysis.loops.described import described
from typeinfer.analysis.loops.info import LoopInfo

A, G = np.zeros(9), np.zeros((9, 9))


@pytest.mark.parametrize(
    ("loop", "trips"),
    [
        ("while i < n:\n i += 1", "n"),
        ("while n > i:\n i = 1 + i", "n"),
        ("while not i >= n:\n j = i + 2\n i = j - 1", "n"),
        ("while i != n:\n i += 1", "n"),
        ("while n:\n n -= 1", "n"),
        ("while i + 1 <= n:\n i += 1", "n"),
        ("while True:\n if i == n: break\n i += 1", "n"),
        ("while True:\n i += 1\n if i > n: break", "n"),
        ("while i < n:\n if a[i]:\n  i += 1\n  continue\n i += 1", "n"),
        ("while i < n and i < len(a):\n i += 1", "minimum(n, a.shape[0])"),
        ("while i < n:\n i += 2", "floor_divide(n - 1, 2) + 1"),
        ("while i < n:\n i += 1\n n -= 1", "floor_divide(n - 1, 2) + 1"),
        ("while i < n:\n i -= 1", None),
        ("while i < n:\n i += i", None),
        ("while i < n:\n if a[i]: i += 1", None),
        ("while i * i < n:\n i += 1", None),
        ("while i < a[0]:\n i += 1", None),
        ("while i != n:\n i += 2", None),
        ("while True:\n i += 1\n if a[i] and i > n: break", None),
    ],
)
def test_the_trip_count(loop, trips):
    found = described(f"i = 0\n{loop}", n=3, a=A).trips
    assert (found and str(found)) == trips


@pytest.mark.parametrize(
    ("loop", "is_counted"),
    [("k < n:\n k += 1", True), ("k <= n:\n k += 1", False), ("k < n:\n k += 2", False)],
)
def test_a_numpy_integer_must_not_be_able_to_wrap_past_its_bound(loop, is_counted):
    assert bool(described(f"while {loop}", k=np.int64(0), n=3).exits) == is_counted


@pytest.mark.parametrize(("start", "most"), [(0, 5), (5, 0), (6, None)])
def test_a_counter_that_has_passed_the_value_it_waits_for_has_no_bound(start, most):
    assert described(f"i = {start}\nwhile i != 5:\n i += 1").most_trips == most


@pytest.mark.parametrize(
    ("update", "count", "is_read"),
    [
        ("t += x", 1, False),
        ("t = x + t", 1, False),
        ("u = t + x\n t = u - 2", 2, False),
        ("if x > 0: t += x", 1, False),
        ("for y in a: t ^= y", 1, False),
        ("t += x\n a[0] = t", 1, True),
        ("t = x - t", None, None),
        ("t += t", None, None),
        ("t += x\n if x > 0: t = x", None, None),
    ],
)
def test_reductions(update, count, is_read):
    loop = described(f"for x in a:\n {update}\nreturn t", a=np.arange(3), t=np.int64(0))
    found = loop.reduction("t")
    assert (found and len(found.updates), found and found.is_read) == (count, is_read)


@pytest.mark.parametrize(
    "item", ["g[i + 1, 2]", "g[1 + i][2]", "g[i + 1, :][2]", "g[:, 2][i + 1]", "g[i + 1, ...][2]"]
)
def test_an_access_is_seen_through_views(item):
    loop = described(f"for i in range(5):\n a[0] = {item}", g=G, a=A)
    load, _store = loop.accesses
    assert (str(load.array), [str(loop.first(index)) for index in load.indices]) == (
        "g",
        ["1", "2"],
    )
    assert [str(loop.stride(index)) for index in load.indices] == ["1", "0"]


def test_an_index_into_part_of_an_axis_is_unknown():
    loop = described("for i in range(5):\n a[0] = g[2:, 0][i]", g=G, a=A)
    assert loop.stride(loop.accesses[0].indices[0]) != loop.stride(loop.iteration)


@pytest.mark.parametrize("body", ["a[0] = a.sum()", "a[:] = 0", "print(i)", "a = a[1:]\n a[0] = 0"])
def test_other_uses_of_memory_are_not_accesses(body):
    assert described(f"for i in range(5):\n {body}", a=A).accesses is None


def test_a_loop_with_two_ways_in_has_no_description():
    entry, one, other, end = (Label() for _ in range(4))
    nodes = [Enter(entry), Branch(Var("x"), one, other), Enter(one), Goto(other), Enter(other)]
    nodes += [Branch(Var("x"), one, end), Enter(end), Return(Var("x"))]
    info = LoopInfo(FunctionGraph("tangle", ("x",), entry, Graph.of_nodes(nodes), NOWHERE))
    assert [info.describe(loop) for loop in info.loops] == [None]


def test_a_long_chain_of_definitions_takes_no_deep_recursion():
    steps = "; ".join(["i = i + 1"] * 600)
    assert str(described(f"i = 0\nwhile i < n: {steps}", n=1).induction("i").step) == "600"
