"""Expressions become single operations on variables and constants, in CPython's order."""

import ast
import sys
from collections.abc import Sequence
from itertools import groupby

from cfg.frontend import conditions
from cfg.frontend.builder import call_to, tuple_of
from cfg.frontend.context import Context, translates
from cfg.ir import intrinsics
from cfg.ir.scopes import Place
from cfg.ir.spans import Span
from cfg.ir.values import (
    Attribute,
    BinOp,
    Call,
    Const,
    Item,
    Operand,
    SetItem,
    SpreadCall,
    Subscript,
    UnaryOp,
    Value,
    Var,
)

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.USub: "-", ast.UAdd: "+", ast.Invert: "~", ast.Not: "not",
}  # fmt: skip


@translates("Name")
def _name(context: Context, node: ast.Name) -> Value:
    if node.id == "__debug__":
        return Const(not context.unit.optimize)
    return context.load(node)


@translates("Constant")
def _constant(context: Context, node: ast.Constant) -> Value:
    return Const(node.value)


@translates("BinOp")
def _binary_chain(context: Context, node: ast.BinOp) -> Value:
    """`a + b + c` leans to the left. A loop follows it there, since it may be very long."""
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    result: Value = context.operand(chain[-1].left)
    for link in reversed(chain):
        left = context.as_operand(result, context.span(link.left))
        result = BinOp(OPERATORS[type(link.op)], left, context.operand(link.right))
    return result


@translates("UnaryOp")
def _unary(context: Context, node: ast.UnaryOp) -> Value:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() | complex() as number)):
            return Const(-number)
    return UnaryOp(OPERATORS[type(node.op)], context.operand(node.operand))


@translates("Compare", "BoolOp", "IfExp")
def _choice(context: Context, node: ast.expr) -> Value:
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return next(conditions.comparisons(context, node))[0]
    conditions.assign(context, Place(result := context.temporary(), "local"), node)
    return Var(result)


@translates("Attribute")
def attribute(context: Context, node: ast.Attribute) -> Attribute:
    """`a.b`, with `a` evaluated."""
    return Attribute(context.operand(node.value), context.scope.mangle(node.attr))


@translates("Subscript")
def subscript(context: Context, node: ast.Subscript) -> Subscript:
    """`a[i, j]`, with its parts evaluated."""
    index = node.slice
    is_several = isinstance(index, ast.Tuple) and len(index.elts) > 1 and not has_star(index.elts)
    indices = index.elts if isinstance(index, ast.Tuple) and is_several else [index]
    return Subscript(context.operand(node.value), context.operands(indices))


@translates("Slice")
def _slice(context: Context, node: ast.Slice) -> Value:
    parts = node.lower, node.upper, node.step
    return call_to(slice, *[context.operand(part) if part else Const(None) for part in parts])


def has_star(items: Sequence[ast.expr]) -> bool:
    """Whether a `*` leaves the number of items open."""
    return ast.Starred in map(type, items)


@translates("Tuple")
def _tuple(context: Context, node: ast.Tuple) -> Value:
    return gather(context, node.elts, context.span(node))


def gather(context: Context, items: Sequence[ast.expr], span: Span) -> Value:
    """A tuple of these items. If there is a `*` among them, it is the sum of its pieces."""
    if not has_star(items):
        return tuple_of(context.operands(items))
    whole: Value = Const(())
    for item in items:
        so_far = context.as_operand(whole, span)
        if isinstance(item, ast.Starred):
            piece: Value = call_to(intrinsics.spread, context.operand(item.value))
        else:
            piece = tuple_of([context.operand(item)])
        whole = BinOp("+", so_far, context.as_operand(piece, context.span(item)))
    return whole


@translates("List")
def _list(context: Context, node: ast.List) -> Value:
    if has_star(node.elts):
        span = context.span(node)
        return call_to(list, context.as_operand(gather(context, node.elts, span), span))
    return call_to(intrinsics.make_list, *context.operands(node.elts))


@translates("Starred")
def _starred(context: Context, node: ast.Starred) -> Value:
    """Alone, it is the annotation in `*args: *Ts` or the default of a `*Ts`, and has one item."""
    items, span = context.operand(node.value), context.span(node)
    return Item(context.call(intrinsics.unpack, items, Const(1), span=span), (Const(0),))


@translates("Call")
def _call(context: Context, node: ast.Call) -> Value:
    callee = context.operand(node.func)
    names = [keyword.arg for keyword in node.keywords if keyword.arg]
    values = [keyword.value for keyword in node.keywords]
    if len(names) == len(values) and not has_star(node.args):
        return Call(callee, context.operands(node.args + values), tuple(names))
    span = context.span(node)
    match node.args:
        case [ast.Starred(only)]:  # which is iterated only once the keywords are evaluated
            positional = context.operand(only)
        case _:
            positional = context.as_operand(gather(context, node.args, span), span)
    if context.unit.is_limited and all(keyword.arg for keyword in node.keywords[:-1]):
        names = [keyword.arg or "**" for keyword in node.keywords]  # binding needs no dict of them
    if len(names) == len(values):
        return SpreadCall(callee, (positional, *context.operands(values)), tuple(names))
    return SpreadCall(callee, (positional, keywords(context, node.keywords, callee, span)), ("**",))


def keywords(context: Context, given: Sequence[ast.keyword], callee: Operand, span: Span) -> Var:
    """A new dict of a call's keyword arguments."""
    from cfg.ir.objects import merge_keywords

    whole = context.call(intrinsics.make_dict, span=span)
    for is_spread, group in groupby(given, lambda keyword: keyword.arg is None):
        if is_spread:
            for keyword in group:
                more = context.operand(keyword.value)
                context.perform(call_to(merge_keywords, whole, more, callee), span)
        else:
            more = context.call(intrinsics.make_dict, span=span)
            for keyword in group:
                item = context.operand(keyword.value)
                context.perform(SetItem(more, (Const(keyword.arg),), item), span)
            context.perform(call_to(merge_keywords, whole, more, callee), span)
    return whole


@translates("JoinedStr")
def _joined(context: Context, node: ast.JoinedStr) -> Value:
    texts = context.operands(node.values)
    return texts[0] if len(texts) == 1 else call_to(intrinsics.concatenate, *texts)


@translates("FormattedValue")
def _formatted(context: Context, node: ast.FormattedValue) -> Value:
    shown = context.operand(node.value)
    letter = Const(chr(node.conversion) if node.conversion > 0 else "")
    if not node.format_spec:
        return call_to(intrinsics.format_field, shown, letter, Const(""))
    is_computed = ast.FormattedValue in map(type, getattr(node.format_spec, "values", ()))
    if sys.version_info >= (3, 13) and letter.value and is_computed:  # it converts first
        span = context.span(node)
        shown = context.call(intrinsics.format_field, shown, letter, Const(""), span=span)
        letter = Const("")
    return call_to(intrinsics.format_field, shown, letter, context.operand(node.format_spec))
