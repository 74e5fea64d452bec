"""A slip in a user's rule is blamed on that rule."""

from dataclasses import dataclass

import pytest

import hooplc
from cfg import Assign, BinOp, Var
from hooplc.extend import Statement


@dataclass(frozen=True)
class Plain(Statement):
    target: str


def compiled_with(replace):
    def careless(node, _facts):
        if isinstance(node, Assign) and isinstance(node.value, BinOp):
            return replace(node.target)

    return hooplc.jit(lambda x: x + 1, rules=[careless]).compile_for(int)


@pytest.mark.parametrize(
    ("replace", "message"),
    [
        (lambda name: Assign(Var(name), Var("x")), "name each variable with a str"),
        (lambda name: Assign(name, BinOp("-", Var("x"), 1)), "must be a Var or a Const, not 1"),
        (Plain, "attrs.frozen"),
    ],
)
def test_an_ill_formed_node(replace, message):
    with pytest.raises(TypeError, match=message) as raised:
        compiled_with(replace)
    assert "careless" in "".join(raised.value.__notes__)


def test_a_variable_that_does_not_exist():
    with pytest.raises(hooplc.CompileError, match="reads 'nope', which may be unbound"):
        compiled_with(lambda name: Assign(name, BinOp("-", Var("x"), Var("nope"))))
