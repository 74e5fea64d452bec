"""Expressions become single operations on variables and constants, in CPython's order."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

from cfg.frontend import assignments, calls, closures, conditions, unsupported
from cfg.frontend.context import Context
from cfg.frontend.scope import is_namespace
from cfg.frontend.syntax import OPERATORS
from cfg.ir import intrinsics
from cfg.ir.closures import Cell
from cfg.ir.spans import Span
from cfg.ir.values import (
    Attribute,
    BinOp,
    Call,
    Const,
    Opaque,
    Operand,
    Subscript,
    UnaryOp,
    Value,
    Var,
)
from hoopl._reads import read

Evaluator = Callable[[Context, ast.expr], Operand]


def value(context: Context, node: ast.expr) -> Value:
    """Emit all but the expression's last operation, and give that for the caller to place."""
    context.descend(node)
    result = _value(context, node)
    context.ascend()
    return result


def operand(context: Context, node: ast.expr) -> Operand:
    result = value(context, node)
    if isinstance(result, Operand):
        return result
    return context.compute(result, operation_span(context, node))


def operands(
    context: Context, nodes: Sequence[ast.expr], evaluate: Evaluator = operand
) -> tuple[Operand, ...]:
    """Evaluate from left to right."""
    if not context.has_walrus:
        return tuple([evaluate(context, node) for node in nodes])
    last_writer = {name: node for node in nodes for name in context.names_bound(node)}
    found = []
    for node in nodes:
        result = evaluate(context, node)
        if isinstance(result, Var) and (writer := last_writer.get(result.name, node)) is not node:
            result = context.hold(result, node, writer)
        found.append(result)
    return tuple(found)


def operand_or_list(context: Context, node: ast.expr) -> Operand:
    """An operand in a place where a list display is used up at once, and so cannot change."""
    if not isinstance(node, (ast.List, ast.Tuple)) or _has_star(node):
        return operand(context, node)
    context.descend(node)
    items = operands(context, node.elts, operand_or_list)
    context.ascend()
    if isinstance(node, ast.Tuple):
        return context.as_operand(tuple_of(items), node)
    return context.as_operand(call_to(intrinsics.make_list, *items), node)


def assign(context: Context, target: str, node: ast.expr, name: ast.AST | None = None) -> None:
    """`target = node`. A plain copy cannot fail, so its span is `name`, where one is given."""
    if conditions.has_branches(node):
        conditions.choose(context, target, node)
        return
    result = value(context, node)
    is_copy = name and isinstance(result, Operand)
    context.assign(target, result, context.span(name) if is_copy else operation_span(context, node))


def call_to(function: Callable[..., Any], *arguments: Operand) -> Call:
    return Call(Const(function), arguments)


def tuple_of(items: Sequence[Operand]) -> Value:
    constants = tuple(item.value for item in items if isinstance(item, Const))
    if len(constants) == len(items):
        return Const(constants)
    return call_to(intrinsics.make_tuple, *items)


def _has_star(node: ast.Tuple | ast.List) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.elts)


def _has_inner_list(node: ast.List) -> bool:
    return any(isinstance(each, ast.List) for item in node.elts for each in ast.walk(item))


def display(
    context: Context, items: Sequence[ast.expr], node: ast.expr, before: Sequence[Operand] = ()
) -> Value:
    """A tuple with `*` in it, as the sum of its pieces."""
    whole, is_call = tuple_of(before), isinstance(node, ast.Call)
    for item in items:
        so_far = context.as_operand(whole, node)
        if isinstance(item, ast.Starred):
            piece: Value = call_to(intrinsics.spread, operand_or_list(context, item.value))
        else:
            piece = tuple_of(
                [operand_or_list(context, item) if is_call else operand(context, item)]
            )
        whole = BinOp("+", so_far, context.as_operand(piece, item))
    return whole


def subscript(context: Context, node: ast.Subscript) -> Subscript:
    index = node.slice
    indices = [index]
    if isinstance(index, ast.Tuple) and len(index.elts) > 1 and not _has_star(index):
        indices = index.elts
    is_read = isinstance(node.ctx, ast.Load) and not isinstance(index, ast.Slice)
    is_flat_list = isinstance(node.value, ast.List) and not _has_inner_list(node.value)
    whole = (operand_or_list if is_read and is_flat_list else operand)(context, node.value)
    container = context.hold(whole, node.value, index)
    return Subscript(container, operands(context, indices, operand_or_list))


def operation_span(context: Context, node: ast.expr) -> Span:
    """In a chain of methods over several lines, CPython blames the line of the method's name."""
    span = context.span(node)
    if span.lineno != span.end_lineno:
        member = node.func if isinstance(node, ast.Call) else node
        if isinstance(member, ast.Attribute) and member.end_lineno != span.lineno:
            *_, lineno, end, _ = context.span(member)
            return span._replace(lineno=lineno, column=max(end - len(member.attr.encode()), 0))
    return span


