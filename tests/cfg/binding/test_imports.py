import sys

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import define, refusal


@pytest.mark.parametrize(
    "body",
    [
        "import math; return math.sqrt(n), (lambda: math.pi)(), sum(math.e for _ in range(n))",
        "import os.path, os.path as p; return os.path.join('a', 'b'), p.sep",
        "from math import prod as p; return p(i + 1 for i in range(n))",
        "import numpy; return (lambda: sum(i + j for i, j in numpy.ndindex(n, 2)))()",
        "if n: import math\n return math.e",
        "if n: from math import e\n else: from math import pi as e\n return e",
        "if n: import absent_module\n return 1",
        "if n: from math import absent\n return 1",
        "try: from absent_module import e\n except ImportError: from math import e\n return e",
        "try: import absent_module\n except ImportError as error: return error.name",
    ],
)
def test_an_import_gives_or_raises_what_cpython_does(body):
    assert_same_as_cpython(define(f"def f(n):\n {body}"), (3,), (0,))


def test_what_is_imported_is_known_when_compiling():
    function = hooplc.jit(define("def f(a):\n from numpy import sqrt\n return sqrt(a[0])"))
    assert str(function.compile_for(np.ones(1)).result_type) == "float64"


def test_a_module_that_fails_runs_once_and_is_reported(tmp_path, monkeypatch, capsys):
    (tmp_path / "broken_module.py").write_text("print('ran')\n1 // 0")
    monkeypatch.syspath_prepend(tmp_path)
    assert "raises ZeroDivisionError" in refusal(define("def f(): import broken_module"))
    assert capsys.readouterr().out == "ran\n"


def test_a_module_may_compile_while_it_is_imported(tmp_path, monkeypatch):
    (tmp_path / "eager.py").write_text("import hooplc\nk = hooplc.jit(lambda x: x + 1)(2)")
    monkeypatch.syspath_prepend(tmp_path)
    assert hooplc.jit(define("def f():\n from eager import k\n return k"))() == 3
    del sys.modules["eager"]
