import linecache
import pickle

from cfg import CompileError, Span
from cfg.diagnostics import Diagnostic, remember_text
from tests.cfg.support import define, refusal


def span(function, lineno, column, end):
    return Span("mean.py", function, lineno, column, lineno, end)


def remember(filename, function, lines):
    """The text is kept for as long as the result is."""
    remember_text(code := span.__code__.replace(co_filename=filename, co_name=function), lines)
    return code


def test_labelled_spans():
    lines = ["def mean(xs):\n", "    total = 0\n", "    for x in xs:\n", "        total += x\n"]
    _code = remember("mean.py", "mean", lines)
    first, second = span("mean", 2, 4, 9), span("mean", 4, 8, 13)
    labels = (second, "float64 here"), (first, "int here")
    error = CompileError([Diagnostic("'total' varies", second, labels, "write `total = 0.0`")])
    assert (error.filename, error.lineno) == ("mean.py", 4)
    assert str(error).splitlines() == [
        "error: 'total' varies",
        "  --> mean.py:4",
        "   2 |     total = 0",
        "     |     ^^^^^ int here",
        "   4 |         total += x",
        "     |         ^^^^^ float64 here",
        "help: write `total = 0.0`",
    ]


def test_both_chains_of_calls_are_shown_innermost_first():
    lines = ["x = middle()\n", "leaf()\n", "bad\n"]
    _codes = [remember("mean.py", function, lines) for function in ("top", "middle", "leaf")]
    place = span("leaf", 3, 0, 3).inlined_at(span("middle", 2, 0, 6))
    assert str(Diagnostic("no", place, calls=(span("top", 1, 4, 12),))).splitlines()[2:] == [
        "   3 | bad",
        "     | ^^^",
        "  called from middle, mean.py:2",
        "   2 | leaf()",
        "     | ^^^^^^",
        "  called from top, mean.py:1",
        "   1 | x = middle()",
        "     |     ^^^^^^^^",
    ]


def test_carets_line_up_under_tabs_and_wide_characters():
    error = refusal(define("def f(é):\n\treturn é, '値',\teval('値')"))
    assert str(error).splitlines()[2:4] == [
        "   2 |     return é, '値',    eval('値')",
        "     |                        ^^^^^^^^^^",
    ]


def test_the_text_shown_is_the_text_that_was_compiled():
    error = refusal(_function := define("def f(): return dir()"))
    del linecache.cache[error.filename]
    assert "def f(): return dir()" in str(CompileError(error.diagnostics))


def test_an_error_keeps_its_text_when_pickled():
    error = refusal(define("def f(): return dir(), vars()"))
    pickled = pickle.dumps(error)
    _code = remember(error.filename, "f", [])
    copy = pickle.loads(pickled)
    assert (str(copy), copy.diagnostics, copy.lineno) == (str(error), error.diagnostics, 1)
