"""Statements become blocks and the edges between them."""

import ast

from cfg.frontend import assignments, conditions
from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, Loop, translates
from cfg.ir import intrinsics
from cfg.ir.control import Rethrow, Throw
from cfg.ir.nodes import RETURN, Next, Raise
from cfg.ir.scopes import Place
from cfg.ir.spans import Span
from cfg.ir.values import Const, Operand, Var
from hoopl import Label

_RESULT = Place(RETURN, "local")


@translates("Pass", "Global", "Nonlocal")
def _nothing(context: Context, node: ast.stmt) -> None:
    pass


@translates("Expr")
def _expression(context: Context, node: ast.Expr) -> None:
    _discard(context, node.value)


def _discard(context: Context, node: ast.expr) -> None:
    """An expression whose value is unused, so that its arms need not agree on a type."""
    match node:
        case ast.IfExp(test, body, orelse):
            arms = ([ast.copy_location(ast.Expr(arm), arm)] for arm in (body, orelse))
            _if(context, ast.copy_location(ast.If(test, *arms), node))  # type: ignore[arg-type]
        case ast.BoolOp(op, [*leading, last]):
            done = Label("join")
            for part in leading:
                following = Label("and" if isinstance(op, ast.And) else "or")
                targets = (following, done) if isinstance(op, ast.And) else (done, following)
                conditions.test(context, part, *targets)
                context.start(following)
            _discard(context, last)
            context.fall_into(done, context.span(node))
        case _:
            if not isinstance(value := context.value(node), Operand):
                context.perform(value, context.operation_span(node))


@translates("If")
def _if(context: Context, node: ast.If) -> None:
    """Each `elif` is nested in the arm before it. A loop follows them, since they may be many."""
    span, done = context.span(node), Label("endif")
    rest: list[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
        conditions.require(context, arm.test, Label("then"), otherwise := Label("else"))
        context.suite(arm.body)
        context.goto(done, span)
        context.start(otherwise)
        rest = arm.orelse
    context.suite(rest)
    context.fall_into(done, span)


@translates("While")
def _while(context: Context, node: ast.While) -> None:
    span = context.span(node.test)
    head, exhausted, done = Label("while"), Label("else"), Label("endwhile")
    context.start_loop(head, span)
    if context.handler:
        context.perform(call_to(intrinsics.check_signals), span)
    context.enclosing.append(Loop(head, done))
    conditions.require(context, node.test, Label("body"), exhausted)
    context.suite(node.body)
    context.goto(head, span)
    context.enclosing.pop()  # a `break` in the `else` belongs to the loop outside
    context.start(exhausted)
    context.suite(node.orelse)
    context.fall_into(done, context.span(node))


@translates("For")
def _for(context: Context, node: ast.For) -> None:
    span = context.span(node.iter)
    iterator = context.keep(call_to(iter, context.operand(node.iter)), span)
    head, exhausted = Label("for"), Label("else")
    assignments.store(context, node.target, next_item(context, iterator, head, exhausted, span))
    loop_body(context, node, iterator, head, exhausted)


def next_item(context: Context, iterator: Var, head: Label, exhausted: Label, span: Span) -> Var:
    """Start a loop at `head`, and carry on in its body with an item."""
    context.iterators.append(iterator.name)
    context.start_loop(head, span)
    item, body = context.temporary(), Label("body")
    context.end(Next(item, iterator, body, exhausted, span=span))
    context.start(body)
    return Var(item)


def loop_body(
    context: Context, node: ast.For | ast.AsyncFor, iterator: Var, head: Label, exhausted: Label
) -> None:
    """The rest of a `for`, once its target is assigned. Only one edge leads back to the head."""
    span, latch, broken, done = (
        context.span(node.iter),
        Label("next"),
        Label("break"),
        Label("endfor"),
    )
    context.enclosing.append(Loop(latch, broken))
    context.suite(node.body)
    context.enclosing.pop()
    context.fall_into(latch, span)
    context.goto(head, span)
    context.start(broken)
    context.unbind(iterator.name, span)  # which closes a generator
    context.goto(done, span)
    context.start(exhausted)
    context.suite(node.orelse)
    context.fall_into(done, context.span(node))


@translates("Break", "Continue")
def _jump(context: Context, node: ast.stmt) -> None:
    context.jump("break" if isinstance(node, ast.Break) else "continue", context.span(node))


@translates("Return")
def _return(context: Context, node: ast.Return) -> None:
    if node.value:
        conditions.assign(context, _RESULT, node.value)
    else:
        context.assign(RETURN, Const(None), context.span(node))
    context.jump("return", context.span(node))


@translates("Lambda.body")
def _lambda_body(context: Context, node: ast.Lambda) -> None:
    conditions.assign(context, _RESULT, node.body)
    context.jump("return", context.span(node))


@translates("Assert")
def _assert(context: Context, node: ast.Assert) -> None:
    if context.unit.optimize:
        return
    holds, fails = Label("asserted"), Label("assertion_failed")
    conditions.test(context, node.test, holds, fails)
    context.start(fails)
    message = context.operands([node.msg] if node.msg else [])
    context.end(Raise(Const(AssertionError), message, span=context.span(node)))
    context.start(holds)


@translates("Raise")
def _raise(context: Context, node: ast.Raise) -> None:
    span = context.span(node)
    if node.exc is None and isinstance(context.handled, Var):
        context.end(Rethrow((context.handled,), span=span))
    else:
        parts = [part for part in (node.exc, node.cause) if part]
        context.end(Throw(context.operands(parts), span=span))
