"""Each program runs in three processes, with `V` as 1, 1 and 2, and must give what CPython does.

The second run must hit. The third must miss if the compiler reads `V`, and else hit.
"""

import textwrap

import pytest

from cfg.ir.values import MAX_TUPLE_ITEMS
from hoopl._reads import LONGEST_TUPLE, Reach, Read
from hooplc.caching.fingerprints import Uncacheable
from hooplc.caching.traces import Trace
from lower.runtime.loading import Image
from tests.conftest import Folder

PRELUDE = """
import abc, builtins, collections, enum, functools, math, sys, threading, types
from dataclasses import dataclass, make_dataclass
import numpy as np
import hooplc
V = int(sys.argv[1])
def pick(*choices): return choices[V - 1]
def one(x=0): return x + 1
def two(x=0): return x + 2
def adder(k): return lambda x: x + k
def Class(*bases, **members): return type("Class", bases, members)
def Module(**members): return vars(made := types.ModuleType("made")).update(members) or made
Frozen = make_dataclass("Frozen", ["k"], frozen=True)
Open = types.SimpleNamespace
arguments, options, expected = (), {}, None
"""
EXTENDING = """
from cfg import Assign, Attribute, Const
from hooplc.extend import PIPELINE, Effect, Stage, Table, operation
def giving(value):
    return lambda node, facts: node.with_value(Const(value())) if type(node) is Assign else None
"""
DRIVER = """
import sys, pathlib, warnings
warnings.simplefilter("error")
def outcome(function, arguments):
    try:
        return repr(function(*arguments))
    except Exception as error:
        return f"{type(error).__name__}: {error}"
for path in sorted(pathlib.Path().glob("case_*.py")):
    case = __import__(path.stem)
    compiled = case.hooplc.jit(case.f, cache=True, **case.options)
    got, want = outcome(compiled, case.arguments), outcome(case.expected or case.f, case.arguments)
    how = "miss" if compiled._compilations else "hit"
    print(path.stem, how if got == want else ascii(f"{got}, not {want}"))
print("compiler", "cfg" in sys.modules or "typeinfer" in sys.modules)
"""

