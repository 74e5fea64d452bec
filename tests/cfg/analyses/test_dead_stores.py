import pytest

from cfg.analyses.dead_stores import dead_stores
from tests.cfg.analyses.support import assert_finds_the_marked_lines, function

BODIES = {
    "overwritten": "x = 1 #!\nx = 2\nreturn x",
    "never read": "x = a() #!",
    "read on one path": "x = 1\nif a: x = 2\nreturn x",
    "read in the next iteration": "x = 0\nfor i in a:\n print(x)\n x = i",
    "read in a handler": "x = 0\ntry: x = a()\nexcept OSError: pass\nreturn x",
    "overwritten on both edges": "x = 0 #!\ntry: x = a()\nexcept OSError: x = 1\nreturn x",
    "dead inside a try": "try:\n x = a() #!\nexcept OSError: return x",
    "live in one copy of a finally": "try:\n if a(): return\nfinally:\n x = 1\nreturn x",
    "shared": "x = 1\nreturn lambda: x",
    "global": "global x\nx = 1",
    "locals": "x = 1\nreturn '{x}'.format(**locals())",
    "kept alive": "x = a()\nb()\ndel x",
    "idioms": "x, y = a\nfor i in b: pass\n_z = 1\nb = None\nimport os",
    "in place": "x = a\nx += [1]\nb += 1",
    "counter": "n = 0\nn += 1 #!",
    "walrus": "if (x := a()): pass",
    "swap": "a = b = 1\na, b = b, a\nreturn a, b",
    "updated global": "global x\nx += a",
    "choice": "x = a or b #!",
}


@pytest.mark.parametrize("name", BODIES)
def test_findings(name):
    assert_finds_the_marked_lines(dead_stores, function(BODIES[name]))
