import pytest

import hooplc
from lower.mlir import instructions
from typeinfer.machine.primitives import INTRINSICS, Primitive


def test_every_primitive_has_a_spelling():
    assert set(instructions._SPELLERS) == set(Primitive)
    assert {*instructions._MATH, "bswap"} == INTRINSICS


def test_what_has_no_spelling_is_refused_at_its_line(monkeypatch):
    def negated(x):
        y = x + 1.0
        return -y

    monkeypatch.delitem(instructions._SPELLERS, Primitive.NEGATE)
    with pytest.raises(hooplc.CompileError, match=r'(?s)cannot lower `negate`.*"llvm"') as raised:
        hooplc.jit(negated, backend="mlir")(1.0)
    assert raised.value.lineno == negated.__code__.co_firstlineno + 2