def _value(context: Context, node: ast.expr) -> Value:
    match node:
        case ast.Name():
            return _name(context, node)
        case ast.Constant(constant):
            return Const(constant)
        case ast.BinOp():
            return _binary_chain(context, node)
        case ast.Subscript():
            return subscript(context, node)
        case ast.Call():
            return calls.call(context, node)
        case ast.Compare(ops=[op], comparators=[right]):
            left = context.hold(operand(context, node.left), node.left, right)
            return BinOp(OPERATORS[type(op)], left, comparand(context, op, right))
        case ast.Compare() | ast.BoolOp() | ast.IfExp():
            conditions.choose(context, result := context.temporary(), node)
            return Var(result)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() | complex() as number)):
            return Const(-number)
        case ast.UnaryOp(unary, inner):
            return UnaryOp(OPERATORS[type(unary)], operand(context, inner))
        case ast.Attribute():
            return attribute(context, operand(context, node.value), node)
        case ast.Tuple(items) if _has_star(node):
            return display(context, items, node)
        case ast.Tuple(items):
            return tuple_of(operands(context, items))
        case ast.Slice():
            parts = node.lower, node.upper, node.step
            gap = ast.copy_location(ast.Constant(None), node)
            return call_to(slice, *operands(context, [part or gap for part in parts]))
        case ast.NamedExpr(target, inner):
            name = assignments.variable(context, target)
            assign(context, name, inner, target)
            return Var(name)
        case ast.JoinedStr(pieces):
            texts = operands(context, pieces)
            return texts[0] if len(texts) == 1 else call_to(intrinsics.concatenate, *texts)
        case ast.FormattedValue(inner, conversion, specification):
            plain = ast.copy_location(ast.Constant(""), node)
            shown, how = operands(context, [inner, specification or plain])
            letter = Const(chr(conversion) if conversion > 0 else "")
            return call_to(intrinsics.format_field, shown, letter, how)
        case ast.Lambda():
            return closures.function_value(context, node)
    return unsupported.construct(context, node)


def comparand(context: Context, op: ast.cmpop, node: ast.expr) -> Operand:
    if not isinstance(op, (ast.In, ast.NotIn)):
        return operand(context, node)
    if isinstance(node, ast.Set):
        with suppress(ValueError, TypeError):  # it is not made of literals
            return Const(frozenset(ast.literal_eval(node)))
    return operand_or_list(context, node)


def attribute(context: Context, owner: Operand, node: ast.Attribute) -> Value:
    name = context.scope.mangle(node.attr)
    if not (isinstance(owner, Const) and is_namespace(owner)):
        return Attribute(owner, name)
    try:
        return Const(read(getattr, owner.value, name))
    except (AttributeError, ImportError):
        kind = "module" if isinstance(owner.value, ModuleType) else "class"
        message = f"{kind} '{owner.value.__name__}' has no attribute '{name}'"
        return context.report(node, message, "check the spelling, and that it is imported")


def _name(context: Context, node: ast.Name) -> Value:
    scope = context.scope
    name = scope.mangle(node.id)
    if context.scope.function_named(node):
        return closures.function_value(context, node)
    if name in scope.locals:
        return context.read(name, context.span(node))
    if isinstance(cell := scope.closure.get(name), Cell):
        return Var(scope.captured[cell])
    if name in context.refused_names:
        return Opaque()
    if constant := scope.constant_named(name):
        return constant
    if context.reachable:
        context.refused_names.add(name)
    way_out = "names from outside are read when the function is compiled, so define it before then"
    return context.report(node, f"name '{name}' is not defined", way_out)


def _binary_chain(context: Context, node: ast.BinOp) -> Value:
    """`a + b + c` leans to the left. A loop follows it there, since it may be very long."""
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    result: Value = _side(context, chain[-1], chain[-1].left)
    for link in reversed(chain):
        left = context.hold(context.as_operand(result, link.left), link.left, link.right)
        result = BinOp(OPERATORS[type(link.op)], left, _side(context, link, link.right))
    return result


def _side(context: Context, operation: ast.BinOp, node: ast.expr) -> Operand:
    """A list can be an array's other operand, but `[0] * n` and `[a] + [b]` would make a list."""
    are_lists = isinstance(operation.left, ast.List), isinstance(operation.right, ast.List)
    makes_a_list = all(are_lists) or (are_lists[0] and isinstance(operation.op, ast.Mult))
    is_used_up = isinstance(node, ast.List) and not makes_a_list
    return (operand_or_list if is_used_up else operand)(context, node)
