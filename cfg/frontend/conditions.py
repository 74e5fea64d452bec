"""Expressions with control flow inside: `and`, `or`, `not`, `a < b < c` and `a if c else b`."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from cfg.frontend.context import Context
from cfg.ir.scopes import Place
from cfg.ir.spans import Span
from cfg.ir.values import BinOp, Const, Operand, Var
from hoopl import Label

_COMPARISONS: dict[type[ast.AST], str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.Gt: ">", ast.GtE: ">=", ast.NotEq: "!=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip


def test(context: Context, node: ast.expr, if_true: Label, if_false: Label) -> None:
    """End the current block by going one way or the other. Only the expression's truth counts."""
    span = context.span(node)
    context.descend(node)
    match node:
        case ast.Compare():
            for comparison, is_last in comparisons(context, node):
                following = if_true if is_last else Label("and")
                if comparison.op in ("is", "is not", "in", "not in"):
                    context.decide(comparison, following, if_false, span)
                else:
                    context.branch(context.compute(comparison, span), following, if_false, span)
                if not is_last:
                    context.start(following)
        case ast.Constant(literal):
            context.goto(if_true if literal else if_false, span)
        case ast.UnaryOp(ast.Not(), inner):
            test(context, inner, if_false, if_true)
        case ast.BoolOp(ast.And(), [*leading, last]):
            for part in leading:
                require(context, part, Label("and"), if_false)
            test(context, last, if_true, if_false)
        case ast.BoolOp(ast.Or(), [*leading, last]):
            for part in leading:
                test(context, part, if_true, following := Label("or"))
                context.start(following)
            test(context, last, if_true, if_false)
        case ast.IfExp():
            for arm in _arms(context, node):
                test(context, arm, if_true, if_false)
        case _:
            context.branch(context.operand(node), if_true, if_false, span)
    context.ascend()


def require(context: Context, node: ast.expr, if_true: Label, otherwise: Label) -> None:
    """Test, and carry on in the block where the condition holds."""
    test(context, node, if_true, otherwise)
    context.start(if_true)


def assign(
    context: Context, target: Place, node: ast.expr, named: Span | None = None, is_arm: bool = False
) -> None:
    """`target = node`.

    A plain copy cannot fail, so its span is where the target is `named`, unless it is one arm.
    """
    is_chain = type(node) is ast.Compare and len(node.ops) > 1
    if is_chain or type(node) is ast.BoolOp or type(node) is ast.IfExp:
        _choose(context, target, node, named)
        return
    value = context.value(node)
    is_copy = (type(value) is Var or type(value) is Const) and not is_arm
    context.store(
        target, value, named if named and is_copy else context.operation_span(node), named
    )


def _choose(context: Context, target: Place, node: ast.expr, named: Span | None) -> None:
    """Each path assigns its own result, as the last thing that it does."""
    span, done = context.span(node), Label("join")

    def settle_if(truth: bool, result: Operand, part: ast.expr) -> None:
        settled, following = Label("settled"), Label("or" if truth else "and")
        targets = (settled, following) if truth else (following, settled)
        context.branch(result, *targets, context.span(part))
        context.start(settled)
        context.store(target, result, context.span(part), named)
        context.goto(done, span)
        context.start(following)

    context.descend(node)
    match node:
        case ast.IfExp():
            for arm in _arms(context, node):
                assign(context, target, arm, named, is_arm=True)
                context.goto(done, span)
        case ast.BoolOp(op, [*leading, last]):
            for part in leading:
                settle_if(isinstance(op, ast.Or), context.operand(part), part)
            assign(context, target, last, named, is_arm=True)
        case ast.Compare():
            for comparison, is_last in comparisons(context, node):
                if is_last:
                    context.store(target, comparison, span, named)
                else:
                    settle_if(False, context.compute(comparison, span), node)
    context.ascend()
    context.fall_into(done, span)


def _arms(context: Context, node: ast.expr) -> Iterator[ast.expr]:
    """Each result of `a if p else b if q else c`, with the builder in the block that chose it."""
    while isinstance(node, ast.IfExp):
        require(context, node.test, Label("then"), otherwise := Label("else"))
        yield node.body
        context.start(otherwise)
        node = node.orelse
    yield node


def comparisons(context: Context, node: ast.Compare) -> Iterator[tuple[BinOp, bool]]:
    """Each link of `a < b < c` and whether it is the last. Operands are evaluated on demand."""
    left = context.operand(node.left)
    for op, right_node in zip(node.ops, node.comparators, strict=True):
        is_last = right_node is node.comparators[-1]
        is_searched = is_last and isinstance(op, ast.In | ast.NotIn)
        right = (is_searched and _constant_set(right_node)) or context.operand(right_node)
        yield BinOp(_COMPARISONS[type(op)], left, right), is_last
        left = right


def _constant_set(node: ast.expr) -> Const | None:
    if isinstance(node, ast.Set):
        with suppress(ValueError, TypeError):  # it is not made of literals
            return Const(frozenset(ast.literal_eval(node)))
    return None
