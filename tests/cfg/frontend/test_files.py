import ast
import asyncio.base_events
import contextlib
import dataclasses
import textwrap
from pathlib import Path

import pytest

import cfg
from cfg.ir.control import Rethrow


def only_graph(body):
    [graph] = cfg.graphs_in(f"def f(a, b):\n{textwrap.indent(body, ' ')}")
    cfg.verify(graph)
    return graph


@pytest.mark.parametrize("module", [asyncio.base_events, contextlib, dataclasses])
def test_each_function_of_a_real_module_has_a_valid_graph_that_shows_its_calls(module):
    source = Path(module.__file__).read_bytes()
    shown = set()
    for graph in cfg.graphs_in(source, module.__file__, every_scope=True):
        cfg.verify(graph)
        nodes = graph.graph.nodes()
        shown |= {n.span[4:6] for n in nodes if isinstance(getattr(n, "value", None), cfg.Call)}
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    assert {(call.end_lineno, call.end_col_offset) for call in calls} <= shown


def test_definitions_come_in_order_even_from_dead_code():
    text = """if 1:
        class C:
            async def m(self):
                try: return lambda: (x for x in self)
                finally:
                    def once(): pass
                def dead(): pass
        def f(): pass
    """
    inner = ["C.m.<locals>.once", "C.m.<locals>.dead"]
    assert [graph.name for graph in cfg.graphs_in(text)] == ["C.m", *inner, "f"]
    names = [graph.definition.name for graph in cfg.graphs_in(text, every_scope=True)]
    assert names == ["<module>", "C", "m", "<lambda>", "<genexpr>", "once", "dead", "f"]


def test_only_what_may_raise_has_an_edge_to_the_handler():
    graph = only_graph("try:\n x, y = a, [b]\n if x is None: x, y = y\n z = x.k\nexcept: pass")
    guarded = [str(node) for node in graph.graph.nodes() if isinstance(node, cfg.Guarded)]
    assert guarded == ["%3 = unpack(y, 2)", "z = x.k"]


def test_a_finally_is_copied_so_that_no_exception_runs_on():
    graph = only_graph("try: a()\nfinally: b()\nreturn 1")
    blocks = graph.graph.blocks
    assert isinstance(blocks[blocks[graph.entry].last.handler].last, Rethrow)


def test_a_cell_is_not_a_variable():
    text = "def f(a):\n def g():\n  nonlocal a\n  a = 1\n return a"
    outer, inner = cfg.graphs_in(text)
    assert "cell a = a\n" in str(outer)
    assert "cell a = 1\n" in str(inner)
    assert (outer.definition.cells, inner.definition.outer) == ({"a"}, outer.definition)


@pytest.mark.parametrize(
    "text", ["def f(:", "def f(): break", "def f(): nonlocal x", "def f(): *a = 1", "\0"]
)
def test_what_is_not_python(text):
    with pytest.raises(SyntaxError):
        list(cfg.graphs_in(text, "bad.py"))


@pytest.mark.parametrize("text", ["\ufeffdef f(): '\\d'", b"\xef\xbb\xbfdef f():\r\n\tpass"])
def test_text_as_it_is_saved(text, recwarn):
    assert [graph.name for graph in cfg.graphs_in(text)] == ["f"]
    assert not recwarn


@pytest.mark.parametrize("expression", ["a" + ".b()" * 400, "-" * 800 + "a", "a**" * 800 + "a"])
def test_the_compilers_limits_do_not_hold(expression):
    assert len(only_graph(f"return {expression}").graph.nodes()) > 800


def test_a_rewritten_graph_keeps_its_definition():
    graph = only_graph("try:\n for x in a: del b\nexcept: pass")
    clone, labels = graph.graph.clone()
    renamed = graph.with_graph(clone.map_nodes(lambda node: node.renamed(lambda name: name)))
    assert renamed.definition is graph.definition
    assert set(cfg.live_variables(graph)) == set(labels)


def test_finally_clauses_have_a_limit_since_each_doubles_the_graph():
    lines = (f"{' ' * n}try: a()\n{' ' * n}finally:\n" for n in range(40))
    with pytest.raises(SyntaxError, match="more than 12 `finally` clauses"):
        only_graph(f"{''.join(lines)}{' ' * 40}pass")
