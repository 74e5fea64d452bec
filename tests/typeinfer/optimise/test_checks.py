import math

import numpy as np
import pytest

import hooplc
from cfg import Assign
from hoopl.lattices import Interval
from hooplc.extend import operation
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import assert_agrees, define
from typeinfer.ir.operation import applied
from typeinfer.machine.checks import ZERO_DIVISION
from typeinfer.optimise.checks import _in_each_case
from typeinfer.types import FLOAT, INT

A, M, BYTES = np.zeros(3), np.zeros((3, 3)), np.zeros(3, np.uint8)
TABLE = np.arange(256)


@marked(A, A)
def test_a_counter_is_within_the_array_that_bounds_it(a, b):
    for i in range(len(a)):
        a[i] = 1  # +remove_bounds_check +remove_negative_index_check
        a[i + 1] = 2  # -remove_bounds_check +remove_overflow_check
        a[i - 1] = 3  # -remove_bounds_check -remove_negative_index_check
        a[len(a) - 1 - i] = 4  # +remove_bounds_check
        b[i] = 5  # -remove_bounds_check +remove_negative_index_check
        b[i] = 6  # +remove_bounds_check


@marked(M)
def test_an_outer_counter_keeps_its_bounds_in_an_inner_loop(m):
    rows, columns = m.shape
    for i in range(rows):
        for j in range(columns):
            m[i, j] = 0  # +remove_bounds_check
    for i in range(rows):
        m[0, i] = 0  # -remove_bounds_check


@marked(A)
def test_bounds_pass_from_one_counter_to_another(a):
    for i in range(len(a)):
        for j in range(i):
            a[j] = 1 / (i - j)  # +remove_bounds_check +remove_zero_check
        for j in range(i + 1):
            a[j] = 1 / (i - j)  # +remove_bounds_check -remove_zero_check


@marked(A, A)
def test_rebinding_an_array_forgets_its_length(a, b):
    for i in range(len(a)):
        a[i] = 0  # -remove_bounds_check
        a = b


@marked(A, 0)
def test_rebinding_a_bound_forgets_it(a, n):
    for i in range(n):
        n = len(a)
        a[i] = 0  # -remove_bounds_check


@marked(A, 0)
def test_a_branch_teaches_both_edges(a, i):
    if 0 <= i < len(a):
        a[i] = 0  # +remove_bounds_check
    if i < 0 or i + 1 >= len(a):
        a[i] = 0  # -remove_bounds_check
    else:
        a[i + 1] = 0  # +remove_bounds_check


@marked(A, 0)
def test_a_comparison_is_forgotten_when_its_operand_changes(a, i):
    is_natural = i >= 0
    i -= 1
    if is_natural:
        a[i] = 0  # -remove_negative_index_check


@marked(A)
def test_counting_down(a):
    for i in range(len(a) - 1, -1, -1):
        a[i] = 0  # +remove_bounds_check
    j = len(a) - 1
    while j >= 0 and a[j] > 0:  # +remove_bounds_check
        j -= 1  # +remove_overflow_check


@marked(A, A)
def test_loops_over_items(a, b):
    total = 0.0
    for i, (x, y) in enumerate(zip(a, b, strict=False)):  # +remove_bounds_check
        total += x * y * b[i]  # +remove_bounds_check
    return total


@marked(A, 0.0)
def test_bisection(a, x):
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) // 2  # +remove_overflow_check +divide_unsigned
        if a[middle] < x:  # +remove_negative_index_check
            low = middle + 1  # +remove_overflow_check
        else:
            high = middle
    return low


@marked(A, np.int64(0), np.uint8(0))
def test_numpy_integers_wrap(a, wide, narrow):
    if wide >= 0:
        a[wide + 1] = 0  # -remove_negative_index_check
    if narrow < 100:
        return TABLE[narrow + 100]  # +remove_bounds_check
    return TABLE[np.int8(narrow)]  # -remove_negative_index_check


