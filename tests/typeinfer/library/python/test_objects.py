import math
from dataclasses import make_dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_what_can_change_is_read_each_time(backend):
    settings, items, named = SimpleNamespace(inner=SimpleNamespace(step=1.0)), [1, 2], {"k": "a"}
    text = 'S.inner.step, L[-1], len(L), sum(x for x in L), max(L), 3 in L, D["k"], np.array(L)[-1]'
    compiled = hooplc.jit(one_liner(text, "", S=settings, L=items, D=named), backend=backend)
    assert compiled() == (1.0, 2, 2, 3, 2, False, "a", 2)
    settings.inner.step, named["k"] = 0.5, "b"
    items.append(3)
    assert compiled() == (0.5, 3, 3, 6, 3, True, "b", 3)
    settings.inner.step = 1
    with pytest.raises(
        TypeError, match=r"\.step gave int this time, but was compiled to give float"
    ):
        compiled()


def test_a_missing_item_raises_as_it_would():
    assert_agrees(one_liner("L[i], D[i]", "i", L=[1.0, 2.0], D={0: 5}), (0,), (1,), (2,))


def test_items_of_different_types_are_objects_unless_the_index_is_constant():
    assert_agrees(
        one_liner('a, b = L; a, b, L[1], D["n"]', "", L=[1, 2.0], D={"n": 1, "x": 0.5}), ()
    )
    assert_agrees(one_liner("L[i]", "i", L=[1, 2.0]), (0,), (1,))


def test_a_module_in_a_variable():
    assert_agrees(one_liner("xp = M; xp.sqrt(x) * xp.pi", "x", M=math), (2.0,))
    assert_agrees(one_liner("total = np.add.reduce; total(a)", "a"), (np.ones(2),))


def test_a_function_in_an_attribute():
    frozen = make_dataclass("Model", ["f"], frozen=True)(math.sin)
    names = {"FROZEN": frozen, "OPEN": SimpleNamespace(f=math.cos)}
    assert_agrees(one_liner("f = OPEN.f; FROZEN.f(x) + f(x)", "x", **names), (2.0,))
    assert "assign it to a variable" in refusal(one_liner("OPEN.f(x)", "x", **names), 2.0)


def test_a_property_is_compiled_and_never_run_by_the_compiler():
    function = define("""
        class Meter:
            @property
            def reading(self):
                COUNT[0] += 1
                return COUNT[0]
        COUNT, METER = np.zeros(1), Meter()
        def read():
            return METER.reading
    """)
    compiled = hooplc.jit(function)
    assert [compiled(), compiled()] == [1, 2]


@pytest.mark.parametrize("text", ["G[0]", "G + 1", "len(G)", "np.sum(G)", "G.shape", "sum(G)"])
@pytest.mark.parametrize("make", [np.ma.array, lambda a: a.view(np.matrix)])
def test_a_subclass_of_ndarray_is_refused_by_name(text, make):
    value = make(np.ones((2, 2)))
    assert type(value).__name__ in refusal(one_liner(text, "", G=value)).splitlines()[0]
    assert type(value).__name__ in refusal(one_liner(text, "G"), value).splitlines()[0]


def test_no_hook_on_attributes_is_run_by_the_compiler():
    reads = []

    class Logged:
        __set__ = None

        def __get__(self, instance, owner):
            reads.append(instance)
            return 1

    class Described:
        step = Logged()

    class Intercepted:
        def __getattribute__(self, name):
            reads.extend([name] * (name == "step"))
            return object.__getattribute__(self, name)

    described, intercepted = Described(), Intercepted()
    vars(described)["step"] = vars(intercepted)["step"] = 1
    hooplc.jit(one_liner("S.step", "", S=described)).compile_for()
    assert "the attribute .step" in refusal(one_liner("S.step", "", S=intercepted))
    assert not reads


CHANGING = """
    import collections, dataclasses, enum, functools
    @dataclasses.dataclass(frozen=True)
    class Frozen:
        field: int = 0
        @functools.cached_property
        def cached(self): return 1
    class Extended(Frozen): pass
    class Thawed(Frozen): __setattr__ = object.__setattr__
    class Labelled(collections.namedtuple("Labelled", "x")): pass
    class Planet(enum.Enum): EARTH = 1
    class Weighed(enum.Enum):
        ONE = 1
        @enum.property
        def value(self): return self.k
    class Matching(enum.Enum):
        ONE = 1
        def __eq__(self, other): return self.k == 1
        __hash__ = None
    S = {}
    def read(): return {}
"""


@pytest.mark.parametrize(
    ("made", "name", "text"),
    [
        ("Extended()", "k", "S.k"),
        ("Thawed()", "field", "S.field"),
        ("Frozen()", "cached", "S.cached"),
        ("Labelled(5)", "k", "S.k + S.x"),
        ("Planet.EARTH", "k", "S.k"),
        ("Weighed.ONE", "k", "S.value"),
        ("Matching.ONE", "k", "S == S"),
        ("lambda: 0", "k", "S.k"),
    ],
)
def test_an_attribute_that_can_change_is_read_at_each_call(made, name, text):
    function = define(CHANGING.format(made, text))
    compiled, results = hooplc.jit(function), []
    for value in (1, 2):
        vars(function.__globals__["S"])[name] = value
        results.append(compiled())
        assert results[-1] == function()
    assert results[0] != results[1]


def test_a_field_that_a_subclass_inherits_is_still_a_constant():
    function = define(CHANGING.format("Extended(1)", "(2.5, 'text')[S.field]"))
    assert hooplc.jit(function)() == "text"


@pytest.mark.parametrize(
    "body",
    [
        "def __getattr__(self, name): return 1",
        "k = functools.cached_property(lambda self: 1)",
        "k = type('Odd', (property,), {'__get__': lambda *_: 2})(lambda self: 1)",
    ],
)
def test_an_attribute_that_other_code_computes_is_read_by_the_interpreter(body):
    function = define(f"import functools\nclass C: \n {body}\nS = C()\ndef read(): return S.k")
    assert_agrees(function, ())
