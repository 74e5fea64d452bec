"""Containers, text and objects of no known type, held to CPython."""

import array
import bisect
import contextlib
import copy
import gc
import heapq
import itertools
import sys
import tracemalloc
from collections import Counter, OrderedDict, UserList, defaultdict, deque
from datetime import date
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import assert_agrees, define, one_liner, over, refusal

NAMES = {
    "Counter": Counter, "OrderedDict": OrderedDict, "array": array, "bisect": bisect,
    "defaultdict": defaultdict, "deque": deque, "heapq": heapq, "itertools": itertools,
}  # fmt: skip
VALUES = {
    "n": 3, "x": 2.5, "s": " naïve, b\U0001f40d c", "a": np.array([0.5, -1.0, 2.0]),
    "k": np.array([2, 0, 1]), "xs": [3, 1, 2], "none": [], "mixed": [1, 2.5, "c", None],
    "rows": [[1.0], [], [2.0, 3.0]], "d": {"p": 1, "q": 2}, "pairs": [(2, "b"), (1, "a")],
    "raw": b"ab\xff", "buffer": bytearray(b"xy"), "reals": array.array("d", [1.5, 2.5]),
    "held": [Fraction(1, 3), Fraction(5, 2)], "long": tuple(range(2000)),
    "sums": defaultdict(int, {1: 0.5}), "times": [np.timedelta64(1, "s"), np.timedelta64(1, "m")],
}  # fmt: skip

LINES = [
    "xs[-1], xs[k[0]], xs[True], xs[::-1], xs + [n], 2 * xs, len(xs), not xs, n in xs, xs == [n]",
    "xs[n]",
    "xs[-4] = 1",
    "none.pop()",
    "none.append(x); none += 'ab'; none[0] * 2, sum(none[:1]), max(none[1:])",
    "[m for m in mixed if m is not None and not isinstance(m, str)], mixed[0] + mixed[1]",
    "xs.sort(key=lambda v: v % n); del xs[0]; xs.insert(0, 9); xs.extend(v for v in range(n)); xs",
    "out = [1]; out.extend(v for v in (2, 2, 1) if v not in out); out",
    "rows[1].append(x); rows.append([x] * n); [sum(r) for r in rows], min(rows[2]), rows[3][0]",
    "first, *rest = xs; (p, q), r = pairs; *_, last = (n, x); first, rest, p, q, r, last",
    "p, q = xs",
    "list(reversed(xs)), [v for v in reversed(d)], [v + i for i, v in enumerate(reversed(xs))]",
    "dict(pairs)[1], {v: key for key, v in d.items()}, {**d, 'r': n}, d | {'z': 0}, d.get('z')",
    "d['z']",
    "d.setdefault('r', n); d.update(z=0); d.pop('p'), d.popitem(), sorted(d), max(d, key=d.get)",
    "view = (t := {}).values(); t[n] = x; [v / 2 for v in view], dict.fromkeys(xs, x)[1]",
    "t = {}; t[n] = t.get(n, 0) + x; t[n, x] = x; t[n] + t[n, x], OrderedDict(d).popitem(False)",
    "t = defaultdict(lambda: [x]); t[n].append(1.0); u = defaultdict(int); u[s] += 1; t[n][1], u",
    "c = Counter(s); c.update('aa'); c['?'] + 1, c.most_common(1)[0][1], c.total(), c - c",
    "t = {n, 1}; t |= {7}; t.discard(1); sorted(t ^ set(xs)), t <= t, len(frozenset(xs) - t)",
    "q = deque(xs, 3); q.appendleft(n); q.rotate(); q.pop() + q[0], list(q), bool(q)",
    "heapq.heapify(xs); heapq.heapreplace(xs, 7), heapq.nlargest(2, xs)[0], bisect.insort(xs, n)",
    "it = iter(xs); next(it), list(zip(it, it)), next(it, None), list(map(lambda v: v * x, xs))",
    "t = tuple(xs); t[1:] + (n,), max(*t), long[n] + len(long), (1, 2, 3, 4)[:n], [*k, *k]",
    "t = [0.0] * n; t[1] = a[0]; u = [0]; u.append(k[0]); t, u, t[1], u[1], sum(t)",
    "t = [None] * n; t[1] = x; [v is None or v > 1 for v in t]",
    "t = [a, np.zeros(n)]; t[1][0] = x; t[0] += 1; t[1], np.concatenate(t), np.array([*a])",
    "s[-1], s[1:n], s.title(), s.split(',')[1].strip(), s.partition(','), s < 'a', s * 2 + s[0]",
    "''.join(chr(ord(c) + 1) for c in s if c != ' '), s.encode()[n], s.rfind('b'), 'b' in s",
    "t = s + s; u = t; t += '!'; u += u; v = u + t; t, u, v + s, s",
    "[p * q for p, q in itertools.product(range(n), k)], times[0] + times[1]",
    "sums[1] + sums[n], sums",
    "t = [math, np]; t[0] is math, sorted(xs, key=lambda v, m=n: v * x % m)",
    "s[99]",
    "ord(s)",
    "buffer.append(n); buffer[0] += 1; raw[2] + sum(raw), raw.hex(), bytes(buffer) + raw[:1]",
    "reals[0] *= x; t = array.array('i', xs); t[0] / reals[1], memoryview(buffer)[1], t.tolist()",
    "t = held[0] * n + 1; a[0] = t; float(t), int(t), t > 1 and -t, math.sqrt(t), t.numerator",
    "t = held[0] if n > 5 else (n, a); t, type(t), t is None, f'{t}', sum(h for h in held)",
    "t = np.squeeze(a[:1]); t + 1, t.ndim, [float(v) for v in np.atleast_1d(t)], a[int(t)]",
    "t = np.arange(6); u = t; t.shape = 2, n; u.shape, u[1, 0]",
]


