import pytest

from cfg.analyses.unbound import possibly_unbound
from tests.cfg.analyses.support import assert_finds_the_marked_lines, function

BODIES = {
    "one arm": "if a: x = 1\nprint(x) #!\nprint(x, 2)",
    "both arms": "if a: x = 1\nelse: x = 2\nreturn x",
    "loop": "for x in a: pass\nreturn x #!",
    "loop over a literal": "for x in (1, 2): pass\nreturn x",
    "loop over a literal that may skip": "for i in (1, 2):\n if a: x = i\nreturn x #!",
    "deleted": "del a\nreturn a #!",
    "deleted in an earlier iteration": "for i in b:\n print(a) #!\n del a",
    "handler": "try: x = a()\nexcept OSError: pass\nreturn x #!",
    "finally": "try: x = a()\nfinally: print(x) #!",
    "nothing can raise": "try: x = 1\nfinally: print(x)",
    "name of an exception": "try: a()\nexcept OSError as b: pass\nreturn b #!",
    "with": "with a: x = b()\nreturn x",
    "suppress": "with contextlib.suppress(OSError): x = b()\nreturn x #!",
    "match": "match a:\n case [x]: pass\nreturn x #!",
    "same test": "if a: x = 1\nif a: return x",
    "opposite test": "if a.k is None: x = 1\nif a.k is not None: return\nreturn x",
    "other test": "if a: x = 1\nif b: return x #!",
    "test changed": "if a: x = 1\na = b\nif a: return x #!",
    "attribute changed": "if a.k: x = 1\na.k = b\nif a.k: return x #!",
    "test is a call": "if a(): x = 1\nif a(): return x #!",
    "flag": "ok = False\nfor i in a:\n x, ok = i, True\nif ok: return x",
    "exit": "if a: x = 1\nelse: sys.exit()\nreturn x",
    "own exit": "def die(): raise OSError\nif a: x = 1\nelse: die()\nreturn x",
    "own call of exit": "def die(): sys.exit()\nif a: x = 1\nelse: die()\nreturn x",
    "exit on one path": "def die(): b and sys.exit()\nif a: x = 1\nelse: die()\nreturn x #!",
    "logging is no exit": "if a: x = 1\nelse: log.error()\nreturn x #!",
    "shared": "if a: x = 1\nprint(x) #!\nreturn lambda: x",
    "shared and bound": "x = 1\nprint(x, a)\nreturn lambda: (x, a)",
    "bound by a nested function": "def g():\n nonlocal x\n x = 1\nif a: x = 0\ng()\nreturn x",
}


@pytest.mark.parametrize("name", BODIES)
def test_findings(name):
    assert_finds_the_marked_lines(possibly_unbound, function(BODIES[name]))
