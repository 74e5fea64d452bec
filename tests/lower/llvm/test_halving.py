import threading
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np

import hooplc
from hooplc.extend import llvm_backend
from lower.llvm.effort import Effort
from lower.llvm.parts import parts_of, words_passed
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import define

A = np.arange(40.0)


def two_loops(a, n):
    smooth, first = 0.0, a[0]
    for i in range(n):
        smooth = smooth * 0.5 + a[int(a[i])]
    if n == 3:
        return smooth, first, -1
    for i in range(len(a)):
        a[i] = a[i] * smooth + first
    return smooth, a[n], n


def parts(function, *arguments, **options):
    return parts_of(hooplc.jit(function, **options).compile_for(*arguments).llvm_ir)


def test_each_half_has_its_own_effort():
    efforts = [Effort.marked_in(part) for part in parts(two_loops, A, 9)]
    assert efforts == [Effort.SIMPLIFY, Effort.VECTORISE]


def test_either_half_may_return_or_raise():
    assert_same_as_cpython(two_loops, *((A.copy(), n) for n in (0, 3, 9, 40, 41)))


def test_what_is_shown_is_one_valid_module():
    compilation = hooplc.jit(two_loops).compile_for(A, 9)
    for text in compilation.llvm_ir, compilation.optimised_llvm_ir:
        (module := llvm.parse_assembly(text)).verify()
        defined = {each.name for each in module.functions if not each.is_declaration}
        assert defined == {"py.two_loops", "py.two_loops.rest", "entry"}
    assert "py.two_loops.rest:" in compilation.assembly


def test_the_bound_on_the_stack_covers_the_call_between_the_halves():
    whole, halves = (
        hooplc.jit(two_loops, backend=each).compile_for(A, 9) for each in (llvm_backend, "llvm")
    )
    passed = words_passed(halves.llvm_ir)
    assert passed > 6 and words_passed(whole.llvm_ir) == 0
    assert halves._code.image.stack.frames > whole._code.image.stack.frames + 8 * passed


def test_no_cut_is_made_in_a_loop_or_across_an_array_in_the_frame():
    loops = "for i in range(n): t[0] += a[int(a[i])]\n{0}for i in range(n): t[1] += a[int(a[-i])]"
    for opening, indent, count in [
        ("t = a", " ", 2),
        ("t = np.zeros(2)", " ", 1),
        ("t = a\n while t[0] < n:", "  ", 1),
    ]:
        body = f" {opening}\n{indent}{loops.format(indent)}\n return t[0] + t[1]"
        assert len(parts(define(f"def f(a, n):\n{body}"), A, 3)) == count


def test_a_function_may_call_itself_after_its_loops():
    def recurring(a, n):
        smooth = 0.0
        for i in range(len(a)):
            smooth = smooth * 0.5 + a[int(a[i]) % 3]
        for i in range(len(a)):
            a[i] += smooth
        return smooth + recurring(a, n - 1) if n else smooth

    assert_same_as_cpython(recurring, (A, 2))


def test_a_users_back_end_may_add_to_the_module():
    def adding(module):
        return llvm_backend(module) + "define void @added() {\n  ret void\n}\n"

    assert hooplc.jit(two_loops, backend=adding)(A.copy(), 9) == two_loops(A.copy(), 9)


def test_the_halves_are_compiled_in_turn_if_no_thread_can_start(monkeypatch):
    def refuse(_thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert hooplc.jit(two_loops)(A.copy(), 9) == two_loops(A.copy(), 9)


def test_several_threads_may_compile_in_halves():
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda n: hooplc.jit(two_loops)(A.copy(), n), range(6))
    assert [*results] == [two_loops(A.copy(), n) for n in range(6)]
