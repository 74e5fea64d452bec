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


def test_a_rule_may_read_a_variable_that_was_dead_throughout_a_loop():
    def last_item(n):
        item = 0
        for i in range(n):
            item = i + 1  # noqa: F841
        return n * 100

    def read_it(node, _facts):
        if isinstance(node, Assign) and getattr(node.value, "op", "") == "*":
            return node.with_value(Var("item"))

    assert hooplc.jit(last_item, rules=[read_it])(5) == 5
