import textwrap

import pytest

from cfg import Call, MakeClosure, build_graph, interpret, verify
from cfg.ir.closures import LocalFunction
from tests.cfg.support import assert_same, define, outcome, refusal

HELPERS = """
def apply(g, x):
    return g(x) if g is not None else x
def repeat(x, n, *, g):
    return x if n == 0 else repeat(apply(g, x), n - 1, g=g)
def keep(g):
    return g
def keep_indirectly(g):
    return keep(g)
def wrap(g):
    return lambda: g()
"""

PROGRAMS = {
    "late binding": "def g(): return k\nk = a\nfirst = g()\nk = b\nreturn first, g()",
    "named lambda": "g = lambda x: x * a\na += 1\nreturn g(b)",
    "bound after the arguments": "def g(x): return a, x\nreturn g(a := b)",
    "passed before a walrus": "return apply(lambda x: a, a := 1)",
    "defaults are early": "def g(x=a, *, y=b): return x, y, a\na = b = 0\nreturn g(), g(1, y=2)",
    "recursion": "def g(n, step=b): return a if n < 1 else step + g(n - 1)\nreturn g(3, 10)",
    "mutual recursion": """
        def even(n): return a if n == 0 else odd(n - 1)
        def odd(n, bonus=b): return bonus if n == 0 else even(n - 1)
        return even(4), even(3)
    """,
    "shadowed capture": "def g(): return a\ndef h(a): return a, g()\nreturn h(b)",
    "three deep": """
        def g(x, z=b):
            def h(y=x): return a, y, z if x == 0 else g(0)
            return h()
        a += 1
        return g(5)
    """,
    "in a loop": """
        total = 0
        for i in range(3):
            def g(x, j=i): return x + i * j + total
            total += g(a) + apply(g, b) + repeat(a, 2, g=lambda x: x * i)
        return total
    """,
    "passed to a nested function": """
        def twice(g): return g(g(1))
        first = twice(lambda x: x + a)
        a = b
        return first, twice(lambda x: x + a)
    """,
    "kept once settled": "a += 1\ng = keep(lambda: a)\nb = 0\nreturn g()",
    "returned": "def adder(n): return lambda x: x + n + b\ng = adder(a)\nreturn g(1), adder(2)(3)",
    "chosen": "if a:\n g = lambda: b\nelse:\n g = lambda: -b\nreturn g()",
    "redefined": "def g(): return 1\nx = g()\ndef g(): return a\nreturn x, g()",
    "two on a line": "g, h = (lambda: a), (lambda: b)\nreturn g(), h()",
    "given to a builtin": "return max(a, b, key=lambda x: -x * a)",
    "missing argument": "def g(x, y, *, z): pass\ng(z=a)",
    "extra argument": "def g(x=1): pass\ng(a, b)",
    "positional only": "def g(x, /): pass\ng(x=a)",
    "argument twice": "g = lambda x: x\ng(a, x=b)",
}


def program(body):
    return define(f"{HELPERS}def f(a, b):\n{textwrap.indent(textwrap.dedent(body), '    ')}")


@pytest.mark.parametrize("name", PROGRAMS)
def test_closures_as_python_functions(name):
    assert_same(program(PROGRAMS[name]), (2, 7), (0, -1))


@pytest.mark.parametrize("name", PROGRAMS)
def test_closures_as_graphs(name, monkeypatch):
    """Each call of a nested function runs its graph, as it does once compiled."""
    call_in_python = Call.compute

    def call(self, callee, *arguments):
        if not isinstance(definition := getattr(callee, "definition", None), LocalFunction):
            return call_in_python(self, callee, *arguments)
        verify(graph := build_graph(definition))
        indices = definition.bind(len(arguments) - len(self.keywords), self.keywords)
        return interpret(graph, [(*arguments, *callee.captured)[index] for index in indices])

    monkeypatch.setattr(Call, "compute", call)
    assert_same(program(PROGRAMS[name]), (2, 7), (0, -1))


@pytest.mark.parametrize(
    "body",
    [
        "def g(): return k\nif a:\n k = 1\nreturn g()",
        "def g(): return h()\nif a: g()\ndef h(): return 1\nreturn g()",
        "if a:\n def g(): return 1\nreturn g()",
        "def g(): return 1\nif a: del g\nreturn g()",
        "g = keep(lambda: b)\nif a: del b\nreturn g()",
        "c = sum(b for _ in 'xy')\nif a: del b\nreturn b + c",
        "try: 1 // a\nexcept Exception as e: b = ''.join(str(e) for _ in 'xy')\nreturn b",
    ],
)
def test_a_variable_that_nested_functions_read_may_have_no_value(body):
    assert_same(program(body), (2, 7), (0, 7))


@pytest.mark.parametrize(
    "body",
    [
        "def g(): return a\nh = g\na = 1\nreturn h()",
        "h = keep(lambda: a)\na = 1\nreturn h()",
        "h = keep_indirectly(lambda: a)\na = 1\nreturn h()",
        "h = wrap(lambda: a)\na = 1\nreturn h()",
        "while a < 9:\n a += 1\n if a == 8: h = keep(lambda: a)\nreturn h()",
        "return [g() for g in [lambda: i for i in range(a)]]",
    ],
)
def test_a_function_that_is_kept_sees_its_variables_change(body):
    assert_same(program(body), (2, 7))


def test_a_nested_function_cannot_hand_out_a_variable_that_changes():
    outer = build_graph(program("def g(): return lambda: a\nh = g()\na = 1\nreturn h()"))
    values = (getattr(node, "value", None) for node in outer.graph.nodes())
    (closure,) = (value for value in values if isinstance(value, MakeClosure))
    assert "reads 'a', which may change" in str(refusal(closure.definition))


def test_a_nested_function_sees_constants_from_further_out():
    def make(scale):
        def f(x):
            return (lambda: x * scale)()

        return f

    graph = build_graph(make(3))
    assert outcome(lambda x: interpret(graph, [x]), (2,)) == outcome(make(3), (2,))