READ_WHEN_COMPILING = {
    "global": "f = lambda: V",
    "zero's sign": "K = pick(0.0, -0.0); f = lambda: K",
    "NaN's sign": "K = pick(math.nan, -math.nan); f = lambda: math.copysign(1, K)",
    "NumPy scalar": "K = np.float32(V); f = lambda: K",
    "dtype": "K = np.dtype(pick('f4', 'i4')); f = lambda: np.zeros(1, K)",
    "slice and range": "S, R = slice(V), range(V); f = lambda: ((5, 6, 7)[S], len(R))",
    "built-in": "builtins.a_setting = V; f = lambda: a_setting",
    "global that hides a built-in": "if V == 2: abs = one\nf = lambda: abs(-5)",
    "cell": "f = adder(V); arguments = (1,)",
    "module named as a library's": "__name__ = 'signal'; f = lambda: V",
    "callee's cell": "g = adder(V); f = lambda: g(1)",
    "callee's code": "g = lambda x: x; g.__code__ = pick(one, two).__code__; f = lambda: g(1)",
    "argument's cell": "f = lambda g: g(1); arguments = (adder(V),)",
    "nested function's global": "def f():\n g = lambda: V\n return g()",
    "default": "g = lambda a, b=V: b; f = lambda: g(0)",
    "keyword default": "g = lambda *, b=V: b; f = lambda: g()",
    "jitted callee": "g = hooplc.jit(adder(V)); f = lambda: g(0); expected = lambda: V",
    "module": "M = Module(inner=Module(k=V)); f = lambda: M.inner.k",
    "module in a variable": "M = Module(k=V)\ndef f():\n m = M\n return m.k",
    "lazy module": "M = Module(__getattr__=lambda name: getattr(Open(k=V), name)); f = lambda: M.k",
    "library's module": "sys.a_setting = V; f = lambda: sys.a_setting",
    "library's function": "g = pick(math.sin, math.cos); f = lambda: g(1.0)",
    "NumPy's function": "g = pick(np.sum, np.mean); f = lambda: g(np.ones(2))",
    "ufunc's method": "g = pick(np.add, np.multiply).reduce; f = lambda: g(np.ones(2))",
    "library's object": "I = np.finfo(pick('f4', 'f8')); f = lambda: I.bits",
    "class": "C = Class(Class(k=V)); f = lambda: C.k",
    "metaclass": "C = Class(type, k=V)('C', (), {}); f = lambda: C.k",
    "class as an argument": "f = lambda c: c.k; arguments = (Class(k=V),)",
    "exception's class": "E = pick(KeyError, Class(OSError))\ndef f(): raise E('no')",
    "frozen field": "S = Frozen(Frozen(V)); f = lambda: S.k.k",
    "frozen function": "S = Frozen(adder(V)); f = lambda: S.k(1)",
    "frozen no longer": "S = pick(Frozen(1), Open(k=2)); f = lambda: S.k",
    "item of a tuple": "T = (0, (adder(V),)); f = lambda: T[1][0](1)",
    "frozenset": "S = frozenset({V, 7}); f = lambda x: x in S; arguments = (1,)",
    "bound function": "g = types.MethodType(lambda s: V, Open()); f = lambda: g()",
    "bound object": "g = types.MethodType(lambda s: s.k, Frozen(V)); f = lambda: g()",
    "method": "O = Class(Class(m=lambda s: V))(); f = lambda: O.m()",
    "static method": "O = Class(m=staticmethod(pick(one, two)))(); f = lambda: O.m()",
    "class method": "O = Class(k=V, m=classmethod(lambda c: c.k))(); f = lambda: O.m()",
    "method of a class": "C = Class(k=V, m=classmethod(lambda c: c.k)); f = lambda: C.m()",
    "property": "O = Class(p=property(pick(lambda s: 1, lambda s: 2)))(); f = lambda: O.p",
    "callable object": "O = Class(__call__=pick(lambda s: 1, lambda s: 2))(); f = lambda: O()",
    "partial's function": "g = functools.partial(pick(one, two), 1); f = lambda: g()",
    "partial's argument": "g = functools.partial(one, V); f = lambda: g()",
    "partial's keyword": "g = functools.partial(one, x=V); f = lambda: g()",
    "partial's new keyword": "g = functools.partial(one, **pick({}, {'x': 5})); f = lambda: g()",
    "member's value": "E = enum.Enum('E', {'A': V}); f = lambda: E.A.value",
    "member's number": "E = enum.IntEnum('E', {'A': V}); f = lambda: E.A + 0",
    "member's alias": "E = enum.Enum('E', {'A': 1, 'B': V}); f = lambda: E.A == E.B",
    "members' types": """
        E = enum.Enum('E', {'A': pick(1, 1.5), 'B': pick(2, 2.5)})
        f = lambda c: (E.A if c else E.B).value; arguments = (True,)""",
    "fields' order": """
        P = collections.namedtuple('P', pick('x y', 'y x'))
        f = lambda p: p.x; arguments = (P(1, 2),)""",
    "field's default": "P = collections.namedtuple('P', 'x', defaults=[V]); f = lambda: P()",
    "base class": "B = Class(); O = pick(Class(), Class(B))(); f = lambda: isinstance(O, B)",
    "registered class": """
        A = Class(abc.ABC); A.register(pick(int, float))
        f = lambda x: isinstance(x, A); arguments = (1,)""",
    "union": "U = pick(int, float) | None; f = lambda x: isinstance(x, U); arguments = (1,)",
    "identity": "A = []; B = pick(A, []); f = lambda: A is B",
    "attribute's type": "S = Open(k=pick(1, 1.5)); f = lambda: S.k",
    "item's type": "D = {'k': pick(1, 1.5)}; f = lambda: D['k']",
    "items' type": "L = [pick(1, 1.5)]; f = lambda i: (L[i], sum(L)); arguments = (0,)",
    "stored function": "D = {0: pick(one, two)}; f = lambda: D[0](1)",
    "stored array's rank": "S = Open(a=np.ones((2,) * V)); f = lambda: S.a.ndim",
    "list given to NumPy": "L = [[pick(1, 1.5)]]; f = lambda: np.cumsum(L)",
    "list as a shape": "L = [2] * V; f = lambda: np.broadcast_to(1, L).ndim",
    "array's dtype": "A = np.ones(2, pick('i4', 'f4')); f = lambda: A[1]",
    "array's length": "A = np.ones(V); f = lambda: len(A)",
    "array's layout": "A = np.arange(4)[::V]; f = lambda: A[1]",
}
READ_WHEN_RUNNING = {
    "sorted by a key": "L = [V, 5]; f = lambda n: sorted(L, key=lambda v: n - v); arguments = (1,)",
    "unpacked types": "L = pick([1, 1.5], [1.5, 1])\ndef f():\n a, b = L\n return a",
    "list that NumPy rejects": """
        L = [pick(-1, 1), -1]; f = lambda a: np.reshape(a, L); arguments = (np.ones(3),)""",
    "unused global": "f = lambda: 0",
    "unused default": "g = lambda a=V: a; f = lambda: g(0)",
    "dict": "D = {'k': V, V: pick(None, '')}; f = lambda: D['k']",
    "list": "L = [V] * V; f = lambda i: (L[i], len(L), max(L), 2 in L); arguments = (0,)",
    "text in a list": "L = [str(V)]; f = lambda: L[0]",
    "long tuple": "T = (V,) * 2000; f = lambda i: T[i]; arguments = (0,)",
    "set": "S = {V}; f = lambda: 1 in S",
    "long list given to NumPy": "L = [V] * 10 * V; f = lambda: np.cumsum(L)",
    "attribute": "S = Open(inner=Open(k=V), lock=threading.Lock()); f = lambda: S.inner.k",
    "function's attribute": "one.k = V; f = lambda: one.k",
    "member's attribute": "E = enum.Enum('E', 'A'); E.A.k = V; f = lambda: E.A.k",
    "frozen class's subclass": "S = Class(Frozen)(0); S.more = V; f = lambda: S.more",
    "list in a frozen object": "S = Frozen([V]); f = lambda: S.k[0]",
    "bound object's attribute": "g = types.MethodType(lambda s: s.k, Open(k=V)); f = lambda: g()",
    "partial's list": "g = functools.partial(lambda items: items[0], [V]); f = lambda: g()",
    "array": "A = np.full(3, V); f = lambda: A[-1]",
    "store into an array": """
        S = Frozen(np.zeros(1))
        def f(): S.k[0] += 1; return S.k[0]
        expected = lambda: np.float64(1) if S.k[0] else None""",
    "returned object": """
        O = Class(__repr__=lambda s: str(id(s)))(); T = (O, [O])
        f = lambda: T""",
    "exception's argument": "L = [V]\ndef f(): raise ValueError(L)",
}
EXTENSIONS = {
    "rule's array": "A = np.array([V]); options = {'rules': [giving(lambda: int(A[0]))]}",
    "rule's string": "M = Module(k=V); options = {'rules': [giving(lambda: getattr(M, 'k'))]}",
    "rule's method": """
        O = Class(k=V, get=lambda s: s.k)()
        options = {'rules': [giving(types.MethodType(lambda s: s.get(), O))]}""",
    "rule's secretive object": """
        @dataclass(slots=True)
        class Secretive:
            k: int
            def __reduce__(self): return Secretive, (0,)
        S = Secretive(V); options = {'rules': [giving(lambda: S.k)]}""",
    "rule that looks into a constant": """
        def rule(node, facts):
            match node:
                case Assign(_, Attribute(Const(owner), name)):
                    return node.with_value(Const(getattr(owner, name)))
        S = Open(k=V); f = lambda: S.k; options = {'rules': [rule]}""",
    "callee's rule": "g = hooplc.jit(f, rules=[giving(lambda: V)]); f = lambda: g()",
    "stage": """
        def stage(function, job):
            rule = giving(lambda: V)
            return function.with_graph(function.graph.map_nodes(lambda n: rule(n, None) or n))
        options = {'pipeline': PIPELINE.insert_before('specialise', Stage('mine', stage))}""",
    "table": """
        table, D = Table(), {0: V}
        table.resolves(one)(lambda request: request.known(D[0]))
        f = lambda: one(); options = {'tables': [table]}""",
    "expansion": """
        L = [V]; g = operation(int, result=int, expand=lambda m, x: x * L[0])(lambda x: 0)
        f = lambda x: g(x); arguments = (1,); expected = lambda x: V""",
    "vectorized callee": "g = hooplc.vectorize(adder(V)); f = lambda: g(0)",
    "vectorized callee's type": """
        g = hooplc.vectorize(adder(pick(1, 0.5)))
        f = lambda: g(np.arange(2)); expected = None""",
    "what an earlier compile read too": """
        g, I = adder(V), np.iinfo(pick('i1', 'i2'))
        f = lambda: g(0) if I.bits == 8 * V else 0; hooplc.jit(f)()""",
    "folded meaning": "L = [V]; g = operation(int, result=int)(lambda x: L[0]); f = lambda: g(1)",
}
EXTENSIONS_WHEN_RUNNING = {
    "meaning with an effect": """
        L = [V]; g = operation(int, result=int, effect=Effect.WRITES)(lambda x: L[0])
        f = lambda: g(1)""",
}


