import ast
import doctest
import functools
import importlib.util
import linecache
import marshal
import os
import py_compile
import runpy
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import cfg
from cfg import build_graph
from tests.cfg.support import assert_same, define, refusal, run, underlined


@pytest.fixture
def load(tmp_path):
    """Write a module and give its variables. The file is always the same one."""

    def load(text, encoding="utf-8"):
        (path := tmp_path / "module.py").write_bytes(text.encode(encoding))
        namespace = {}
        exec(compile(path.read_bytes(), str(path), "exec"), namespace)
        return namespace

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("def f(a):\n    return a + 1", "utf-8-sig"),
        ("\r\ndef f(a):\r\n    return a + \\\r\n 1\r\n", "utf-8"),
        ("if True:\n\tdef f(a):\n\t\tif a:\n\t\t\treturn 1\n", "utf-8"),
        ("# coding: latin-1\ndef f(é):\n    return é, 'ü'\n", "latin-1"),
        ("# coding: shift_jis\ndef f(値):\n    return 値, '表'\n", "shift_jis"),
        ("def f(\N{MICRO SIGN}):\n    return \N{GREEK SMALL LETTER MU}\n", "utf-8"),
        ("\f\nx = '\N{LINE SEPARATOR}'\ndef f(a): return a\n", "utf-8"),
        ("class C:\n  def f(a):\n    b = '''\nx'''\n# note\n    return (a, b\n)\nf = C.f", "utf-8"),
        ("@(\n lambda g: g\n)\n\ndef f(a, b=lambda: 0) -> int:\n    return a\nf = f", "utf-8"),
        (
            "from __future__ import annotations\ndef f(a):\n def g(x: No): pass\n return g(a)",
            "utf-8",
        ),
        ("from fractions import Fraction as F\ndef f(a): return F.from_float(a)", "utf-8"),
        (
            "math = __import__('math')\nimport os\ndef f(a): return math.exp(a), os.getpid()",
            "utf-8",
        ),
        ("def f(a): return a, 1e999 - 1e999, -0.0", "utf-8"),
        ("def f(a): return a and f(a - 1)", "utf-8"),
        ("def make():\n global f\n def f(a): return a\nmake()", "utf-8"),
    ],
)
def test_forms_of_file(load, text, encoding):
    function = load(text, encoding)["f"]
    assert_same(function, (2, *(function.__defaults__ or ())))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_generic_function():
    assert_same(define("def f[T](a: T) -> T:\n def g[U](x: U): return x\n return g(a)"), (1,))


def test_lambdas_on_one_line():
    text = "f = [lambda x: x + 1, lambda x: x - 1, lambda x: x + 2, (lambda k: lambda x: x * k)(5)]"
    assert [run(function, 10) for function in define(text)] == [11, 9, 12, 50]


def test_equal_lambdas_keep_their_own_places():
    functions = define("f = lambda: no, lambda: no")
    assert [refusal(each).diagnostics[0].span.column for each in functions] == [12, 24]


def test_a_wrapper_is_not_mistaken_for_what_it_wraps():
    def plain(x):
        return x

    @functools.wraps(plain)
    def wrapper(x):
        return plain(x) + 1

    assert run(wrapper, 1) == 2


def test_private_names_in_methods():
    text = """
        _Box__scale = 10
        class Box:
            __size = 3
            def f(self, __n):
                __m = __n * __scale
                def __g(): return __m + self.__size + Box.__size
                return __g()
    """
    box = define(text, "Box")
    assert run(box.f, box(), 2) == 26


def test_asserts_that_pytest_has_rewritten():
    def checked(x):
        def positive(y):
            assert y > 0 and abs(y) < 9
            return y

        assert x != 3, "not three"
        return positive(x)

    assert run(checked, 1) == 1
    with pytest.raises(AssertionError, match=r"^not three$"):
        run(checked, 3)


def test_a_notebook_cell_that_is_compiled_a_statement_at_a_time():
    text = "import math\nif True:\n  import cmath\n  def f(x): return math.exp(x), cmath.exp(x)\n"
    linecache.cache["<notebook>"] = len(text), None, text.splitlines(True), "<notebook>"
    namespace = {}
    for statement in ast.parse(text).body:
        exec(compile(ast.Module([statement], []), "<notebook>", "exec"), namespace)
    assert run(namespace["f"], 0) == (1, 1)


