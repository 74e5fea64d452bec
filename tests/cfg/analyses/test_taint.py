import gc
import weakref

import pytest

import cfg
from cfg.analyses import references
from cfg.analyses.taint import Taint
from tests.cfg.analyses.support import assert_finds_the_marked_lines

PROGRAMS = {
    "direct": "os.system(input()) #!\nos.system('ls')",
    "aliases": "from os import system as run\nimport sys as s\nrun(s.argv[1]) #!",
    "shadowed": "def f(input, eval): eval(input())",
    "operations": "def f():\n x = f'ls {input().strip()}' + ' -l'\n eval(x) #!",
    "overwritten": "def f():\n x = input()\n x = 'ls'\n eval(x)",
    "sanitised": "def f(): eval(str(int(input())))",
    "handler": "def f():\n x = input()\n try: x = g()\n except OSError: eval(x) #!",
    "returned": "def get(): return input()\ndef f(): eval(get()) #!",
    "passed": "def run(a, b): eval(b)\nrun(input(), '1')\nrun('1', input()) #!",
    "by keyword": "def run(a, b=0): eval(b)\nrun(b=input(), a=0) #!\nrun(a=input())",
    "variadic": "def run(a, *b, **c): eval(b[0])\nrun(0, input()) #!\nrun(input(), k=input())",
    "each call by itself": "def same(x): return x\nsame(input())\neval(same('1'))",
    "not returned": "def drop(x): return 1\neval(drop(input()))",
    "recursion": "def a(n, x): b(x, n)\ndef b(n, x): a(n, x) if n else eval(n)\na(0, input()) #!",
    "decorated": "@cache\ndef run(x): eval(x)\nrun(input()) #!",
    "method": "class C:\n def run(self, x): eval(x)\n def f(self): self.run(input()) #!",
    "instance": "class C:\n def run(self, x): eval(x)\nc = C()\nc.run(input()) #!",
    "constructor": "class C:\n def __init__(self, x, y): eval(x)\nC(input(), 0) #!\nC(0, input())",
    "callable": "class C:\n def __call__(self, x): eval(x)\nc = C()\nc(input()) #!\nC(input())",
    "closure": "def f():\n x = input()\n def g(): eval(x)\n g() #!",
    "global": "x = input()\ndef run(): eval(x)\nrun() #!",
    "generator": "def lines(): yield input()\nfor x in lines(): eval(x) #!",
    "comprehensions": "eval([x for x in sys.argv][0]) #!\neval(''.join(x for x in sys.argv)) #!",
    "containers": "def f():\n x, y = [], {}\n x.append(input())\n y['k'] = x\n eval(y['k'][0]) #!",
    "a statement taints nothing": "def f(log):\n log.info(input())\n eval(log.name)",
    "parameters of a query": "db.execute('?', [input()])\ndb.execute('x' + input()) #!",
    "no shell": "subprocess.run(['ls', input()])\nsubprocess.run(input(), shell=True) #!",
    "shell refused": "subprocess.run(['ls', input()], shell=False, check=True)",
    "shell in doubt": "subprocess.run(['ls', input()], shell=flag, check=False) #!",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_findings(name):
    assert_finds_the_marked_lines(Taint(), f"import os, subprocess, sys\n{PROGRAMS[name]}")


def test_names_of_ones_own():
    taint = Taint(sources=["secret"], sinks=[".send"], sanitisers=["hashed"])
    text = (
        "def secret(): return 1\nout.send(secret()) #!\nout.send(hashed(secret()))\neval(input())"
    )
    assert_finds_the_marked_lines(taint, text)


def test_across_modules(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "__init__.py").write_text("from .shell import run")
    (package / "shell.py").write_text("import os, package\ndef run(x): os.system(x)")
    (package / "broken.py").write_text("def (")
    text = """
        import package.shell
        from . import run, broken
        run(input()) #!
        package.shell.run(input()) #!
        broken.run(input())
    """
    assert_finds_the_marked_lines(Taint(), text, str(package / "main.py"))


def test_a_circle_of_more_modules_than_are_kept_is_solved_and_let_go(tmp_path, monkeypatch):
    monkeypatch.setattr(references, "_MODULES_KEPT", 1)
    for name, callee in "ab", "bc", "ca":
        text = f"import {callee}\ndef run(x): {callee}.run(x)"
        (tmp_path / f"{name}.py").write_text(text + "; eval(x)" * (name == "c"))
    taint = Taint()
    text, file = "import a\ndef f(x): a.run(x)\nf(input())", str(tmp_path / "main.py")
    main, f = cfg.graphs_in(text, file, every_scope=True)
    assert [span.lineno for span, _ in taint(main)] == [3]

    imported = [taint.references.of(main, cfg.Import(name)).definition for name in "abc"]
    held = list(map(weakref.ref, [f.definition, *imported]))
    del main, f, imported
    references._assigned.cache_clear()
    gc.collect()
    assert [each() is not None for each in held] == [False, False, False, True]
