import ast
import functools
import inspect
import posixpath
import re
import sys
import textwrap
import traceback

import pytest

import cfg
import hoopl
from hoopl.lattices import SetUnion
from tests.cfg.interpreter.programs import NEWER, PRELUDE, PROGRAMS
from tests.cfg.support import define


def behaviour(function):
    """What is logged, and the result or else the chain of errors, each with its lines."""
    log = []
    try:
        outcome = function(lambda x: log.append(repr(x)) or x)
    except Exception as error:
        outcome = []
        while error:
            lines = [(f.name, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
            outcome.append((repr(error), repr(error.__cause__), lines))
            error = error.__context__
    assert sys.exception() is None
    return re.sub(r"0x\w+", "", repr((log, outcome)))


def assert_as_cpython(body, header=""):
    text = f"{header}{PRELUDE}def f(t):\n{textwrap.indent(textwrap.dedent(body), '    ')}"
    function = define(text, __name__="program")
    assert behaviour(cfg.interpreted(function)) == behaviour(function)
    for graph in cfg.graphs_in(text, every_scope=True):
        cfg.verify(graph)
        assert "object at" not in str(graph)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_does_what_it_does_under_cpython(name):
    assert_as_cpython(PROGRAMS[name])


@pytest.mark.parametrize("version", [each for each in NEWER if sys.version_info >= each])
def test_newer_syntax(version):
    assert_as_cpython(NEWER[version])


@pytest.mark.parametrize("name", ["function", "class"])
def test_annotations_as_text(name):
    assert_as_cpython(PROGRAMS[name], header="from __future__ import annotations")


def test_the_function_shares_its_cells_and_keeps_its_kind():
    count = 0

    def counter(step=1, *, start=0):
        nonlocal count
        count += step
        yield count + start

    copy = cfg.interpreted(counter)
    assert (list(copy(2, start=5)), count) == ([7], 2)
    assert cfg.interpreted(copy) is copy
    assert inspect.isgeneratorfunction(copy)
    with pytest.raises(TypeError, match=r"counter\(\) got an unexpected keyword argument 'stop'"):
        copy(stop=1)


def test_only_a_python_function_with_its_source():
    with pytest.raises(TypeError, match="written in Python, not builtin_function"):
        cfg.interpreted(len)
    with pytest.raises(cfg.CompileError, match="cannot find the source"):
        cfg.interpreted(eval("lambda: 0"))


def test_ctrl_c_between_nodes_does_not_skip_a_finally(monkeypatch):
    function = define("def f(log):\n try:\n  while True: x = 1\n finally: log.append('done')")
    execute, steps = cfg.Assign.execute, iter(range(50))

    def interrupted(node, *arguments):
        if node.target == "x" and next(steps) == 3:
            raise KeyboardInterrupt
        return execute(node, *arguments)

    monkeypatch.setattr(cfg.Assign, "execute", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cfg.interpreted(function)(log := [])
    assert log == ["done"]


PARSE = "def parse(text):\n try: n = int(text)\n except ValueError: return default\n return n"


def test_a_graph_from_text_runs_in_a_namespace():
    [graph] = cfg.graphs_in(PARSE)
    assert [cfg.interpret(graph, [x], namespace={"default": 0}) for x in "7x"] == [7, 0]


def test_an_observer_feeds_the_check_against_real_runs():
    def contradiction(writes):
        def transfer(node, bound):
            if isinstance(node, hoopl.Last):
                return {label: bound.union(writes(node, label)) for label in node.successors()}
            return bound.union(node.writes())

        start = {graph.entry: frozenset(graph.parameters)}
        result = hoopl.Forward(SetUnion(), transfer).run(graph.graph, start)
        return hoopl.first_contradiction(result, run, lambda fact, state: fact >= state)

    [graph], run = cfg.graphs_in(PARSE), []
    cfg.interpret(graph, ["7"], observe=lambda node, variables: run.append((node, set(variables))))
    assert contradiction(lambda node, label: node.writes_on(label)) is None
    assert str(contradiction(lambda node, label: ()).source) == "%1 = global int"


def test_no_handler_gets_an_observers_error():
    def observe(node, variables):
        if "int" in str(node):
            raise ValueError("mine")

    with pytest.raises(ValueError, match="mine"):
        cfg.interpret(next(cfg.graphs_in(PARSE)), ["7"], observe=observe)


def test_code_that_the_interpreter_itself_uses(monkeypatch):
    for owner, name in (functools.cached_property, "__get__"), (ast, "walk"), (ast, "parse"):
        monkeypatch.setattr(owner, name, cfg.interpreted(getattr(owner, name)))
    assert cfg.interpreted(define("def f(a): return sum(x for x in a)"))([1, 2]) == 3
    assert not vars(ast.parse("x").body[0].value.ctx)


def test_a_function_of_a_frozen_module():
    assert cfg.interpreted(posixpath.join)("a", "/b", "c") == "/b/c"
    assert cfg.interpreted(posixpath.join).__closure__ is None
