import traceback
import warnings
import weakref

import numpy as np
import pytest

from cfg import Assign, Call, Const, Goto, Raise, Return, Span, Var, build_graph, interpret
from cfg.interpreter import Activation
from cfg.verifier import InvalidGraph
from hoopl import Label
from tests.cfg.handmade import Halve, Switch, function_of
from tests.cfg.support import define, run


def frames(caught):
    """The traceback below the test's own frame."""
    return traceback.extract_tb(caught.value.__traceback__)[1:]


@pytest.fixture
def calls_activate(monkeypatch):
    """Calls run the callee's graph, and double its result on the way out."""
    graphs = {}

    def activate(self, callee, *arguments):
        if callee not in graphs:
            graphs[callee] = build_graph(callee)
        return Activation(graphs[callee], arguments, lambda result: 2 * result)

    monkeypatch.setattr(Call, "compute", activate)


def test_nodes_that_a_user_defines():
    even, odd, done = Label(), Label(), Label()
    function = function_of(
        ("n",),
        (Label(), Halve(Var("n")), Switch(Var("odd"), (even, odd))),
        (even, Goto(done)),
        (odd, Assign("half", Const("odd")), Goto(done)),
        (done, Return(Var("half"))),
    )
    assert [interpret(function, [n]) for n in (6, 7)] == [3, "odd"]


@pytest.mark.usefixtures("calls_activate")
def test_activations_need_no_python_stack_but_have_a_limit(monkeypatch):
    assert run(define("def f(n): return 1 if n == 0 else f(n - 1)"), 3000) == 2**3000
    monkeypatch.setattr("cfg.interpreter.MAX_DEPTH", 200)
    with pytest.raises(RecursionError):
        run(define("def f(n): return f(n)"), 0)


@pytest.mark.usefixtures("calls_activate")
def test_a_traceback_has_the_chain_of_calls_and_nothing_of_ours():
    graph = build_graph(define("def g(x):\n return 1 + 7 // x\ndef f(x):\n return g(x - 1)"))
    with pytest.raises(ZeroDivisionError) as caught:
        interpret(graph, [1])
    places = [(each.name, each.lineno, each.colno, each.end_colno) for each in frames(caught)]
    assert places == [("f", 4, 8, 16), ("g", 2, 12, 18)]
    assert frames(caught)[1].line == "return 1 + 7 // x"


def test_a_traceback_keeps_the_frames_of_python_callees():
    graph = build_graph(define("def g(): raise StopIteration\ndef f(): g()"))
    with pytest.raises(StopIteration) as caught:
        interpret(graph, [])
    assert [each.name for each in frames(caught)] == ["f", "g"]


def test_a_traceback_has_the_calls_that_were_inlined():
    place = Span("b.py", "inner", 900, 100, 901, 200).inlined_at(Span("a.py", "outer", 3, 0, 3, 5))
    with pytest.raises(KeyError) as caught:
        interpret(function_of((), (Label(), Raise.of(KeyError, "k", place))), [])
    places = [(f.filename, f.name, f.lineno, f.colno, f.end_lineno) for f in frames(caught)]
    assert places == [("a.py", "outer", 3, 0, 3), ("b.py", "inner", 900, 100, 901)]


def test_an_error_does_not_keep_the_arguments_alive():
    graph = build_graph(define("def f(a): return a[5]"))

    def fail():
        with pytest.raises(IndexError):
            interpret(graph, [array := np.zeros(1)])
        return weakref.ref(array)

    assert fail()() is None


def test_numpy_does_not_warn():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert run(define("def f(a): return 1 / a"), np.float64(0)) == np.inf


def test_a_loop_over_a_dict_is_not_misread():
    assert run(define("def f(a):\n for key in a: return key"), {0: 1}) == 0


def test_misuse():
    function = function_of((), (Label(), Return(Var("x"))))
    with pytest.raises(InvalidGraph, match="reads 'x', which is unbound"):
        interpret(function, [])
    with pytest.raises(TypeError, match="takes 0 arguments, not 1"):
        interpret(function, [1])
