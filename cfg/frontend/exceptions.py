"""`try`, `with` and `async for`: the statements that catch exceptions.

An exception edge leads to a block that starts with `Catch`. As in CPython, the code of a
`finally` is copied for each way out, so that no path joins another and then has to part from it.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cfg.diagnostics import CompileError, Diagnostic
from cfg.frontend import assignments, statements
from cfg.frontend.builder import call_to
from cfg.frontend.context import Cleanup, Context, translates
from cfg.frontend.limits import MAX_FINALLY_NESTING
from cfg.frontend.scopes import syntax_error
from cfg.ir import protocols
from cfg.ir.control import Catch, Handle, Rethrow, Suppression, Suspend
from cfg.ir.intrinsics import make_list
from cfg.ir.nodes import RETURN
from cfg.ir.spans import Span
from cfg.ir.values import Call, Const, Item, Operand, SpreadCall, Value, Var
from hoopl import Label
from hoopl._handling import pass_on_limit

Action = Callable[[], None]


class _Handler:
    """The block to which exceptions go from the code that is emitted inside a `with` of this."""

    def __init__(self, context: Context, span: Span) -> None:
        self._context, self._span, self._label = context, span, Label("except")

    def __enter__(self) -> "_Handler":
        context = self._context
        self._outer, self._iterators = context.handler, len(context.iterators)
        context.handler = self._label
        return self

    def __exit__(self, *_: object) -> None:
        self._context.handler = self._outer
        self._abandoned = self._context.iterators[self._iterators :]

    def catch(self) -> Var:
        """Start the block, and give the exception. The block before must have ended."""
        context = self._context
        context.start(self._label)
        caught = context.keep(Catch(), self._span)
        for iterator in self._abandoned:
            context.unbind(iterator, self._span)
        return caught


@contextmanager
def _on_leaving(
    context: Context, cleanup: Action, span: Span, may_return: bool = False
) -> Iterator[None]:
    """Run the cleanup after the code inside, and before any jump out of it."""
    exits: Cleanup = {}
    context.enclosing.append(exits)
    yield
    context.enclosing.pop()
    done = Label("join")
    if context.reachable:
        cleanup()
        context.goto(done, span)
    for kind, label in exits.items():
        context.start(label)
        if kind == "return" and may_return:  # it may start a `return`, and then give that up
            result = context.keep(Var(RETURN), span)
            cleanup()
            context.assign(RETURN, result, span)
        else:
            cleanup()
        context.jump(kind, span)
    context.start(done)


@contextmanager
def _handling(context: Context, caught: Operand, span: Span) -> Iterator[None]:
    """The code inside handles an exception that has just been caught."""
    outer = context.handled
    with _on_leaving(context, lambda: context.perform(Handle(outer), span), span):
        context.handled = caught
        yield
        context.handled = outer


def _before_swallowing(context: Context, span: Span) -> None:
    """In code that is to be compiled, an error from a limit of the compiler goes on its way."""
    if context.unit.is_limited:
        context.perform(call_to(pass_on_limit), span)


@contextmanager
def _protected(
    context: Context,
    cleanup: Action,
    on_error: Callable[[Var], None],
    span: Span,
    may_return: bool = False,
) -> Iterator[None]:
    """As `_on_leaving`, but an exception runs `on_error`, which may raise it again."""
    with _on_leaving(context, cleanup, span, may_return), _Handler(context, span) as handler:
        yield
    context.goto(done := Label("join"), span)
    caught = handler.catch()
    if context.reachable:
        with (
            _handling(context, caught, span),
            _on_leaving(context, lambda: _before_swallowing(context, span), span),
        ):
            on_error(caught)
    context.fall_into(done, span)


@contextmanager
def _finally(
    context: Context, cleanup: Action, span: Span, may_return: bool = False
) -> Iterator[None]:
    def on_error(caught: Var) -> None:
        cleanup()
        context.end(Rethrow((caught,), span=span))

    with _protected(context, cleanup, on_error, span, may_return):
        yield


@translates("Try", "TryStar")
def _try(context: Context, node: ast.Try | ast.TryStar) -> None:
    def final() -> None:
        context.finally_depth += 1
        if context.finally_depth > MAX_FINALLY_NESTING:
            message = f"more than {MAX_FINALLY_NESTING} `finally` clauses inside one another"
            if context.unit.is_limited:
                raise CompileError([Diagnostic(message, context.span(node))])
            raise syntax_error(message, context.unit, node.lineno, node.col_offset)
        context.suite(node.finalbody)
        context.finally_depth -= 1

    if node.finalbody:
        inside = (each for statement in node.finalbody for each in ast.walk(statement))
        span, may_return = context.span(node), ast.Return in map(type, inside)
        with _finally(context, final, span, may_return):
            _try_except(context, node)
    else:
        _try_except(context, node)


def _try_except(context: Context, node: ast.Try | ast.TryStar) -> None:
    if not node.handlers:
        context.suite(node.body)
        return
    span, done = context.span(node), Label("endtry")
    with _Handler(context, span) as handler:
        context.suite(node.body)
    context.suite(node.orelse)
    context.goto(done, span)
    caught = handler.catch()
    if context.reachable:
        with _handling(context, caught, span):
            _before_swallowing(context, span)
            clauses = _clauses if isinstance(node, ast.Try) else _star_clauses
            clauses(context, node.handlers, caught, span)
    context.fall_into(done, span)


def _clauses(
    context: Context, clauses: Sequence[ast.ExceptHandler], caught: Var, span: Span
) -> None:
    done = Label("handled")
    for clause in clauses:
        otherwise = Label("else")
        if clause.type:
            matches = call_to(protocols.exception_matches, caught, context.operand(clause.type))
            context.decide(matches, taken := Label("then"), otherwise, context.span(clause.type))
            context.start(taken)
        _clause_body(context, clause, caught)
        context.goto(done, span)
        context.start(otherwise)
    context.end(Rethrow((caught,), span=span))
    context.start(done)


def _clause_body(context: Context, clause: ast.ExceptHandler, caught: Var) -> None:
    """The name after `as` is unbound on every way out."""
    if not clause.name:
        context.suite(clause.body)
        return
    place, span = context.scope.place(clause.name), context.span(clause)

    def unbind() -> None:
        if place.home == "local":
            context.unbind(place.name, span)
        else:
            context.store(place, Const(None), span)
            context.delete(place, span)

    context.store(place, caught, span)
    dies_with_frame = place.home == "local" and not context.handler
    with (_on_leaving if dies_with_frame else _finally)(context, unbind, span):
        context.suite(clause.body)


def _star_clauses(
    context: Context, clauses: Sequence[ast.ExceptHandler], caught: Var, span: Span
) -> None:
    """Each clause takes its part of the group, and what they raise is gathered for the end."""
    rest, raised = context.keep(caught, span), context.keep(call_to(make_list), span)
    for clause in clauses:
        assert clause.type
        here, following = context.span(clause.type), Label("else")
        parts = context.call(protocols.split_group, rest, context.operand(clause.type), span=here)
        taken = context.keep(Item(parts, (Const(0),)), here)
        context.assign(rest.name, Item(parts, (Const(1),)), here)
        context.unless_none(taken, following, here)
        context.perform(Handle(taken), here)
        with _Handler(context, span) as handler:
            context.handled = taken
            _clause_body(context, clause, taken)
            context.handled = caught
        context.goto(following, span)
        context.perform(call_to(list.append, raised, handler.catch()), span)
        context.fall_into(following, span)
    error = context.call(protocols.regroup, caught, raised, rest, span=span)
    context.unless_none(error, done := Label("handled"), span)
    context.end(Rethrow((error,), span=span))
    context.start(done)


@translates("With", "AsyncWith")
def _with(context: Context, node: ast.With | ast.AsyncWith, first: int = 0) -> None:
    if first == len(node.items):
        context.suite(node.body)
        return
    item, is_async = node.items[first], isinstance(node, ast.AsyncWith)
    span = context.span(item.context_expr)

    def awaited(call: Value, method: str = "__aexit__") -> Value:
        return _await(context, call, method, span) if is_async else call

    def cleanup() -> None:
        context.perform(awaited(Call(leave, (Const(None),) * 3)), span)

    def on_error(caught: Var) -> None:
        details = context.call(protocols.exception_details, caught, span=span)
        verdict = context.compute(awaited(SpreadCall(leave, (details,))), span)
        swallowed, passed = Label("swallowed"), Label("else")
        context.end(Suppression(verdict, swallowed, passed, span=span))
        context.start(passed)
        context.end(Rethrow((caught,), span=span))
        context.start(swallowed)

    manager = context.operand(item.context_expr)
    methods = context.call(protocols.context_methods, manager, Const(is_async), span=span)
    enter = context.compute(Item(methods, (Const(0),)), span)
    leave = context.keep(Item(methods, (Const(1),)), span)
    entered = context.compute(awaited(Call(enter, ()), "__aenter__"), span)
    with _protected(context, cleanup, on_error, span):
        if item.optional_vars:
            assignments.store(context, item.optional_vars, entered)
        _with(context, node, first + 1)


def _await(context: Context, call: Value, method: str, span: Span) -> Suspend:
    given = context.compute(call, span)
    return Suspend("await", context.call(protocols.awaitable, given, Const(method), span=span))


@translates("AsyncFor")
def _async_for(context: Context, node: ast.AsyncFor) -> None:
    span, head, exhausted = context.span(node.iter), Label("for"), Label("else")
    iterator = context.keep(call_to(protocols.async_iterator, context.operand(node.iter)), span)
    assignments.store(context, node.target, next_item(context, iterator, head, exhausted, span))
    statements.loop_body(context, node, iterator, head, exhausted)


def next_item(context: Context, iterator: Var, head: Label, exhausted: Label, span: Span) -> Var:
    """Start an asynchronous loop at `head`, and carry on in its body with an item."""
    context.start_loop(head, span)
    with _Handler(context, span) as handler:
        item = context.compute(_await(context, call_to(anext, iterator), "__anext__", span), span)
    context.iterators.append(iterator.name)
    context.goto(body := Label("body"), span)
    caught = handler.catch()
    with _handling(context, caught, span):
        is_over = call_to(protocols.exception_matches, caught, Const(StopAsyncIteration))
        context.decide(is_over, over := Label("then"), failed := Label("else"), span)
        context.start(failed)
        context.end(Rethrow((caught,), span=span))
        context.start(over)
    context.goto(exhausted, span)
    context.start(body)
    return item