@marked(0, 0)
def test_division(n, d):
    total = n // d  # -remove_zero_check -remove_overflow_check -divide_unsigned
    if d > 0:
        total ^= n // d  # +remove_zero_check +remove_overflow_check -divide_unsigned
        if n >= 0:
            total ^= n % d  # +divide_unsigned
    small = (n & 1023) / 7  # +divide_as_floats
    return total, small, n / 7  # -divide_as_floats


@marked(BYTES)
def test_narrowing_keeps_a_remainder_small(data):
    state = 0
    for byte in data:
        state = (state * 257 + int(byte)) % 1_000_003  # +remove_overflow_check +divide_unsigned
    return state * state  # +remove_overflow_check


@marked(BYTES, 0)
def test_a_store_that_fits(out, n):
    out[0] = n % 256  # +remove_overflow_check
    out[0] = n % 257  # -remove_overflow_check


@marked(0.0, 0.0, 0)
def test_signs(x, y, n):
    length = math.sqrt(x * x + y**2)  # +remove_sign_check
    length += math.sqrt(x * y)  # -remove_sign_check
    length += math.sqrt(1 / (x * x))  # -remove_sign_check
    return length, n >> (n & 7)  # +remove_sign_check


@marked(A, 0)
def test_steps(a, step):
    for _ in range(0, len(a), 2):  # +remove_saturation
        pass
    for _ in range(0, 9, step):  # -settle_direction
        pass
    for i in range(0, len(a), len(a) // 2 + 1):  # +settle_direction
        a[i] = 0  # +remove_bounds_check


@operation(np.int8, result=np.int16)
def narrowed(n):
    return np.int16(n)


@pytest.mark.parametrize(
    ("body", "n"),
    [
        ("return A[n] if n < len(A) else 0.0", -4),
        ("return TABLE[n & 511]", 300),
        ("b = np.zeros(3, np.uint8); b[np.uint64(n) << 63] = 1", 1),
        ("return np.int8(1) + (n & 255)", 200),
        ("return narrowed(n & 255)", 200),
        ("for i in range(n - 1, n, 5): n -= 1\n    return i", 2**63 - 1),
        ("return float(n) ** -1", 0),
        ("return 1 // (n & 1)", 2),
        ("return n // 0", 1),
        ("m = n & 7; return (m - 1) % m", 0),
        ("m = (n & 7) + 1; return ((n & 1) - 9) % m", 2),
        ("m = (n & 7) + 1; return (n & 31) % m", 25),
    ],
)
def test_a_check_that_can_fail_is_kept(body, n):
    names = {"A": A, "TABLE": TABLE, "narrowed": narrowed}
    assert_agrees(define(f"def f(n):\n    {body}", **names), (n,), backends=["interpreter"])


def test_a_users_rule_can_ask_for_a_range():
    seen = {}

    def spy(node, facts):
        if isinstance(node, Assign) and node.target == "probe":
            seen.update({name: facts.range_of(name) for name in ("i", "n", "x", "byte", "probe")})

    def function(n, x, byte):
        for i in range(3, 10):
            probe = i
        return probe

    hooplc.jit(function, rules=[spy], backend="interpreter")(1, 1.0, np.uint8(1))
    assert seen["i"] == Interval(3, 9)
    assert seen["n"] == Interval(-(2**63), 2**63 - 1)
    assert seen["byte"] == Interval(0, 255)
    assert seen["x"] is None


def test_a_check_stays_if_any_case_of_a_union_needs_it():
    """Python's `int` and `float` cases both test the divisor, and each needs its own proof."""

    def mean(a, x, n):
        return (sum(a) if n > 1 else x) / n

    graph = hooplc.jit(mean, backend="interpreter").compile_for(A, 1.0, 1).graph.graph
    values = filter(None, map(applied, graph.nodes()))
    [quotient] = [value for value in values if ZERO_DIVISION in value.operation.checks]

    def proving(*kinds):
        return lambda case, _: [ZERO_DIVISION] * (case.operation.operands[0] in kinds)

    assert _in_each_case(proving(INT, FLOAT), quotient, None) == [ZERO_DIVISION]
    assert _in_each_case(proving(INT), quotient, None) == []
