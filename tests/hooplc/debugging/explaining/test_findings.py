"""What is said of each line, in the text."""

import dataclasses
import math
import re

import numpy as np
import pytest

import hooplc
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.subjects import subject_of
from lower.llvm import remarks
from tests.hooplc.debugging.explaining.samples import SURVEYED, item, line_of, product, survey


def said(text, function, line):
    """The findings under a line, each as one sentence."""
    under = re.search(
        rf"^ *{line_of(function, line)}  .*\n((?:(?! *\d+  ) .*\n)*)", f"{text}\n", re.M
    )
    return [" ".join(each.split()) for each in under[1].split("^ ")[1:]]


def helper(x, n):
    for _ in range(n):
        x = x * x % 1001
    return x


def assorted(a, out, n):
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(a)):
        a[j] = math.lgamma(a[j])
    for k in range(2):
        n += k
    for x in a * 2:
        n += len(str(x))
    left = len(a)
    while left > 0:
        left -= 1
    n += left
    out[1:] += a[:-1]
    names = [n]
    seen = {1: 2}
    n += seen[n] + names.pop()
    return helper(n, 2) / math.hypot(n, 2.0) + helper(a[0], n) + len(names)


@pytest.fixture(scope="module")
def texts():
    explained = hooplc.explain(survey, SURVEYED), hooplc.explain(assorted, (*[np.ones(3)] * 2, 1))
    assert all(str(each).startswith(each.brief) for each in explained)
    return "\n".join(each.brief for each in explained)


@pytest.mark.parametrize(
    ("function", "line", "pattern"),
    [
        (survey, "for i in", r"vectorised: runs \d+ iterations at a time"),
        (survey, "for m in", "not vectorised: (an iteration may use an item|a variable needs)"),
        (survey, "for k in", r"not vectorised: it calls the interpreter, for np.unwrap\(row\)"),
        (survey, "for m in", "not threaded: it is no prange loop, and parallel is off"),
        (survey, "for each in", "outer loop"),
        (survey, "while True", "not vectorised: LLVM cannot work out its number of iterations"),
        (survey, "row = ", r"vectorised: rows\[k\] \* 2.0 runs \d+ items"),
        (survey, "small = ", "no allocation: np.zeros.3. keeps its array on the stack"),
        (survey, "small[k % 3]", "no checks: proved needless: bounds"),  # by LLVM
        (survey, "products = ", rf"fused: .* of line {line_of(survey, 'shifted.sum')}$"),
        (survey, "shifted.sum", r"interpreter: np.unwrap\(a\) is left to Python"),
        (item, "return", rf"no checks: .* at line {line_of(survey, 'item(a, j)')} of survey"),
        (product, "for x in", "not vectorised: its floats must be combined .* .inlined at"),
        (assorted, "for i in", "vectorised: is one call of memset"),
        (assorted, "for j in", "not vectorised: it calls "),
        (assorted, "for k in", "no loop"),
        (assorted, "while left", "no loop"),  # only the polls of its strips are left
        (assorted, "for x in", "not vectorised"),
        (assorted, "for x in", r"vectorised: a \* 2 runs"),
        (assorted, "n += k", r"check: n \+= k may raise OverflowError: .* k: int, 0..1"),
        (assorted, "out[1:]", "may allocate: .* when arrays overlap"),
        (assorted, "out[1:]", "check: .* ValueError: the shapes are known only at run time"),
        (assorted, "names = ", r"allocates: \[n\] makes a container"),
        (assorted, "seen[n]", r"check: seen\[n\] may raise KeyError"),
        (assorted, "seen[n]", r"check: names.pop\(\) may raise IndexError"),
        (assorted, "names = ", r"unboxed: \[n\] is a native list\[int\]"),
        (assorted, "hypot", "interpreter: math.hypot.* only on a rare path"),
        (assorted, "hypot", r"check: .* ZeroDivisionError: math.hypot\(n, 2.0\) may be zero"),
        (helper, "x * x", r"check: x \* x may raise OverflowError: .* \[in helper\(int, int\)\]"),
    ],
)
def test_a_line_has_its_finding(texts, function, line, pattern):
    found = said(texts, function, line)
    assert any(re.match(pattern, each) for each in found), found


