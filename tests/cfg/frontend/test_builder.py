"""The shape of the graphs, which later passes rely on."""

import math

from cfg import Assign, BinOp, Branch, Call, Const, RequireBound, Var, build_graph, live_variables
from cfg.ir.nodes import is_temporary
from tests.cfg.support import define, underlined


def nodes_of(text, kind):
    graph = build_graph(define(text, math=math, K=3)).graph
    return [node for node in graph.nodes() if isinstance(node, kind)]


def test_an_operation_goes_straight_to_its_variable():
    text = "def f(a):\n x = a & 64\n x += -1\n y = math.sqrt(K)\n x, y = 1 + 2, (K, None)"
    assert nodes_of(text, Assign)[:-1] == [
        Assign("x", BinOp("&", Var("a"), Const(64))),
        Assign("x", BinOp("+", Var("x"), Const(-1), in_place=True)),
        Assign("y", Call(Const(math.sqrt), (Const(3),))),
        Assign("%1", BinOp("+", Const(1), Const(2))),
        Assign("x", Var("%1")),
        Assign("y", Const((3, None))),
    ]


def test_spans_cover_the_name_or_the_operation_that_may_fail():
    text = (
        "def f(a):\n total = 0\n total += a\n x = a // 2\n y = (a\n .real)\n return 1 if a else x"
    )
    spans = [underlined(node.span) for node in nodes_of(text, Assign)]
    assert spans == [b"total", b"total", b"a // 2", b"real", b"1", b"x"]


def test_a_condition_is_only_branches():
    text = "def f(a, b, c):\n if a and not (b or c): return 1"
    assert {node.target for node in nodes_of(text, Assign)} == {"return"}
    assert [node.condition.name for node in nodes_of(text, Branch)] == ["a", "b", "c"]


def test_the_two_edges_of_a_branch_always_differ():
    (branch,) = nodes_of("def f(a):\n if a: pass\n return a", Branch)
    assert branch.if_true is not branch.if_false


def test_only_doubtful_reads_are_checked():
    text = """
        def f(a):
            if a:
                both = one = 1
            else:
                both = 2
            for i in range(a):
                a += i
            return both + one + one + i
    """
    assert nodes_of(text, RequireBound) == [RequireBound("one"), RequireBound("i")]


def test_an_empty_endless_loop_keeps_a_block_apart_from_the_entry():
    function = build_graph(define("def f():\n while True:\n  while 1: pass"))
    (loop,) = function.graph.blocks[function.entry].last.successors()
    assert set(function.graph.blocks) == {function.entry, loop}
    assert function.graph.blocks[loop].last.successors() == (loop,)


def test_blocks_are_between_statements_where_no_temporary_is_live():
    text = "def f(a, b):\n while a and b:\n  a = a * 2 + (b or 1)\n return a if b else 0"
    function = build_graph(define(text))
    marks = {
        (function.graph.blocks[label].first.between_statements, any(map(is_temporary, live)))
        for label, live in live_variables(function).items()
    }
    assert marks == {(True, False), (False, True)}