def cases(arguments):
    return lambda: copy.deepcopy(arguments)


@pytest.mark.parametrize("text", LINES)
def test_the_outcome_is_cpythons(text):
    function, arguments = over(text, VALUES, **NAMES)
    assert_agrees(function, cases(arguments), verify=True)
    assert_agrees(function, cases(arguments), backends=["llvm"], fuel=LINES.index(text) % 9)


@pytest.mark.parametrize("text", LINES[::5])
def test_code_without_the_gil_takes_it_for_objects(text):
    function, arguments = over(text, VALUES, **NAMES)
    assert_agrees(function, cases(arguments), backends=["llvm"], nogil=True)


def result_type(source, *arguments):
    compiled = hooplc.jit(define(source, **NAMES), backend="interpreter")
    assert_agrees(compiled.py_func, cases(arguments), backends=["interpreter"])
    return str(compiled.compile_for(*arguments).result_type)


def test_stores_are_seen_through_aliases_nesting_callees_and_closures():
    source = """
        def fill(out, n):
            for i in range(n):
                out.append(i / 2)
        def row_of(table, key):
            for _ in range(1):
                row = table[key]
            return row
        def f(n):
            filled, inner, order, seen, table = [], [], [], set(), {0: []}
            fill(filled, n)
            {"inner": (inner,)}["inner"][0].append("text")
            row_of(table, 0).append(1j)
            def visit(node):
                seen.add(node)
                for other in range(n):
                    if other not in seen:
                        visit(other)
                order.append((node, True))
            visit(0)
            return filled[0], inner[0], order[0], table[0][0]
    """
    assert result_type(source, 3) == "tuple[float, str, tuple[int, bool], complex]"


def test_what_unknown_code_may_have_stored_has_no_type():
    source = "def f(n):\n t = [n]\n put = t.append\n put('text')\n return t[1]"
    assert result_type(source, 3) == "object"


def test_a_list_that_holds_itself_has_a_type():
    source = "def f(n):\n t = []\n for _ in range(n):\n  t = [t]\n  t.append(t)\n return len(t[0])"
    assert result_type(source, 9) == "int"


