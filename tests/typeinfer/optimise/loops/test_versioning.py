import numpy as np
import pytest
from attrs import evolve

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.marks import marked
from tests.typeinfer.optimise.loops.traps import MAX, trap
from tests.typeinfer.snippets import assert_agrees
from typeinfer.ir.operation import Apply, RemovedCheckFailed
from typeinfer.optimise.loops.formulas import Guard

A = np.arange(10.0)


def guards_of(function, *arguments):
    """Whether each guard failed, in the order in which they ran."""
    verdicts, real = [], Guard.fails

    def recording(self):
        guard = real(self)

        def meaning(*values):
            verdicts.append(guard.operation.meaning(*values))
            return verdicts[-1]

        return Apply(evolve(guard.operation, meaning=meaning), guard.arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Guard, "fails", recording)
        hooplc.jit(function, backend="interpreter")(*arguments)
    return verdicts


@marked(A, 3)
def test_a_rectangular_nest_has_one_guard(a, n):
    for i in range(n):  # +version_loop
        for j in range(n):  # -version_loop
            a[i * n + j] = 0


@marked(A, 3)
def test_a_triangular_nest_is_guarded_where_its_bounds_are_exact(a, n):
    for i in range(n):  # -version_loop: `i - 1` is negative only when the inner loop is empty
        for j in range(i):  # +version_loop
            a[j] = a[i - 1]


@marked(A, np.arange(3), 3)
def test_a_loop_that_would_gain_little_is_not_copied(a, indices, n):
    for i in range(len(a)):  # -version_loop
        a[i] = 0
    for i in indices:  # -version_loop
        a[i] = 0
    for i in range(3):  # -version_loop
        a[i] = 0
    for i in range(n):  # -version_loop
        a[i] = 0
        a = a[1:]


def window(a, lo, hi):
    for i in range(lo, hi):
        a[i] += i


def pairs(a, n):
    for i in range(0, n, 2):
        a[i] = a[i + 1]


def backwards(a, n):
    for i in range(n, 0, -3):
        a[i] = a[i - 1]


def strides(a, n, step):
    for i in range(0, n, step):
        a[i] = -1


def flat(a, rows, columns):
    for i in range(rows):
        for j in range(columns):
            a[i * columns + j] += j


def second_counter(a, n, k):
    for i in range(n):
        a[k] = i
        k += 2


def neighbours(a, n):
    for i in range(n):
        if i + 1 < n:
            a[i] = a[i + 1]


def ring(a, b):
    for i in range(len(a)):
        b[i] = a[i] - a[i - 2]


def narrow_store(out, start):
    for i in range(len(out)):
        out[i] = start + i


def reciprocals(a, offset, scale):
    for i in range(len(a)):
        a[i] = 1 / (i + offset) + i / scale


@pytest.mark.parametrize(
    ("function", "cases"),
    [
        (window, [(A, 0, 10), (A, 0, 11), (A, -1, 5), (A, -11, 5), (A, 12, 12), (A, 9, MAX)]),
        (window, [(A, MAX - 1, MAX), (A, -MAX - 1, -MAX - 1), (A, -MAX - 1, MAX)]),
        (pairs, [(A, 9), (A, 10), (A, 11), (A[:9], 9), (A, MAX)]),
        (backwards, [(A, 9), (A, 10), (A, 0), (A, -MAX - 1)]),
        (strides, [(A, 10, 3), (A, 13, 3), (A, -9, -2), (A, -12, -2), (A, MAX, MAX - 1)]),
        (flat, [(A, 2, 5), (A, 3, 4), (A, 2**32, 2**32), (A, 0, MAX), (A, 3, -5)]),
        (second_counter, [(A, 5, 1), (A, 5, 2), (A, 5, -4), (A, 5, MAX)]),
        (neighbours, [(A, 10), (A, 11)]),
        (ring, [(A, A), (A, A[:7]), (A[:1], A), (A[:2], A)]),
        (narrow_store, [(np.zeros(9, np.int8), start) for start in (119, 120, -128, -129)]),
        (reciprocals, [(A, 1, 2.0), (A, -5, 2.0), (A, -20, 2.0), (A, 1, -0.0), (A, 2**53, 1.0)]),
    ],
)
def test_an_exception_comes_after_the_same_stores(function, cases):
    assert_agrees(function, *cases, verify=True)


def test_a_program_that_runs_without_error_takes_the_fast_copy():
    assert guards_of(window, A.copy(), 0, 10) == [False]
    assert guards_of(pairs, A.copy(), 10) == [False]
    assert guards_of(backwards, A.copy(), 9) == [False]
    assert guards_of(strides, A.copy(), 10, 3) == [False]
    assert guards_of(flat, A.copy(), 2, 5) == [False]
    assert guards_of(second_counter, A.copy(), 5, 1) == [False]
    assert guards_of(neighbours, A.copy(), 10) == [False, False]
    assert guards_of(ring, A, A.copy()) == [True, True, False]
    assert guards_of(window, A.copy(), -1, 10) == [True]


