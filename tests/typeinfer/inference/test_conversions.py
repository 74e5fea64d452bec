"""Each conversion at a join is a node on its edge."""

import numpy as np
import pytest

import hooplc
from cfg import Enter
from hooplc.extend import PIPELINE, Stage
from tests.support import outcome

A = np.arange(1, 7, dtype=np.float32)


def with_fresh_starts(function, _job):
    def fresh(node):
        return Enter(node.label) if type(node) is Enter else node

    return function.with_graph(function.graph.map_nodes(fresh))


def into_a_loop(a, n):
    total = 0.0
    for x in a[:n]:
        total += x
    return total


def from_a_branch(a, n):
    x = 0.5
    if n:
        x = a[0]
    return x


def inside_a_tuple(a, n):
    best = 0.0, -1
    for i in range(n):
        best = a[i], i
    return best


def to_any_layout(a, n):
    for _ in range(n):
        a = a[::2]
    return a.sum()


def to_any_string(a, n):
    return "some" if n else "none"


def maybe_unbound(a, n):
    if n != 1:
        x = 0.5
    if n > 1:
        x = a[1]
    return x


@pytest.mark.parametrize(
    ("function", "conversion", "results"),
    [
        (into_a_loop, "total = to.float32(total)", [0.0, np.float32(1), np.float32(3)]),
        (from_a_branch, "x = to.float32(x)", [0.5, np.float32(1), np.float32(1)]),
        (inside_a_tuple, "best = to.tuple", [(0.0, -1), (A[0], 0), (A[1], 1)]),
        (to_any_layout, "a = to.float32[:](a)", [np.float32(21), np.float32(9), np.float32(6)]),
        (to_any_string, "to.str", ["none", "some", "some"]),
        (maybe_unbound, "if it is bound", [0.5, UnboundLocalError, np.float32(2)]),
    ],
)
@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_fresh_start_of_a_block_is_as_good_as_the_old(function, conversion, results, backend):
    pipeline = PIPELINE.insert_after("specialise", Stage("fresh", with_fresh_starts))
    compiled = hooplc.jit(function, pipeline=pipeline, verify=True, backend=backend)
    assert conversion in str(compiled.compile_for(A, 0).graphs["specialise"])
    got = [outcome(compiled, (A, n))[0] for n in range(3)]
    assert repr([type(x) if isinstance(x, Exception) else x for x in got]) == repr(results)


def test_a_dead_variable_is_not_converted():
    def unread(a, n):
        x = 0.5
        if n:
            x = a[0]  # noqa: F841
        return n

    assert "to." not in str(hooplc.jit(unread).compile_for(A, 0).graphs["specialise"])