def test_two_item_types_name_the_variable_and_both_stores_and_the_way_out_works():
    function = define("def f(n):\n t = [n]\n t.append(0.5)\n for v in t:\n  n = v\n return n")
    text = refusal(function, 1)
    assert text.startswith("error: 't' holds both int and float")
    assert "int stored here" in text and "float stored here" in text and "promote=True" in text
    assert_agrees(function, (1,), promote=True)


def test_a_global_container_is_changed_in_place_and_keeps_its_type():
    log, memo = [1], {}
    function = one_liner("log.append(n); memo[n] = 'x'; log[-1], memo[n]", "n", log=log, memo=memo)
    assert hooplc.jit(function)(7) == (7, "x")
    assert (log, memo) == ([1, 7], {7: "x"})
    assert "this list holds int, and is given float" in refusal(function, 0.5)


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_an_argument_is_typed_by_a_sample_and_each_item_is_checked(backend):
    compiled = hooplc.jit(one_liner("xs[i] * 2", ["xs", "i"]), backend=backend)
    assert [compiled(xs, 1) for xs in ([1, 2], [1.0, 2.5], [1, "a"], [1, 2])] == [4, 5.0, "aa", 4]
    with pytest.raises(TypeError, match="compiled"):
        compiled([0] * 100 + [0.5, 0], 100)
    with pytest.raises(OverflowError):
        compiled([0, 2**70], 1)


def test_a_label_is_compiled_for_once_and_a_mode_for_each_value():
    label = hooplc.jit(one_liner("f'{name}: {n}' if name != 'skip' else name", ["name", "n"]))
    assert [label(name, 1) for name in ("a", "b", "skip")] == ["a: 1", "b: 1", "skip"]
    assert label.compile_for("a", 1) is label.compile_for("c", 1)
    for text in ("np.zeros(1, mode)", "(np.float32 if mode == 'f4' else np.int8)(0)"):
        compiled = hooplc.jit(one_liner(text, ["mode"]), backend="interpreter")
        one, other = (compiled.compile_for(mode) for mode in ("f4", "f8"))
        assert one is not other and str(one.result_type) != "object"


@pytest.mark.parametrize("nogil", [False, True])
def test_no_reference_is_leaked_or_lost_on_any_exit(nogil):
    source = """
        def churn(items, table, n):
            kept = [(item, str(i), [0.5 * i], np.ones(2)) for i, item in enumerate(items)]
            last = 1000.5 * n
            for key in table:
                table[key] = last = kept[-1][0]
            items[0] = items.pop()
            items.append(last)
            return kept[n][1] + "!", table[n + 1000], sorted(kept, key=lambda row: row[1] * n)
    """
    compiled, item = hooplc.jit(define(source), nogil=nogil), Fraction(1, 3)

    def run(count):
        for n in (0, 1, 5) * count:
            with contextlib.suppress(IndexError, KeyError):
                compiled([item, item], {1000: item}, n)
        gc.collect()
        return sys.getrefcount(item), tracemalloc.get_traced_memory()[0]

    run(1)
    tracemalloc.start()
    try:
        (references, memory), (later, more) = run(10), run(500)
    finally:
        tracemalloc.stop()
    assert references == later and more - memory < 4000


def test_explain_marks_a_call_of_the_interpreter_in_a_loop():
    source = "def f(a):\n a = np.flip(a)\n for _ in a:\n  a = np.unwrap(a)\n return a"
    checks = hooplc.explain(define(source), (np.ones(2),)).checks
    marked = [check.expression for check in checks if check.name == "Python call in a loop"]
    assert marked == ["np.unwrap(a)"]


def test_two_native_types_do_not_agree_for_joining_an_object_later():
    source = "def f(xs, n):\n v = xs[0]\n if n:\n  v = 1 if n > 1 else 0.5\n  n += 1\n return v"
    assert "'v' is int on one path and float" in refusal(define(source), [], 1)


def test_a_string_that_nothing_else_holds_grows_in_place():
    source = "def f(n):\n text = ''\n for _ in range(n):\n  text += 'ab'\n return text"
    compiled = hooplc.jit(define(source))
    assert compiled(3) == "ababab"
    tracemalloc.start()
    try:
        length, (_, peak) = len(compiled(20_000)), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * length