def run_three_times(path, prelude, cases):
    """For each case, how each run went; and under "compiler", whether each run loaded it."""
    folder, names = Folder(path), {"compiler": "compiler"}
    for number, (name, text) in enumerate(cases.items()):
        folder.write(f"case_{number}.py", prelude + textwrap.dedent(text))
        names[f"case_{number}"] = name
    folder.write("driver.py", DRIVER)
    outcomes = {name: [] for name in names.values()}
    for seed, value in enumerate("112"):
        done = folder.python("driver.py", value, PYTHONHASHSEED=str(seed))
        assert (done.returncode, done.stderr) == (0, "")
        for case, outcome in (line.split(" ", 1) for line in done.stdout.splitlines()):
            outcomes[names[case]].append(outcome)
    return outcomes


def unexpected(outcomes, when_compiling, when_running):
    expected = dict.fromkeys(when_compiling, "miss") | dict.fromkeys(when_running, "hit")
    return {k: outcomes[k] for k, last in expected.items() if outcomes[k] != ["miss", "hit", last]}


def test_an_entry_depends_on_what_was_read_and_no_more(tmp_path):
    outcomes = run_three_times(tmp_path, PRELUDE, READ_WHEN_COMPILING | READ_WHEN_RUNNING)
    assert unexpected(outcomes, READ_WHEN_COMPILING, READ_WHEN_RUNNING) == {}
    assert outcomes["compiler"] == ["True", "False", "True"]


