"""The result types of callees, through long chains and cycles."""

import runpy

import pytest

import hooplc
from tests.support import assert_same_as_cpython


def chain(tmp_path, length, last):
    links = (f"def f{i}(n):\n    return f{i + 1}(n) + 1\n" for i in range(length))
    (path := tmp_path / "chain.py").write_text("".join(links) + f"def f{length}(n):\n    {last}\n")
    return runpy.run_path(str(path))["f0"]


def test_a_chain_deeper_than_pythons_stack_allows_solving_at_once(tmp_path):
    assert hooplc.jit(chain(tmp_path, 120, "return n * 0.5"), backend="interpreter")(3) == 121.5


def test_a_long_cycle(tmp_path):
    assert hooplc.jit(chain(tmp_path, 11, "return f0(n - 1) if n else 0"))(2) == 33


def first(n):
    return 0.5 if n <= 0 else second(n - 1) if n % 2 else third(n - 1)


def second(n):
    return first(n) * 2


def third(n):
    return second(n) + 1


def test_a_result_that_rests_on_a_guess_through_another_is_withdrawn_with_it():
    assert_same_as_cpython(first, (0,), (1,), (2,), (7,))


def nest(x, n):
    return n if n == 0 else nest(x + (1,), n - 1)  # noqa: RUF005


def fan(x, n):
    return n if n == 0 else fan((x, 1), n - 1) + fan((1.0, x), n - 1)


@pytest.mark.parametrize("function", [nest, fan])
def test_a_recursion_whose_types_keep_growing_is_refused(function):
    with pytest.raises(hooplc.CompileError, match="more than 40 specialisations"):
        hooplc.jit(function)((), 3)