def test_overlapping_arguments():
    def overlapping():
        memory = np.arange(200.0)
        return memory[:-3], memory[3:]

    assert_same_as_cpython(ring, overlapping)


def test_a_read_only_array_raises_only_if_the_loop_runs():
    def frozen(hi):
        return lambda: (np.broadcast_to(1.0, 10), 0, hi)

    assert_same_as_cpython(window, frozen(0), frozen(10))


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_a_sum_overflows_exactly_when_it_must(backend):
    @hooplc.jit(backend=backend)
    def there_and_back(total, n):
        for i in range(n):
            total += i
            total -= i
        return total

    assert there_and_back(MAX - 99, 100) == MAX - 99
    assert there_and_back(-MAX - 1, 100) == -MAX - 1
    with pytest.raises(OverflowError):
        there_and_back(MAX - 98, 100)


def test_the_interpreter_reports_a_guard_that_passed_wrongly(monkeypatch):
    monkeypatch.setattr(Guard, "add", lambda self, conditions: None)
    with pytest.raises(RemovedCheckFailed, match="bounds"):
        hooplc.jit(window, backend="interpreter")(A.copy(), 0, 11)


def test_the_fast_copy_is_vectorised():
    assert " x double>" in hooplc.jit(flat).compile_for(A, 1, 1).optimised_llvm_ir


def test_every_amount_of_fuel_gives_the_same_stores():
    total = len(hooplc.jit(flat, backend="interpreter").compile_for(A, 1, 1).rewrites)
    for fuel in range(total + 1):
        assert_agrees(flat, (A, 2, 5), (A, 3, 4), backends=["interpreter"], fuel=fuel)


@marked(1, 1)
def test_only_small_arms_in_a_loop_are_copied(n, d):
    n = n // 2 if n % 2 == 0 else 3 * n + 1  # -version_branch
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1  # +version_branch
        n = n // d if n % 2 == 0 else 3 * n + 1  # -version_branch


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_only_the_arm_that_is_taken_raises(backend):
    @hooplc.jit(backend=backend, verify=True)
    def step(n, turns):
        while turns:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            turns >>= 1
        return n

    last = (2**63 - 2) // 3
    for n in (last - 1, last, last + 2, 2**63 - 2, -(2**63), -last + 1):
        assert step(n, 1) == (3 * n + 1 if n % 2 else n // 2)
    for n in (last + 1, -last - 1):
        with pytest.raises(OverflowError):
            step(n, 1)


WIDE, BYTES = np.uint64(2**64 - 1), np.zeros(9, np.int8)


@trap(A, 0)
def test_a_variable_with_no_value(a, n):
    if n:
        k = n - 1
    for i in range(n):
        a[i + k] = 0


@trap(A, 9, WIDE, natively=True)
def test_an_index_beyond_an_int(a, n, k):
    for i in range(n):
        a[i] = a[i + 1] + a[k]


@trap(A, 9, -11)
def test_before_the_start(a, n, k):
    for i in range(n):
        a[i] = a[k]


@trap(A, 9)
def test_far_before_the_start(a, n):
    for i in range(n):
        a[i] = a[-11]


@trap(BYTES, 9, np.inf)
def test_a_float_in_an_integer_array(a, n, x):
    for i in range(n):
        a[i] = x


@trap(np.zeros(300), 300, np.int8(9))
def test_a_divisor_that_does_not_fit(a, n, k):
    for i in range(1, n):
        a[i] = k // i


@trap(np.zeros(30), 30, 1)
def test_a_product(a, n, t):
    for i in range(n):
        t *= 9
        a[i] = 0


@trap(BYTES, -MAX - 1)
def test_a_total_that_is_subtracted(a, t):
    for x in a:
        t = int(x) - t


@trap(BYTES, 0, MAX)
def test_a_total_that_is_replaced(a, t, big):
    for x in a:
        t += 1
        if x == 0:
            t = big


@trap(A, 9, np.int64(MAX), MAX)
def test_an_operand_that_has_wrapped(a, n, k, big):
    for i in range(n):
        a[i] = int(k + 9) - big


@trap(A, 10)
def test_the_start_of_the_last_iteration(a, n):
    i = 0
    while True:
        a[i] = 0
        if i >= n:
            break
        i += 1


@trap(A, 5, -3)
def test_a_step_that_goes_away(a, n, k):
    i = 0
    while i < n:
        a[i] = 1
        i += k


@trap(A, 2, 5)
def test_a_counter_that_has_passed_its_bound(a, n, i):
    while i != n:
        a[i] = 1
        i += 1
