import gc

import pytest

import hooplc
from hooplc.extend import operation


@pytest.mark.parametrize("is_enabled", [False, True])
def test_the_cycle_collector_is_left_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert hooplc.jit(lambda x: x + 1)(1) == 2
        with pytest.raises(hooplc.CompileError):
            hooplc.jit(lambda x: vars())(1)
        assert gc.isenabled() is is_enabled
    finally:
        gc.enable()


def test_a_sample_that_is_nested_too_deeply_stays_an_object():
    nested = 1
    for _ in range(5000):
        nested = (nested,)
    assert hooplc.jit(lambda x: x).compile_for(nested).result_type.python_class is tuple


def test_words_are_verified_only_where_a_user_may_have_built_them(monkeypatch):
    verified = []
    monkeypatch.setattr("lower.ssa.verifier.verify_words", verified.append)
    twice = operation(int, result=int, expand=lambda _m, n: n + n)(lambda n: 2 * n)
    ruled = hooplc.jit(lambda n: n, rules=[lambda _node, _facts: None])
    counts = []
    for function in (lambda n: n + 1, lambda n: twice(n), lambda n: ruled(n), lambda n: n - 1):
        hooplc.jit(function)(1)
        counts.append(len(verified))
    assert counts == [0, 1, 2, 2]
