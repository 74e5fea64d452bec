"""A number keeps whether it is Python's or NumPy's, and pays for that only where it shows."""

import itertools

import numpy as np
import pytest

import hooplc
from cfg.ir import intrinsics
from tests.support import assert_same_as_cpython, difference, outcome
from tests.typeinfer.library.randomness.support import calls_of_python
from tests.typeinfer.snippets import define

BIG = 2**53 + 1


def joined(expressions, first, second):
    """A function in which `x` and `y` are these Python numbers if told, and otherwise NumPy's."""
    cases = "".join(f" r{i} = ({e}) if case == {i} else None\n" for i, e in enumerate(expressions))
    results = ", ".join(f"r{i}" for i in range(len(expressions)))
    return define(
        "def mixed(case, p, q, u, v, s, t):\n"
        f" x = {first} if p else u\n y = {second} if q else v\n{cases} return {results}"
    )


@pytest.mark.parametrize(
    ("first", "second", "values", "expressions"),
    [
        (
            "s",
            "t",
            [
                (np.float64(1), np.float64(0), -(2.0**53), 0.0),
                (np.float64(3), np.float64(2), 0.1, 3.0),
            ],
            [
                "x * y",
                "x / y",
                "x % y",
                "-x",
                "x < y",
                f"x == -{BIG}",
                "max(x, y)",
                "np.uint8(x - 2.0 * y) if p and q else np.uint8(1)",
                "x * np.float32(3)",
            ],
        ),
        (
            "s",
            "t",
            [(np.int64(2**62), np.int64(0), BIG, 0), (np.int64(7), np.int64(3), BIG, 3)],
            [
                "x + y",
                "x // y",
                "x / y",
                "x > 2.0**53",
                "x + np.int8(1)",
                "type(x) is int",
                "np.uint8(x)",
            ],
        ),
        (
            "200",
            "0",
            [(np.uint8(200), np.uint8(0), 0, 100)],
            [
                "x + 100",
                "x + t",
                "y * x",
                "y - 1",
                "~x",
                "np.sqrt(x)",
                "(x, y)[case % 2]",
                "f'{x!r}'",
            ],
        ),
        (
            "0.5",
            "0.0",
            [(np.float32(0.1), np.float32(0), 0.0, 0.5 + 2**-40)],
            ["x * t", "x < t", "x + y", "np.array([x, y]).sum()", "round(x, 1)"],
        ),
        (
            "p",
            "q",
            [(np.True_, np.False_, 0, 0)],
            ["x + y", "x & y", "x is True", "x * 2", "sum(range(x + 0))"],
        ),
    ],
)
def test_each_operation_sees_which_it_is(first, second, values, expressions):
    function = joined(expressions, first, second)
    ways = hooplc.jit(function, verify=True), hooplc.jit(function, backend="interpreter")
    for case, p, q, rest in itertools.product(
        range(len(expressions)), *[[True, False]] * 2, values
    ):
        want = outcome(function, (case, p, q, *rest))
        for compiled in ways:
            fault = difference(outcome(compiled, (case, p, q, *rest)), want)
            assert not fault, f"{expressions[case]} with {p}, {q}, {rest}: {fault}"


def test_only_a_sum_of_pythons_floats_is_compensated():
    function = define("def total(a, n):\n return sum(0.1 if i < n else a[0] for i in range(10))")
    assert_same_as_cpython(function, *[(np.array([0.1]), n) for n in (0, 10)])


def test_a_constant_of_numpys_does_not_stand_for_pythons():
    function = define("def power(p, a, n):\n k = 3.0 if p else np.float64(2)\n return a ** k")
    assert_same_as_cpython(function, (True, 1.5, 0), (False, 1.5, 0))


def test_a_store_of_a_python_int_that_does_not_fit_raises():
    function = define("def store(p, n, m, out):\n out[0] = n if p else m")
    cases = [(p, -1, np.int64(-1), np.zeros(1, np.uint8)) for p in (True, False)]
    assert_same_as_cpython(function, *cases)


def test_sums_of_nothing_go_into_containers():
    def totals(rows):
        sums = [sum(row) for row in rows]
        return sums, [each / 2 for each in sums], max(sums), sum(sums)

    assert_same_as_cpython(totals, ([[1.5], [], [2.0, 3.0]],), (np.ones((2, 2))[:, :0],))


def test_each_case_of_a_library_call_runs_its_body():
    def length(a, is_given):
        return np.linalg.norm(a if is_given else None)

    compiled, a = hooplc.jit(length), np.array([3.0, 4.0])
    assert compiled(a, True) == 5.0
    assert calls_of_python(compiled, a, True) == 0
    assert_same_as_cpython(length, (a, True), (a, False))


def test_a_call_with_spread_arguments_runs_the_body_too():
    compiled, pair = hooplc.jit(lambda pair: np.dot(*pair)), (np.ones(2), np.ones(2))
    assert compiled(pair) == 2.0
    assert calls_of_python(compiled, pair) == 0


def test_a_total_that_is_pythons_is_compensated_where_numpys_is_not(monkeypatch):
    """As from Python 3.12 on."""
    monkeypatch.setattr(intrinsics, "sum_compensates", lambda total, item: total is float)

    def finish(x, a, is_pythons):
        return intrinsics.finish_total(x if is_pythons else a[0], 1 + 0j)

    assert_same_as_cpython(finish, (2.0, np.ones(1), True), (2.0, np.ones(1), False))
