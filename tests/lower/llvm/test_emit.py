import math
import re

import numpy as np

import hooplc
from lower.llvm.emit import quoted
from tests.support import assert_same_as_cpython


def body_of(function, *arguments):
    return hooplc.jit(function).compile_for(*arguments).llvm_ir.partition("\n}")[0]


def test_variables_are_phi_nodes_and_only_where_they_differ():
    def function(x, y, n):
        while x < n:
            x += y
        return x

    body = body_of(function, 1.0, 1.0, 1.0)
    assert "alloca" not in body
    assert re.findall(r"%(\w+)\.\d+ = phi double", body) == ["x"]


def test_names_that_llvm_cannot_spell_are_quoted():
    def größe(länge):
        return länge + 1

    assert quoted("x.1") == "x.1"
    assert quoted('ä"') == r'"\C3\A4\22"'
    assert hooplc.jit(größe)(1) == 2


def test_float_constants_keep_their_bits():
    def function(x, narrow):
        return x * -0.0, x + 5e-324, x + math.inf, x + math.nan, narrow + np.float32(0.1)

    assert_same_as_cpython(function, (0.0, np.float32(0)))


def test_any_byte_but_zero_is_true():
    def count(flags):
        total = 0
        for flag in flags:
            total += 1 if flag else 0
        return total

    assert hooplc.jit(count)(np.array([0, 1, 2, 255], np.uint8).view(bool)) == 3


def test_only_the_checked_copy_of_a_loop_is_kept_small():
    def scale(a, n):
        for i in range(n):
            a[i] *= 2

    compilation = hooplc.jit(scale).compile_for(np.ones(3), 3)
    assert len(re.findall(r"distinct !\{!\d+, !1, !2", compilation.llvm_ir)) == 1
    assert " x double>" in compilation.optimised_llvm_ir
