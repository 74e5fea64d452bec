import math
import textwrap

import pytest

from cfg import Assign, Const, build_graph, verify
from cfg.binding import translate
from tests.cfg.support import define, refusal, underlined

CASES = [
    ("global n\ndel n", "`del`", "n"),
    ("try: return 1\nexcept* OSError: pass", "`except*`", None),
    ("class C: pass\nreturn C", "`class`", "class C: pass"),
    ("async def g(): await a\nreturn g()", "`async def`", "async def g(): await a"),
    ("global n\nn += 1\nreturn n", "assignment to the global 'n'", "n"),
    ("raise Missing(a)", "name 'Missing' is not defined", "Missing"),
    ("return missing + missing", "name 'missing' is not defined", "missing"),
    ("return math.sqr(a)", "module 'math' has no attribute 'sqr'", "math.sqr"),
    ("return locals()", "`locals()`", "locals()"),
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


def test_a_coroutine_gives_one_error():
    (diagnostic,) = refusal(define("async def f(a):\n async with a: await a")).diagnostics
    assert "`async def`" in diagnostic.message


def test_all_errors_come_at_once_in_the_order_of_the_source():
    error = refusal(program("x = vars()\ntry:\n y = dir()\nfinally:\n class C: pass\nreturn z"))
    assert [each.span.lineno for each in error.diagnostics] == [2, 4, 6, 7]
    assert error.lineno == 2


def test_a_try_that_returns_does_not_seem_to_fall_off_the_end():
    graph, _ = translate(program("try: return 1\nexcept OSError: return 2"))
    assert Assign("return", Const(None)) not in list(graph.graph.nodes())


def test_only_python_functions_have_graphs():
    with pytest.raises(TypeError, match="written in Python, not builtin_function"):
        build_graph(math.sqrt)
