"""Instances: where their attributes get their types, and that they stay Python's own objects."""

import copy
import gc
import sys
import traceback
import weakref
from dataclasses import dataclass

import numpy as np
import pytest

import hooplc
from hoopl import _reads
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal


class Box:
    made = 0

    def __init__(self, content):
        self.content = content

    def put(self, content):
        self.content = content

    def counted(self):
        Box.made += 1
        return self.__class__(self.made)

    def __eq__(self, other):
        return type(other) is Box and repr(self.content) == repr(other.content)

    def __repr__(self):
        return f"Box({self.content!r})"


@dataclass(slots=True)
class Pair:
    left: object
    right: object = None


def result_type(text, *arguments):
    function = one_liner(text, "ab"[: len(arguments)], Box=Box, Pair=Pair)
    return str(hooplc.jit(function, backend="interpreter").compile_for(*arguments).result_type)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Box(1).content", "int"),
        ("b = Box(None); b.put(2.5); b.content", "float | None"),
        ("b = Box([]); b.content.append('x'); b.content", "list[str]"),
        ("xs = []; b = Box(xs); xs.append(1); b.content", "list[int]"),
        ("xs = []; Box(xs).content.append(1); xs", "list[int]"),
        ("Pair(1, Pair(2)).right", "Pair | None"),
        ("b = Box(Pair(1.5)); b.content.left", "float"),
        ("b = Box(0); b.put(0.5); b.content", "int | float"),
        ("b = Box(0); b.put('x'); b.content", "object"),
        ("Box(None).content", "object"),
        ("b = Box(1); f = b.put; f(2); b.content", "object"),
        ("Box(np.ones(2)).content", "float64[::1]"),
    ],
)
def test_the_type_of_an_attribute_comes_from_the_whole_program(text, kind):
    assert result_type(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        "b = Box(1); [b.put][0](0.5); b.content",
        "b = Box(1); [lambda: b.put('x')][0](); b.content",
        "b = Box(1); [b, 1, G][0].put(0.5); b.content",
        "b = Box(1); [b, 1, G][0].content = 0.5; b.content",
        "p = Pair(Box(1)); G[0](p); p.left.content",
        "Box(0.5); b = Box(1); np.arange(3)[b.content], len(range(b.content)), min(b.content, 2)",
        "b = Box([1]); b.content.append('x'); b.content[1]",
        "b = Box(1); setattr(b, G[1], 2j); b.content",
    ],
)
def test_what_other_code_assigns_is_read_as_it_is(text):
    outside = [lambda pair: pair.left.put("changed"), "content"]
    assert_agrees(one_liner(text, "", Box=Box, Pair=Pair, G=outside), ())


def test_an_argument_is_compiled_for_by_what_it_holds():
    compiled = hooplc.jit(one_liner("b.put(b.content * 2); b", "b"))
    values = 1, 1.5, "a", [1], 2, Box(3).content, np.ones(1), ["x"], 2.5
    for value in values * 2:
        assert compiled(box := Box(copy.copy(value))) is box and box == Box(value * 2)
    assert len(compiled._compilations) == 6


def test_an_instance_that_holds_its_own_kind_is_compiled_for_by_the_first_few():
    def last(pair):
        while pair.right is not None:
            pair = pair.right
        return pair.left

    def chain(values):
        return Pair(values[0], chain(values[1:]) if values[1:] else None)

    compiled = hooplc.jit(last)
    assert [compiled(chain(each)) for each in ([1] * 200, [1, 2], [1, 0.5])] == [1, 2, 0.5]
    with pytest.raises(TypeError, match=r"\.left gave str this time, but was compiled to give int"):
        compiled(chain([1] * 200 + ["x"]))


def test_an_entry_tests_nested_instances_without_python(monkeypatch):
    def sample(number):
        ring = Pair({"key": (Box(number), 1)}, [Box(2), None])
        ring.right.append(Box(ring))
        return [ring, Pair({}, [])]

    compiled = hooplc.jit(one_liner("pairs[0].left['key'][0].content", ["pairs"]))
    assert [compiled(sample(each)) for each in (1, 1.5)] == [1, 1.5]
    monkeypatch.setattr(_reads, "_survey", None)
    assert compiled(sample(2.5)) == 2.5


@pytest.mark.parametrize("prepare", [vars, copy.copy, lambda box: delattr(box, "content")])
def test_an_instance_may_keep_its_attributes_anywhere(prepare):
    def shifted(box):
        box.content += 1.0
        box.extra = box.content
        return box.extra, list(box.__dict__)

    def arguments():
        prepare(box := Box(1.5))
        return (box if hasattr(box, "content") else Pair(1),)

    assert_agrees(shifted, lambda: (Box(0.5),), arguments, backends=["llvm"])


def test_attributes_are_in_the_order_of_their_first_assignment():
    source = """
        class Late:
            def fill(self, first):
                if first:
                    self.a = 1
                self.b, self.a = 2, 3
        def make(first):
            (late := Late()).fill(first)
            return late
    """
    compiled = hooplc.jit(define(source))
    assert [list(vars(compiled(first))) for first in (True, False)] == [["a", "b"], ["b", "a"]]


