"""Calls of functions and methods."""

import ast

from cfg.frontend import closures, escapes, expressions, reductions
from cfg.frontend.context import Context
from cfg.frontend.scope import is_namespace
from cfg.ir import intrinsics
from cfg.ir.values import Call, Const, Operand, Value

_READ_THEIR_CALLERS_FRAME = (dir, eval, exec, globals, locals, super, vars)


def call(context: Context, node: ast.Call) -> Value:
    nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
    keywords = tuple(keyword.arg for keyword in node.keywords if keyword.arg)
    if len(keywords) < len(node.keywords):
        return context.refuse(node, "`**` in a call", "pass each keyword argument by itself")
    if any(isinstance(each, ast.Starred) for each in nodes):
        return _call_spread(context, node, keywords)

    callee, receiver = _callee(context, node.func, nodes)
    if isinstance(callee, Const):
        if any(callee.value is function for function in _READ_THEIR_CALLERS_FRAME):
            way_out = "compiled code has no Python frame, so do this outside the function"
            return context.refuse(node, f"`{callee}()`", way_out)
        if reduced := reductions.reduction(context, callee.value, node):
            return reduced
        if nodes and isinstance(nodes[0], ast.GeneratorExp):
            way_out = "write a `for` loop that accumulates the result"
            return context.refuse(node, f"`{callee}` of a generator expression", way_out)

    def argument(context: Context, each: ast.expr) -> Operand:
        if isinstance(each, ast.Lambda) or context.scope.function_named(each):
            is_brief = escapes.is_only_called(context.scope, node, each)
            return context.as_operand(closures.function_value(context, each, is_brief, node), each)
        return expressions.operand_or_list(context, each)

    arguments = expressions.operands(context, nodes, argument)
    if callee is None:
        # A nested function sees its variables as they are once the arguments are evaluated.
        closure = closures.function_value(context, node.func, is_brief=True)
        callee = context.as_operand(closure, node.func)
    return Call(callee, (*receiver, *arguments), keywords)


def _call_spread(context: Context, node: ast.Call, keywords: tuple[str, ...]) -> Value:
    """`f(*a, b)` gathers its positional arguments in one tuple."""
    named = [keyword.value for keyword in node.keywords]
    callee, receiver = _callee(context, node.func, [*node.args, *named])
    gathered = expressions.display(context, node.args, node, receiver)
    arguments = context.as_operand(gathered, node), *expressions.operands(context, named)
    if callee is None:
        closure = closures.function_value(context, node.func, is_brief=True)
        callee = context.as_operand(closure, node.func)
    return Call(Const(intrinsics.call_spread), (callee, *arguments), keywords)


def _callee(
    context: Context, node: ast.expr, arguments: list[ast.expr]
) -> tuple[Operand | None, tuple[Operand, ...]]:
    """What is called, and a method's receiver. A nested function's closure is made later."""
    if context.scope.function_named(node):
        return None, ()
    if not isinstance(node, ast.Attribute):
        return context.hold(expressions.operand(context, node), node, *arguments), ()
    owner = expressions.operand(context, node.value)
    if is_namespace(owner):
        return context.as_operand(expressions.attribute(context, owner, node), node), ()
    method = intrinsics.method(context.scope.mangle(node.attr))
    return Const(method), (context.hold(owner, node.value, *arguments),)
