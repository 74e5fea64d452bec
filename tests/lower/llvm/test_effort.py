import re

import numpy as np

import hooplc
from lower.llvm import effort
from tests.typeinfer.snippets import define

BRANCHES = "".join(
    f"    if x > {i}:\n        t += x\n    else:\n        t -= x\n" for i in range(20)
)


def unoptimised(source):
    function = define(f"def f(x):\n    t = 0\n{source}    return t")
    compiled = hooplc.jit(function)
    assert compiled(7) == function(7)
    return re.findall(r"@(\S+)\(.* optnone", compiled.compile_for(7).llvm_ir)


def test_a_huge_function_is_optimised_only_for_the_sake_of_a_loop(monkeypatch):
    assert unoptimised(BRANCHES) == []
    monkeypatch.setattr(effort, "MOST_BLOCKS", 50)
    assert unoptimised(BRANCHES) == ["py.f"]
    assert unoptimised(f"{BRANCHES}    for i in range(x):\n        t ^= i\n") == ["entry"]


def test_long_tuples_are_kept_from_the_passes_that_are_slow_on_them():
    function = define("def f(t, n):\n    return f(t[1:] + t[:1], n - 1) if n else t")
    for length, is_long in (3, False), (90, True):
        items, compiled = tuple(k / 4 for k in range(length)), hooplc.jit(function)
        assert compiled(items, 2) == items[2:] + items[:2]
        text = compiled.compile_for(items, 2).llvm_ir
        assert effort.is_crowded(text) == ("ret {{" in text) == is_long


def test_a_function_that_only_moves_a_long_tuple_is_not_optimised():
    compiled = hooplc.jit(define("def f(t):\n    return t == t[::-1], t < t[::-1]"))
    for length, symbols in (5, set()), (171, {"py.f", "entry"}):
        for changed in (0, length // 2 - 1, length // 2, length - 1):
            items = tuple(int(at == changed) for at in range(length))
            assert compiled(items) == compiled.py_func(items)
        assert (
            set(re.findall(r"@(\S+)\(.* optnone", compiled.compile_for(items).llvm_ir)) == symbols
        )


def test_the_effort_follows_from_what_the_hot_loops_do():
    steps = "for i in range(n):\n  k = i\n  while k > 1:\n"
    steps += "   k = k // 2 if k % 2 == 0 else 3 * k + 1\n   t += 1"
    plain = "for i in range(len(a)):\n  a[i] += 1"
    fill = "for i in range(len(a)):\n  a[i] = i"
    for lines, wanted in [
        (steps, effort.Effort.TIDY),
        (plain, effort.Effort.VECTORISE),
        (f"{steps}\n {plain}", effort.Effort.VECTORISE),
        ("for i in range(n):\n  t += len([i] * i)", effort.Effort.FULL),
        ("for i in range(n):\n  for k in range(-1, 2):\n   a[k] += i", effort.Effort.UNROLL),
        ("for i in range(n):\n  t += i & 3", effort.Effort.VECTORISE),
        ("t = 0.0\n for x in a:\n  t = t * 0.5 + x", effort.Effort.SIMPLIFY),
        ("for i in range(len(a)):\n  a[int(a[i])] = 2", effort.Effort.SIMPLIFY),
        ("for i in range(len(a)):\n  a[i] = math.tan(a[i])", effort.Effort.SIMPLIFY),
        ("for i in range(n):\n  t += i * i - 3", effort.Effort.SIMPLIFY),
        ("while a[t] > 1:\n  t += 1", effort.Effort.SIMPLIFY),
        ("for i in range(n):\n  a = a + a[::-1]", effort.Effort.VECTORISE),
        ("for i in range(len(a)):\n  t ^= a[i] > 0\n  a[i] = t", effort.Effort.SIMPLIFY),
        (f"{fill}\n {steps}", effort.Effort.SIMPLIFY),
        (f"{steps}\n {fill}", effort.Effort.VECTORISE),
        ("t += n", effort.Effort.FULL),
    ]:
        function = define(f"def f(a, n):\n t = 0\n {lines}\n return t")
        compiled = hooplc.jit(function)
        assert compiled(np.ones(9), 50) == function(np.ones(9), 50)
        assert effort.Effort.marked_in(compiled.compile_for(np.ones(9), 50).llvm_ir) is wanted, (
            lines
        )


def test_a_loop_with_many_accesses_is_not_interleaved():
    for line, is_wide in ("a[i] += 1", False), ("a[i] += b[i]", True):
        compiled = hooplc.jit(define(f"def f(a, b):\n for i in range(len(a)):\n  {line}"))
        assert ("!8, !3}" in compiled.compile_for(np.ones(9), np.ones(9)).llvm_ir) == is_wide
