import pytest

import hooplc
from tests.typeinfer.marks import marked
from tests.typeinfer.snippets import assert_agrees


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


def test_the_guard_of_a_natural_number_starts_from_zero():
    def steps_from(n):
        steps = 0
        while n > 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        return steps

    rewrites = hooplc.jit(steps_from).compile_for(int).rewrites
    [plan] = (rewrite.fact for rewrite in rewrites if rewrite.rule == "version_branch")
    assert "0 <= n" in str(plan)
    assert_agrees(steps_from, (-5,), (27,), (2**62,))
