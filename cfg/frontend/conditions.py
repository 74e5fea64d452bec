"""Expressions with control flow inside: `and`, `or`, `not`, `a < b < c` and `a if c else b`."""

import ast
from collections.abc import Iterator

from cfg.frontend import expressions
from cfg.frontend.context import Context
from cfg.frontend.syntax import OPERATORS
from cfg.ir.values import BinOp, Operand
from hoopl import Label


def has_branches(node: ast.expr) -> bool:
    if isinstance(node, ast.Compare):
        return len(node.ops) > 1
    return isinstance(node, (ast.BoolOp, ast.IfExp))


def test(context: Context, node: ast.expr, if_true: Label, if_false: Label) -> None:
    """End the current block by going one way or the other. Only the expression's truth counts."""
    span = context.span(node)
    context.descend(node)
    match node:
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
        case ast.Compare(ops=[_, _, *_]):
            for comparison, is_last in _comparisons(context, node):
                following = if_true if is_last else Label("and")
                context.branch(context.compute(comparison, span), following, if_false, span)
                if not is_last:
                    context.start(following)
        case _:
            context.branch(expressions.operand(context, node), if_true, if_false, span)
    context.ascend()


def require(context: Context, node: ast.expr, if_true: Label, otherwise: Label) -> None:
    """Test, and carry on in the block where the condition holds."""
    test(context, node, if_true, otherwise)
    context.start(if_true)


def choose(context: Context, target: str, node: ast.expr) -> None:
    """`target = node`, where each path assigns its own result as the last thing that it does."""
    span, done = context.span(node), Label("join")

    def settle_if(truth: bool, result: Operand, part: ast.expr) -> None:
        settled, following = Label("settled"), Label("or" if truth else "and")
        targets = (settled, following) if truth else (following, settled)
        context.branch(result, *targets, context.span(part))
        context.start(settled)
        context.assign(target, result, context.span(part))
        context.goto(done, span)
        context.start(following)

    context.descend(node)
    match node:
        case ast.IfExp():
            for arm in _arms(context, node):
                expressions.assign(context, target, arm)
                context.goto(done, span)
        case ast.BoolOp(op, [*leading, last]):
            for part in leading:
                settle_if(isinstance(op, ast.Or), expressions.operand(context, part), part)
            expressions.assign(context, target, last)
        case ast.Compare():
            for comparison, is_last in _comparisons(context, node):
                if is_last:
                    context.assign(target, comparison, span)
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


def _comparisons(context: Context, node: ast.Compare) -> Iterator[tuple[BinOp, bool]]:
    """Each link of `a < b < c` and whether it is the last. Operands are evaluated on demand."""
    left = expressions.operand(context, node.left)
    for op, right_node in zip(node.ops, node.comparators, strict=True):
        left = context.hold(left, node, right_node)
        right = expressions.comparand(context, op, right_node)
        yield BinOp(OPERATORS[type(op)], left, right), right_node is node.comparators[-1]
        left = right