def test_a_float_that_something_else_holds_is_not_overwritten():
    box = Box(float("1.5"))
    kept = box.content
    hooplc.jit(one_liner("b.content += 1.0; b.content += 1.0", "b"))(box)
    assert (kept, box.content) == (1.5, 3.5)


def test_a_class_can_count_its_instances():
    text = "before = Box.made; Box(1).counted().counted().content - before, Box.made - before"
    assert_agrees(one_liner(text, "", Box=Box), (), ())
    assert "assignment to an attribute" in refusal(one_liner("Box.other = 1", "", Box=Box))


@pytest.mark.parametrize("nogil", [False, True])
def test_cycles_are_collected_and_no_reference_is_lost(nogil):
    def ring(marker, fails):
        first = Box(Pair(marker))
        first.content.right = first
        return 1 // (1 - fails)

    compiled, marker = hooplc.jit(ring, nogil=nogil), Box(0)
    compiled(marker, 0)
    gc.collect()
    before = sys.getrefcount(marker)
    compiled(marker, 0)
    with pytest.raises(ZeroDivisionError):
        compiled(marker, 1)
    gc.collect()
    assert sys.getrefcount(marker) == before


def test_a_class_is_freed_with_the_code_that_uses_it():
    function = define("class Local:\n def __init__(self): self.x = 1\ndef f(): return Local().x")
    assert hooplc.jit(function)() == 1
    reference = weakref.ref(function.__globals__["Local"])
    del function
    gc.collect()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_traceback_has_only_the_users_frames(backend):
    source = "class C:\n def __init__(self, n): self.x = 1 // n\ndef make(n): return C(n)"
    with pytest.raises(ZeroDivisionError) as caught:
        hooplc.jit(define(source), backend=backend)(0)
    assert [each.name for each in traceback.extract_tb(caught.tb)][1:] == ["make", "__init__"]


def test_a_fault_in_a_constructor_is_reported_where_it_is():
    source = "class C:\n def __init__(self, n): self.x = n if n else ''\ndef make(n): return C(n)"
    message = refusal(define(source), 1)
    assert "self.x = n if n else ''" in message and "written by the compiler" not in message
    message = refusal(one_liner("Pair(1, 2, 3)", "", Pair=Pair))
    assert "too many positional" in message and "Pair(1, 2, 3)" in message.splitlines()[2]


def test_operators_are_picked_by_pythons_rules():
    source = """
        class A:
            def __add__(self, other): return "A+" if isinstance(other, (A, int)) else NotImplemented
            def __lt__(self, other): return "A<"
        class B(A):
            def __radd__(self, other): return "+B"
            def __gt__(self, other): return "B>"
        class C:
            def __radd__(self, other): return "+C"
            def __sub__(self, other): return "C-" if other.sign else NotImplemented
            def __eq__(self, other): return super().__eq__(other)
        class D:
            def __init__(self, sign): self.sign = sign
            def __rsub__(self, other): return "-D"
        def f(n):
            a, b, c = A(), B(), C()
            a += 1
            sums = a, A() + b, b + b, A() + c, n + c, c + c if n else 0
            return sums, A() < b, n > A(), c == c, c == a, c != A(), c - D(n), vars(D(n))
    """
    assert_same_as_cpython(define(source), (0,), (1,))


def test_an_array_in_an_attribute_is_pinned_only_if_other_code_can_run():
    def rules(text):
        compilation = hooplc.jit(one_liner(text, "b")).compile_for(Box(np.ones(2)))
        return [rewrite.rule for rewrite in compilation.rewrites]

    assert "skip_pin" in rules("b.content[0] += b.content[1]")
    assert "skip_pin" not in rules("a = b.content; print(b); a[0]")
    assert "skip_pin" not in rules("b.content")


def test_what_python_passes_may_be_a_method_an_iterator_or_an_exception():
    def use(put, items, error):
        put(next(items))
        return list(items), error.args

    box = Box(0)
    got = hooplc.jit(use)(box.put, (x for x in "ab"), KeyError(1))
    assert (got, box.content) == ((["b"], (1,)), "a")


def test_callable_instances_share_their_route():
    scaler = define("class S:\n def __call__(self, x): return 2 * x\ndef make(): return S()")
    compiled = hooplc.jit(lambda f, x: f(x))
    kept = [scaler() for _ in range(20)]
    for value in 1, 1.0, 1j, True, np.int8(1), np.float32(1):
        assert all(compiled(each, value) == 2 * value for each in kept)
    assert len(compiled._routes) <= 12


def test_the_cache_keeps_code_with_instances_and_generators(folder):
    script = """
        import sys, warnings, hooplc
        from dataclasses import dataclass, field
        warnings.simplefilter("error")
        @dataclass
        class Bag:
            size: int
            items: list = field(default_factory=list)
            def __iter__(self):
                yield from range(self.size)
        @hooplc.jit(cache=True)
        def total(bag):
            return sum(x for x in bag) + Bag(1).size
        print(total(Bag(4)), "typeinfer" in sys.modules)
    """
    assert [folder.output_of(script).split() for _ in range(2)] == [["7", "True"], ["7", "False"]]
