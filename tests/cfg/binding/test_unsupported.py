import math
import textwrap

import pytest

from cfg import Assign, Const, build_graph, verify
from cfg.binding import translate
from tests.cfg.support import define, refusal, underlined

CASES = [
    ("return iter(x for x in a)", "`iter` of a generator expression", "iter(x for x in a)"),
    ("for y in (x for x in a): return y", "generator expression", "(x for x in a)"),
    ("return max(**a)", "`**` in a call", "max(**a)"),
    ("del a", "`del`", "del a"),
    ("import os.path, re as r\nreturn os, r", "`import`", "import os.path, re as r"),
    ("class C: pass\nreturn C", "`class`", "class C: pass"),
    ("with a as x: return x", "`with`", "with a as x: return x"),
    ("try: return 1\nexcept OSError as e: return e", "`try`", None),
    ("match a:\n case [x, *y]: return x\n case _: return y", "`match`", None),
    ("x = yield a\nyield x", "generator", "yield a"),
    ("async def g(): await a\nreturn g()", "`async def`", "async def g(): await a"),
    ("global n\nn += 1\nreturn n", "assignment to the global 'n'", "n"),
    ("raise", "bare `raise`", "raise"),
    ("raise a", "exception class", "raise a"),
    ("raise OSError from a", "`raise ... from`", "raise OSError from a"),
    ("raise ImportError(name=a)", "keyword arguments", "raise ImportError(name=a)"),
    ("raise Missing(a)", "name 'Missing' is not defined", "Missing"),
    ("return missing + missing", "name 'missing' is not defined", "missing"),
    ("return math.sqr(a)", "module 'math' has no attribute 'sqr'", "math.sqr"),
    ("return locals()", "`locals()`", "locals()"),
    ("for i in range(): return i", "`range` with these arguments", "range()"),
    ("for x, y in zip(a, a, strict=a): pass", "`zip`", "zip(a, a, strict=a)"),
    ("for x in reversed(zip(a)): pass", "cannot be reversed", "reversed(zip(a))"),
]


def program(body):
    return define(f"def f(a):\n{textwrap.indent(body, '    ')}", math=math)


@pytest.mark.parametrize(("body", "headline", "place"), CASES)
def test_one_construct_gives_one_error_and_a_valid_graph(body, headline, place):
    graph, (diagnostic,) = translate(program(body))
    verify(graph)
    assert headline in diagnostic.message
    assert diagnostic.help
    assert place is None or underlined(diagnostic.span) == place.encode()


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("def f(*rest): return rest", "`*rest`"),
        ("def f(**options): return options", "`**options`"),
        ("async def f(a):\n async with a: await a", "`async def`"),
        ("def f():\n return 1\n yield", "generator"),
    ],
)
def test_kinds_of_function(text, headline):
    (diagnostic,) = refusal(define(text)).diagnostics
    assert headline in diagnostic.message


def test_all_errors_come_at_once_in_the_order_of_the_source():
    error = refusal(program("x = vars()\ntry:\n y = dir()\nfinally:\n del x\nreturn z"))
    assert [each.span.lineno for each in error.diagnostics] == [2, 3, 4, 6, 7]
    assert error.lineno == 2


def test_a_refused_statement_that_returns_does_not_seem_to_fall_off_the_end():
    graph, _ = translate(program("try: return 1\nexcept OSError: return 2"))
    assert Assign("return", Const(None)) not in list(graph.graph.nodes())


def test_only_python_functions_have_graphs():
    with pytest.raises(TypeError, match="written in Python, not builtin_function"):
        build_graph(math.sqrt)