def test_doctest():
    text = ">>> def f(x):\n...     return x + 1\n>>> run(f, 1)\n2\n"
    example = doctest.DocTestParser().get_doctest(text, {"run": run}, "example", None, 0)
    assert tuple(doctest.DocTestRunner(verbose=False).run(example)) == (0, 2)


def test_under_dash_o(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import cfg, sys\ndef f(x):\n assert x\n return 7\n"
        "print(cfg.interpret(cfg.build_graph(f), [0]), {'numpy', 'networkx'} & set(sys.modules))"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(cfg.__file__).parents[1])}
    output = subprocess.check_output([sys.executable, "-O", script], env=environment, text=True)
    assert output == "7 set()\n"


def test_syntax_warnings_are_not_repeated():
    with pytest.warns((SyntaxWarning, DeprecationWarning)):
        function = define("def f(a): return a is 1, '\\d'")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert run(function, None) == (False, "\\d")


ORIGINAL = "def f(a, b):\n    return a + 1 * 0.0, (lambda: 2)()\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+", "-"),
        ("0.0", "0.5"),
        ("1", "-1"),
        ("0.0", "0"),
        ("2", "3"),
        ("a +", "b +"),
        ("a, b", "b, a"),
        ("def f", "def g"),
        ("def", "\ndef"),
        ("return", "return ("),
        ("    return", "    a = b\n    return"),
        (ORIGINAL, "\0"),
    ],
)
def test_an_edit_after_import_is_refused(load, old, new):
    function = load(ORIGINAL)["f"]
    Path(function.__code__.co_filename).write_text(ORIGINAL.replace(old, new))
    error = refusal(function)
    assert str(error).startswith("error: the source of 'f' has changed")
    assert (error.filename, error.lineno) == (function.__code__.co_filename, 1)


def test_a_reload_that_linecache_cannot_notice(load):
    old = load("def f(): return 1")["f"]
    assert run(old) == 1
    before = os.stat(path := old.__code__.co_filename)
    new = load("def f(): return 2")["f"]
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(new) == 2
    assert "has changed" in str(refusal(old))


def test_missing_source(load):
    deleted = load("def f(): pass")["f"]
    os.remove(deleted.__code__.co_filename)
    for function in (deleted, eval("lambda: 0")):
        assert str(refusal(function)).startswith("error: cannot find the source of")


def test_a_large_file_is_not_parsed_for_each_function(tmp_path, monkeypatch):
    path = tmp_path / "large.py"
    path.write_text("".join(f"def f{n}(): return {n}\ng{n} = lambda: {n}\n" for n in range(500)))
    module = runpy.run_path(str(path))
    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda text: parsed.append(text) or parse(text))
    for name in ("f3", "f499", "g7", "g8", "g400"):
        assert name[1:].encode() in underlined(build_graph(module[name]).span)
    assert sum("f250" in text for text in parsed) == 1


@pytest.fixture(params=py_compile.PycInvalidationMode)
def from_another_release(request, tmp_path):
    """A function from a valid `.pyc` whose bytecode is not what this release makes of the text."""
    path = tmp_path / "module.py"
    path.write_text("def f(a):\n    return a + 1\n")
    cached = Path(py_compile.compile(path, invalidation_mode=request.param))
    other = compile("def f(a):\n    pass\n    return a + 1\n", str(path), "exec")
    cached.write_bytes(cached.read_bytes()[:16] + marshal.dumps(other))
    spec = importlib.util.spec_from_file_location("module", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    assert module.f.__code__ == other.co_consts[0]
    return module.f


def test_a_pyc_from_another_patch_release(from_another_release):
    assert run(from_another_release, 1) == 2


@pytest.mark.parametrize(
    ("edit", "later"), [("1 + a", 0.001), ("1 + a", 5), ("a - 1", 0), ("a + 2", 0)]
)
def test_a_pyc_does_not_vouch_for_an_edited_file(from_another_release, edit, later):
    path = Path(from_another_release.__code__.co_filename)
    stamp = int(path.stat().st_mtime)
    os.utime(from_another_release.__globals__["__spec__"].cached, (stamp, stamp))
    path.write_text(path.read_text().replace("a + 1", edit))
    os.utime(path, (stamp + later, stamp + later))
    assert "has changed" in str(refusal(from_another_release))


def test_a_pyc_does_not_vouch_for_code_that_it_does_not_hold(from_another_release):
    path = from_another_release.__code__.co_filename
    from_another_release.__code__ = compile("def f(a): return a - 1", path, "exec").co_consts[0]
    assert "has changed" in str(refusal(from_another_release))
