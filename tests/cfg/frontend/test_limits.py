from cfg.frontend.limits import MAX_NESTING, MAX_OPERATIONS
from tests.cfg.support import assert_same, define, refusal


def test_a_long_elif_chain():
    arms = "".join(f"    elif a == {n}:\n        a = {-n}\n" for n in range(1, 1000))
    assert_same(define(f"def f(a):\n    if a == 0: pass\n{arms}    return a"), (999,), (5,), (-1,))


def test_long_chains_of_operators():
    assert_same(define(f"def f(a): return {' + '.join(['a'] * 1000)}"), (2,))
    assert_same(define(f"def f(a): return {' and '.join(['a'] * 1000)}"), (2,), (0,))
    choices = "".join(f"{-n} if a == {n} else " for n in range(1000))
    assert_same(define(f"def f(a): return {choices} a"), (998,), (-1,))


def test_nesting_up_to_the_limit_and_beyond():
    def nested(depth):
        return define(f"def f(a): return {'abs(' * depth}a{')' * depth}")

    assert_same(nested(MAX_NESTING - 3), (-1,))
    assert "'f' is nested too deeply" in str(refusal(nested(MAX_NESTING)))


def test_too_many_operations():
    lines = f"    a = {'-' * 50}a\n" * (MAX_OPERATIONS // 50 + 1)
    assert "'f' is too large" in str(refusal(define(f"def f(a):\n{lines}")))
