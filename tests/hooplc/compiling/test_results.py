"""The result types of callees, through long chains and cycles."""

import runpy

import pytest

import hooplc
from hooplc.compiling import results
from hooplc.extend import PIPELINE, Stage
from tests.support import assert_same_as_cpython


def chain(tmp_path, length, last):
    links = (f"def f{i}(n):\n    return f{i + 1}(n) + 1\n" for i in range(length))
    (path := tmp_path / "chain.py").write_text("".join(links) + f"def f{length}(n):\n    {last}\n")
    return runpy.run_path(str(path))["f0"]


def test_a_chain_deeper_than_pythons_stack_allows_solving_at_once(tmp_path):
    assert hooplc.jit(chain(tmp_path, 120, "return n * 0.5"), backend="interpreter")(3) == 121.5


def test_a_chain_past_the_limit_is_refused_without_going_back_up_it(tmp_path, monkeypatch):
    tried = []
    counting = Stage("count", lambda function, job: tried.append(function) or function)
    monkeypatch.setattr(results, "MOST_CALL_DEPTH", 40)
    compiled = hooplc.jit(
        chain(tmp_path, 50, "return n"), pipeline=PIPELINE.insert_before("specialise", counting)
    )
    with pytest.raises(hooplc.CompileError, match="calls nest more than 40 functions deep"):
        compiled(1)
    assert len(tried) == 41


def test_a_cycle_that_starts_deep_down_is_known_to_be_recursive(tmp_path):
    cycle = "def ping(n):\n    return pong(n) if n else 0\ndef pong(n):\n    return ping(n) + 1"
    with pytest.raises(RecursionError):
        hooplc.jit(chain(tmp_path, 14, f"return ping(n) if n < 5 else pong(n)\n{cycle}"))(1)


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
    return sum(x) if n == 0 else nest(x + (n,), n - 1)  # noqa: RUF005


def fan(x, n):
    return n if n == 0 else fan((x, 1), n - 1) + fan((1.0, x), n - 1)


def test_a_tuple_that_a_recursion_lengthens_gets_any_length():
    assert_same_as_cpython(nest, ((), 0), ((), 60))


def test_a_recursion_whose_types_keep_growing_is_refused():
    with pytest.raises(hooplc.CompileError, match="more than 40 specialisations"):
        hooplc.jit(fan)((), 3)
