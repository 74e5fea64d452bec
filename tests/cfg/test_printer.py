import textwrap

from cfg import Assign, Return, Var, build_graph, format_graph
from cfg.printer import graph_lines
from hoopl import Label
from tests.cfg.handmade import Halve, Switch, function_of
from tests.cfg.support import define

SOURCE = "def f(a, n):\n for i in range(n):\n  a[i] += 1\n  n -= 1\n return i"


def test_a_loop():
    expected = """\
        def f(a, n):
        entry_0:
            $1 = index(n)
            $2 = 0
            goto for_1
        for_1:
            %1 = $2 < $1
            if %1 goto body_2 else endfor_3
        body_2:
            i = $2
            %2 = a[i]
            %3 = %2 + 1 (in place)
            a[i] = %3
            n -= 1
            $2 = advance($2, 1)
            goto for_1
        endfor_3:
            require i
            return = i
            exit"""
    assert str(build_graph(define(SOURCE))) == textwrap.dedent(expected)


def test_comments_and_spans():
    graph = build_graph(define(SOURCE))
    lines = graph_lines(graph, lambda node: "copy" if node == Assign("i", Var("$2")) else "")
    assert [(text.split(), span.lineno) for text, span in lines if "#" in text] == [
        (["i", "=", "$2", "#", "copy"], 2)
    ]


def test_nodes_that_a_user_defines():
    done = Label()
    entry = Label(), Halve(Var("n")), Switch(Var("odd"), (done, done))
    assert format_graph(function_of(("n",), entry, (done, Return(Var("n"))))).splitlines()[2:4] == [
        "    half, odd = Halve(n)",
        "    Switch(odd) goto block_1 or block_1",
    ]