def test_what_is_said_of_a_loop_follows_the_code():
    def verdict(**options):
        text = hooplc.explain(product, SURVEYED[:1], **options).brief
        compilation = hooplc.jit(product, **options).compile_for(SURVEYED[0])
        return said(text, product, "for x in")[0].split(":")[
            0
        ], "x double>" in compilation.optimised_llvm_ir

    assert verdict() == ("not vectorised", False)
    assert verdict(fastmath=True) == ("vectorised", True)


@dataclasses.dataclass
class Point:
    x: float


def squares(n):
    for i in range(n):
        yield i * i


def unusual(a, n):
    total = 0.0
    for square in squares(n):
        try:
            total += a[square]
        except IndexError:
            total += Point(total).x
    kept = Point(total)
    bits = 0
    while n > 0:
        bits += n & 1
        n >>= 1
    return kept, bits


def test_handlers_generators_constructors_and_loops_that_a_rule_removes():
    text = hooplc.explain(unusual, (np.ones(3), 3)).brief
    assert said(text, unusual, "a[square]")[0].startswith("check: a[square] may raise IndexError")
    assert said(text, squares, "for i") == ["not vectorised: it stops at each yield"]
    assert said(text, unusual, "kept =") == ["allocates: Point(total) makes a Python object"]
    assert said(text, unusual, "while")[0].startswith("no loop")
    assert "written by the compiler" not in text


def spread(a, out):
    for i in hooplc.prange(len(a)):
        out[i] = a[i] * 2
    for j in hooplc.prange(1, len(a)):
        out[j] = out[j - 1] * 2
    return a * out + 1


def test_a_threaded_loop_has_each_finding_once():
    text = hooplc.explain(spread, [np.ones(3)] * 2, parallel=True).brief
    assert [each.split(":")[0] for each in said(text, spread, "for i")] == [
        "vectorised",
        "threaded",
    ]
    [guarded] = said(text, spread, "out[i] =")
    assert guarded.startswith("guarded: out[i] ")
    assert "not threaded: it needs that no iteration depends on" in said(text, spread, "for j")[1]
    assert any(each.startswith("threaded: a * out + 1") for each in said(text, spread, "return"))


def test_a_threaded_loop_is_a_function_of_its_own_only_once_it_is_cut_out():
    stages = dict(Recording(subject_of("explain", spread, [np.ones(3)] * 2, {})).stages())
    assert [len(stages[name]) for name in ("source", "specialise", "loops.thread")] == [1, 1, 2]


def window(a, start, n):
    for i in range(start, n + 1):
        a[i] = 0.0


def test_a_guard_is_told_in_the_terms_of_the_source():
    [line] = re.findall("version_loop fired.*", str(hooplc.explain(window, (np.ones(3), 1, 1))))
    assert "(n + 1) - a.shape[0]" in line and "$" not in line


def neighbours(name, u):
    graph = [[1, 2], [len(name)]]
    total = 0
    for v in graph[u]:
        total ^= v
    return total


def test_a_loop_over_a_list_has_no_check_of_its_own_and_a_string_is_any():
    text = hooplc.explain(neighbours, ("a", 1)).brief
    [check] = (each for each in said(text, neighbours, "for v") if each.startswith("check"))
    assert "nothing shows that u is within the list" in check
    assert "# graph: list[list[int]]" in text and text.startswith("neighbours(str, int)")


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def test_a_function_that_is_copied_into_itself_has_each_finding_once():
    text = hooplc.explain(fib, (3,)).brief
    [finding] = said(text, fib, "return")
    assert finding.startswith("check: fib(n - 1) + fib(n - 2) may raise OverflowError: the result")
    assert "# n: int" in text


def test_the_reason_is_left_out_if_no_process_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(remarks.sys, "executable", str(tmp_path / "missing"))
    text = hooplc.explain(product, SURVEYED[:1]).brief
    assert "not vectorised: LLVM gives no reason" in text
