import pytest

import hooplc
from tests.support import assert_same_as_cpython, outcome
from tests.typeinfer.snippets import define

CALLEES = """
def scaled(x, by=2, *, plus=0):
    return x * by + plus

def passing(*arguments, **keywords):
    return scaled(*arguments, **keywords)

def kept(x, /, *rest, flag=False, **keywords):
    keywords.setdefault("x", x)
    return rest, flag, keywords

def listed(**keywords):
    yield from keywords.items()

class Shape:
    def grown(self, **keywords):
        return passing(3, plus=1, **keywords)
"""


def program(body):
    return define(f"{CALLEES}\ndef f(n):\n    {body}")


@pytest.mark.parametrize(
    "body",
    [
        "return passing(n), passing(n, plus=1, by=3), passing(x=n)",
        "return kept(n), kept(n, 1, x=5, flag=True), kept(n, a='text', b=1.5)",
        "return list(listed(a=n, b=2)), Shape().grown(by=n)",
        "given = {'by': n}; return scaled(1, **given), scaled(**given, x=2, **{'plus': 1})",
        "items = [n]; kept(0, a=items, b=1)[2]['a'].append('text'); return items[1]",
        "g = lambda a, b=1, **rest: (a, b, rest); return g(n), g(c=2, a=n, b=0)",
        "given = {'x': n}; return scaled(**given, by=given.pop('x'))",
        "return Shape().grown(plus=n)",
        "return scaled(x=n, **{'x': 1})",
        "return scaled(**[n])",
    ],
)
def test_keywords_are_gathered_and_spread(body):
    assert_same_as_cpython(program(body), (3,))


def test_keywords_that_are_passed_on_keep_their_types():
    compilation = hooplc.jit(program("return passing(n, by=0.5)")).compile_for(int)
    assert str(compilation.result_type) == "float"


@pytest.mark.parametrize("name", ["passing", "kept"])
def test_python_can_pass_any_keywords(name):
    function = program("pass").__globals__[name]
    compiled = hooplc.jit(function)
    for keywords in {}, {"by": 3}, {"plus": 3}, {"plus": 1.5, "by": 2}:
        got, due = (outcome(lambda f=f, k=keywords: f(4, **k), ()) for f in (compiled, function))
        assert got == due