def test_an_entry_depends_on_all_that_an_extension_reaches(tmp_path):
    prelude = PRELUDE + EXTENDING + "f = lambda: 0; expected = lambda: V\n"
    outcomes = run_three_times(tmp_path, prelude, EXTENSIONS | EXTENSIONS_WHEN_RUNNING)
    assert unexpected(outcomes, EXTENSIONS, EXTENSIONS_WHEN_RUNNING) == {}


def test_every_tuple_that_the_compiler_takes_apart_is_in_the_digest():
    assert LONGEST_TUPLE >= MAX_TUPLE_ITEMS


def test_an_extension_that_imports_as_it_runs_has_no_digest():
    def ours():
        import cfg  # noqa: F401

    def theirs():
        import settings  # noqa: F401

    assert Trace([Reach(ours)]).digest
    with pytest.raises(Uncacheable, match="theirs imports a module"):
        assert Trace([Reach(theirs)]).digest


def test_an_object_that_raises_when_it_is_described_has_no_digest():
    class Shy:
        def __repr__(self):
            raise RuntimeError

    with pytest.raises(Uncacheable, match="cannot be described"):
        assert Trace([Reach({Shy()})]).digest


def test_an_object_that_came_by_no_recorded_read_is_never_copied():
    class Settings:
        k = 1

    for stray in (Settings(), Settings, [1], lambda: 0):
        with pytest.raises(Uncacheable, match="no other process can find"):
            Trace([]).dump_image(Image(b"", (), (stray,), ()))
    trace = Trace([])
    assert trace.record(Read(getattr, (Settings(), "k"), None)) == 1
    with pytest.raises(Uncacheable, match="no other process can find"):
        assert trace.digest
