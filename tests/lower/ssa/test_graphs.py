"""The SSA is pruned: phi nodes stand just where values differ and are needed."""

import re

import numpy as np
import pytest

import hooplc
from lower.ssa.ir import Jump


def phis(function, *arguments):
    """The variables that have phi nodes, for each block of the body's LLVM IR that has any."""
    body = hooplc.jit(function).compile_for(*arguments).llvm_ir.partition("\n}")[0]
    assert "alloca" not in body
    blocks = re.split(r"^\S+:$", body, flags=re.MULTILINE)
    found = (re.findall(r"%([a-z]\w*)\.\d+ = phi", block) for block in blocks)
    ours = {"site", "a", "b", "budget"}  # of the error exit, and of the look for Ctrl-C
    return [names for each in found if (names := sorted(set(each) - ours))]


def gap_plus_first(x, y):
    if y < x:  # noqa: SIM108
        gap = x - y
    else:
        gap = y - x
    return x + gap


def test_a_join_has_one_phi_for_the_value_that_differs():
    assert phis(gap_plus_first, int, int) == [["gap"]]
    assert (hooplc.jit(gap_plus_first)(10, 33), hooplc.jit(gap_plus_first)(7, 3)) == (33, 11)


def test_no_phi_for_a_value_that_is_the_same_on_all_paths():
    def same(x, flag):
        if flag:
            copy, constant, other = x, 2.0, 1.0
        else:
            copy, constant, other = x, 2.0, x
        return copy * constant + other

    assert phis(same, float, bool) == [["other"]]


def test_no_phi_for_a_dead_value():
    def dead(x, flag):
        unused = x * x  # these may overflow, so they stay
        if flag:
            unused = x * 3
        unused = x + 1
        return unused

    assert phis(dead, int, bool) == []


def test_a_loop_has_phis_only_for_what_it_changes():
    def halvings(x, limit):
        kept = x
        while x > limit:
            scratch = x * 0.5
            x = scratch
            kept = kept
        return x + kept

    assert phis(halvings, float, float) == [["x"]]


def test_phis_of_one_block_are_read_before_any_is_written():
    def rotate(x, y, z, n):
        while n > 0.0:
            x, y, z = y, z, x
            n -= 1.0
        return x, y, z

    assert phis(rotate, int, int, int, float) == [["n", "x", "y", "z"]]
    assert hooplc.jit(rotate)(1, 2, 3, 4.0) == (2, 3, 1)


def test_a_value_keeps_its_class_across_a_join():
    def widened(x, flag):
        total = 0.5
        if flag:
            total = x
        return total

    results = [hooplc.jit(widened)(np.float32(2), flag) for flag in (False, True)]
    assert repr(results) == "[0.5, np.float32(2.0)]"


def test_a_variable_that_may_be_unbound_needs_no_stack_slot():
    def last(n):
        while n > 0.0:
            seen = n
            n -= 1.0
        return seen

    assert phis(last, float) == [["n", "seen"]]
    assert hooplc.jit(last)(2.5) == 0.5
    with pytest.raises(UnboundLocalError, match="'seen'"):
        hooplc.jit(last)(0.0)


def test_no_block_only_passes_control_on():
    def clipped(x, low, high):
        while x > high:
            x = x * 0.5 if x > 2 * high else x - 1.0
        if x < low:
            x = low * low
        return x

    for function, types in (clipped, [float] * 3), (gap_plus_first, [int] * 2):
        body = hooplc.jit(function).compile_for(*types)._module.functions[0]
        empty = [b for b in body.blocks[1:] if not b.instructions and not b.parameters]
        assert [block.name for block in empty if isinstance(block.terminator, Jump)] == []


def test_both_sides_of_a_branch_may_be_empty():
    def pick(flag, x, y):
        return x if flag else y

    assert [hooplc.jit(pick)(flag, 1, 2) for flag in (True, False)] == [1, 2]
