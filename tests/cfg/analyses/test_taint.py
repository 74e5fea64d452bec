import pytest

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
    "closure": "def f():\n x = input()\n def g(): eval(x)\n g() #!",
    "global": "x = input()\ndef run(): eval(x)\nrun() #!",
    "generator": "def lines(): yield input()\nfor x in lines(): eval(x) #!",
    "comprehensions": "eval([x for x in sys.argv][0]) #!\neval(''.join(x for x in sys.argv)) #!",
    "containers": "def f():\n x, y = [], {}\n x.append(input())\n y['k'] = x\n eval(y['k'][0]) #!",
    "a statement taints nothing": "def f(log):\n log.info(input())\n eval(log.name)",
    "parameters of a query": "db.execute('?', [input()])\ndb.execute('x' + input()) #!",
    "no shell": "subprocess.run(['ls', input()])\nsubprocess.run(input(), shell=True) #!",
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