def test_a_display_that_a_method_changes_is_refused():
    source = """
        class Sink:
            def fill(self, items):
                items.append(1)
                return len(items)
        sink = Sink()
        def f():
            return sink.fill([0])
    """
    assert "assign the list to a variable" in refusal(define(source))


def test_a_store_that_lacked_fuel_is_not_overlooked():
    source = "def f(xs):\n t = []\n for x in xs:\n  t.append(x)\n  x = sum(t)\n return x, t[0]"
    for fuel in range(14):
        assert_agrees(define(source), lambda: ([0.5],), backends=["interpreter"], fuel=fuel)


def test_no_handler_hides_an_item_of_another_type():
    def doubled(items):
        try:
            return items[40] * 2
        except TypeError:
            return -1

    with pytest.raises(TypeError, match="an item is float, but was compiled for int"):
        hooplc.jit(doubled)([1] * 40 + [2.5, 1])


@pytest.mark.parametrize(
    "statement",
    [
        "items.sort(key=lambda x: -len(items) * x)",
        "items.sort(key=lambda x: items.append(x) or x)",
        "items.sort(key=lambda x: 1 // x, reverse=True)",
        "items.sort(key=lambda x: x if x else 'none')",
        "items[:] = sorted(items, key=operator.itemgetter(len(items)))",
    ],
)
def test_a_sort_by_key_leaves_the_list_as_cpython_does(statement):
    function = define(f"import operator\ndef rearrange(items):\n {statement}")
    assert_agrees(function, lambda: ([2, 0, 1],), backends=["llvm"])


def test_the_callers_deque_and_slices_of_its_list_are_cpythons():
    def shuttle(queue, items, n):
        queue.append(items[n:-1])
        queue.appendleft(items[:n])
        return queue.pop(), queue.popleft(), queue.pop(), queue.popleft()

    cases = [lambda n=n: (deque([[1], [2]][:n]), [1, 2, 3], n) for n in (2, -1, 9)]
    assert_agrees(shuttle, *cases, backends=["llvm"], verify=True)


@pytest.mark.parametrize(
    "body",
    [
        "row[0].extend(len(row[0]) for _ in range(n)); row[1].update((i, n) for i in range(n))",
        "(row[0] if n else None).extend(i for i in range(n))",
        "items = [1] if n else None; items.extend(i for i in range(n)); row[0] = items",
    ],
)
def test_a_generator_expression_extends_what_may_be_a_container(body):
    function = define(f"def f(row, n):\n {body}\n return row")
    assert_same_as_cpython(function, lambda: ([[], {}], 2), lambda: ([[], {}], 0))


def test_an_object_of_another_class_is_not_extended_item_by_item():
    function = hooplc.jit(define("def f(row): row[0].extend(i for i in range(2))"))
    with pytest.raises(TypeError, match="extend is given a generator expression"):
        function([UserList(), 0])


@pytest.mark.parametrize(
    "expression",
    [
        "sum([0.5 * i for i in range(n)], n * 1.5), sum(list(range(n)), start=n)",
        "sum((str(i) for i in range(n)), '') if n else sum(('a', 'b'), '')",
        "list[int](range(n))",
        "[a + b for a, b in zip(range(n), range(2), strict=n > 2)]",
        "Fraction(1, n + 1) + 1, date(2020, 1, n + 1).weekday(), reduce(max, range(n), -1)",
    ],
)
def test_calls_that_have_no_native_form(expression):
    names = {"Fraction": Fraction, "date": date, "reduce": reduce}
    assert_same_as_cpython(define(f"def f(n): return {expression}", **names), (0,), (3,))


def test_two_types_inside_stored_tuples_are_shown_where_they_are_stored():
    function = define("def f(n):\n out = [(n, 1)]\n out.append((n, 0.5))\n return out[n][1] + 1")
    with pytest.raises(hooplc.CompileError) as caught:
        hooplc.jit(function)(1)
    assert "<unknown>" not in str(caught.value)
    assert str(caught.value).count("stored here") == 2
