"""Statements become blocks and the edges between them."""

import ast
import sys
from collections.abc import Sequence

from cfg.frontend import assignments, closures, conditions, expressions, unsupported
from cfg.frontend.context import Context, Loop
from cfg.frontend.iteration import Iteration
from cfg.ir.nodes import RETURN, Perform, Raise
from cfg.ir.values import Const, Opaque, Operand
from hoopl import Label


def suite(context: Context, statements: Sequence[ast.stmt]) -> None:
    for node in statements:
        if not context.reachable:
            break
        context.statement = node
        context.descend(node)
        _statement(context, node)
        context.ascend()


def _statement(context: Context, node: ast.stmt) -> None:
    span = context.span(node)
    match node:
        case ast.Assign(targets, value):
            assignments.assign(context, targets, value)
        case ast.AugAssign():
            assignments.augment(context, node)
        case ast.For():
            _for(context, node)
        case ast.While():
            _while(context, node)
        case ast.If():
            _if(context, node)
        case ast.Return(result):
            if result:
                expressions.assign(context, RETURN, result)
            else:
                context.assign(RETURN, Const(None), span)
            context.goto(context.exit, span)
        case ast.Expr(value):
            _discard(context, value)
        case ast.Break():
            context.goto(context.loops[-1].on_break, span)
        case ast.Continue():
            context.goto(context.loops[-1].on_continue, span)
        case ast.AnnAssign(target, _, value) if value:
            assignments.assign(context, [target], value)
        case ast.AnnAssign(ast.Subscript() as target):
            expressions.subscript(context, target)
        case ast.AnnAssign(ast.Name()) | ast.Pass() | ast.Global() | ast.Nonlocal():
            pass  # `global` and `nonlocal` are harmless until the name is assigned
        case ast.AnnAssign(target):
            unsupported.construct(context, target)
        case ast.Assert():
            _assert(context, node)
        case ast.Raise():
            _raise(context, node)
        case ast.With(items, body) if all(_only_silences_numpy(context, each) for each in items):
            suite(context, body)
        case ast.FunctionDef(name):
            closures.bind(context, ast.copy_location(ast.Name(name, ast.Store()), node), node)
        case _:
            unsupported.construct(context, node)
            _look_inside(context, node)


def _only_silences_numpy(context: Context, item: ast.withitem) -> bool:
    """`with np.errstate(divide="ignore")` asks for what compiled code does anyway."""
    call, errstate = item.context_expr, getattr(sys.modules.get("numpy"), "errstate", None)
    if not errstate or item.optional_vars or not isinstance(call, ast.Call) or call.args:
        return False
    return context.scope.constant(call.func) == Const(errstate) and all(
        keyword.arg in ("all", "divide", "over", "under", "invalid")
        and getattr(keyword.value, "value", None) == "ignore"
        for keyword in call.keywords
    )


def _discard(context: Context, node: ast.expr) -> None:
    """An expression whose value is unused, so that its arms need not agree on a type."""
    span = context.span(node)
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
            context.fall_into(done, span)
        case _:
            if not isinstance(value := expressions.value(context, node), Operand | Opaque):
                context.emit(Perform(value, span=expressions.operation_span(context, node)))


def _if(context: Context, node: ast.If) -> None:
    """Each `elif` is nested in the arm before it. A loop follows them, since they may be many."""
    span, done = context.span(node), Label("endif")
    rest: list[ast.stmt] = [node]
    while len(rest) == 1 and isinstance(arm := rest[0], ast.If):
        context.statement = arm
        conditions.require(context, arm.test, Label("then"), otherwise := Label("else"))
        suite(context, arm.body)
        context.goto(done, span)
        context.start(otherwise)
        rest = arm.orelse
    suite(context, rest)
    context.fall_into(done, span)


def _while(context: Context, node: ast.While) -> None:
    span = context.span(node.test)
    head, exhausted, done = Label("while"), Label("else"), Label("endwhile")
    context.fall_into(head, span)
    context.loops.append(Loop(node, head, done))
    conditions.require(context, node.test, Label("body"), exhausted)
    suite(context, node.body)
    context.goto(head, span)
    _leave_loop(context, node, exhausted)


def _for(context: Context, node: ast.For) -> None:
    span = context.span(node.iter)
    head, body, latch, exhausted = Label("for"), Label("body"), Label("next"), Label("else")
    iteration = Iteration(context, node.iter)
    context.fall_into(head, span)
    context.loops.append(Loop(node, latch, Label("endfor")))
    iteration.cursor.test(body, exhausted)
    context.start(body)
    assignments.store(context, node.target, iteration.cursor.item)
    suite(context, node.body)
    context.fall_into(latch, span)
    iteration.advance()
    context.goto(head, span)
    _leave_loop(context, node, exhausted)


def _leave_loop(context: Context, node: ast.For | ast.While, exhausted: Label) -> None:
    done = context.loops.pop().on_break  # a `break` in the `else` belongs to the loop outside
    context.start(exhausted)
    suite(context, node.orelse)
    context.fall_into(done, context.span(node))


def _assert(context: Context, node: ast.Assert) -> None:
    if context.scope.source.optimize:
        return
    holds, fails = Label("asserted"), Label("assertion_failed")
    conditions.test(context, node.test, holds, fails)
    context.start(fails)
    message = expressions.operands(context, [node.msg] if node.msg else [])
    context.end(Raise(Const(AssertionError), message, span=context.span(node)))
    context.start(holds)


def _raise(context: Context, node: ast.Raise) -> None:
    way_out = "write `raise SomeError(...)`, with positional arguments"
    exception: Operand = Const(Exception)  # a refused `raise` still ends its path
    arguments: tuple[Operand, ...] = ()
    call = node.exc if isinstance(node.exc, ast.Call) else None
    if node.exc is None:
        context.refuse(node, "a bare `raise`", way_out)
    elif node.cause:
        context.refuse(node, "`raise ... from`", way_out)
    elif call and call.keywords:
        context.refuse(node, "`raise` with keyword arguments", way_out)
    else:
        match expressions.value(context, call.func if call else node.exc):
            case Const(type() as kind) if issubclass(kind, BaseException):
                exception = Const(kind)
            case Opaque():
                pass
            case _:
                context.refuse(node, "`raise` of anything but a named exception class", way_out)
        arguments = expressions.operands(context, call.args if call else [])
    context.end(Raise(exception, arguments, span=context.span(node)))


def _look_inside(context: Context, node: ast.stmt) -> None:
    """Translate the suites of a refused statement, for their errors and for where they lead."""
    match node:
        case ast.With() | ast.AsyncWith():
            paths = [node.body]
        case ast.Try() | ast.TryStar():
            paths = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
        case ast.Match(_, cases):
            paths = [case.body for case in cases]
            last = cases[-1].pattern
            if cases[-1].guard or not isinstance(last, ast.MatchAs) or last.pattern:
                paths.append([])
        case _:
            return
    span, done = context.span(node), Label("join")
    for path in paths[:-1]:
        taken, other = Label("then"), Label("else")
        context.branch(context.compute(Opaque(), span), taken, other, span)
        context.start(taken)
        suite(context, path)
        context.goto(done, span)
        context.start(other)
    suite(context, paths[-1])
    context.fall_into(done, span)
    context.obscure(node)
    suite(context, getattr(node, "finalbody", []))
