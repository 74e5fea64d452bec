from cfg import build_graph, graphs_in, live_variables
from tests.cfg.support import define


def live_by_block(text):
    return {label.name: live for label, live in live_variables(build_graph(define(text))).items()}


def test_a_loop_keeps_what_its_next_turn_reads():
    text = "def f(a, n, unused):\n t = 0\n while n:\n  t += a\n  n = t\n return t"
    assert live_by_block(text) == {
        "entry": {"a", "n"},
        "while": {"a", "n", "t"},
        "body": {"a", "t"},
        "endwhile": {"t"},
    }


def test_a_loop_that_never_ends_still_reads():
    assert live_by_block("def f(a):\n while True: print(a)")["entry"] == {"a"}


def test_a_node_that_raises_has_written_nothing():
    [graph] = graphs_in("def f(x, g):\n try: x = g()\n except OSError: pass\n return x")
    assert live_variables(graph)[graph.entry] == {"x", "g"}
    [graph] = graphs_in("def f(x, g):\n try: x = g()\n except OSError: return\n return x")
    assert live_variables(graph)[graph.entry] == {"g"}
