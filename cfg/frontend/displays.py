"""Dicts, sets, t-strings and comprehensions.

A comprehension is a loop in the graph of its function. A generator expression runs later, and so
is a function of its own.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from cfg.frontend import assignments, conditions, statements
from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, define, translates
from cfg.frontend.scopes import ARGUMENT
from cfg.ir import intrinsics
from cfg.ir.control import Suspend
from cfg.ir.scopes import MakeFunction, NewCell, Place
from cfg.ir.spans import Span
from cfg.ir.values import Call, Const, Operand, SetItem, Value, Var
from hoopl import Label


@translates("Dict")
def _dict(context: Context, node: ast.Dict) -> Value:
    span = context.span(node)
    whole = context.call(intrinsics.make_dict, span=span)
    waiting: list[Value] = []  # keys are hashed only when a run of pairs has been evaluated
    for key, item in zip(node.keys, node.values, strict=True):
        if key is None:
            _perform_all(context, waiting, span)
        waiting.append(_put(context, whole, key, item))
        if key is None:
            _perform_all(context, waiting, span)
    _perform_all(context, waiting, span)
    return whole


@translates("Set")
def _set(context: Context, node: ast.Set) -> Value:
    span = context.span(node)
    whole = context.call(intrinsics.make_set, span=span)
    waiting: list[Value] = []
    for item in node.elts:
        if isinstance(item, ast.Starred):
            _perform_all(context, waiting, span)
        waiting.append(_add(context, whole, item))
        if isinstance(item, ast.Starred):
            _perform_all(context, waiting, span)
    _perform_all(context, waiting, span)
    return whole


def _perform_all(context: Context, waiting: list[Value], span: Span) -> None:
    for value in waiting:
        context.perform(value, span)
    waiting.clear()


def _put(context: Context, whole: Var, key: ast.expr | None, item: ast.expr) -> Value:
    if key is None:
        return call_to(intrinsics.update_dict, whole, context.operand(item))
    return SetItem(whole, (context.operand(key),), context.operand(item))


def _add(context: Context, whole: Var, item: ast.expr) -> Value:
    if isinstance(item, ast.Starred):
        return call_to(set.update, whole, context.operand(item.value))
    return call_to(set.add, whole, context.operand(item))


_EMPTY: dict[type, Callable[[], Any]] = {
    ast.ListComp: intrinsics.make_list,
    ast.SetComp: intrinsics.make_set,
    ast.DictComp: intrinsics.make_dict,
}


@translates("ListComp", "SetComp", "DictComp")
def _comprehension(context: Context, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
    span, outer, inner = context.span(node), context.scope, context.scope.inner[node]
    iterator = _iterator(context, node.generators[0])
    for name in sorted(context.frame.cells.intersection(inner.bound.values())):
        context.perform(NewCell(Place(name, "cell")), span)
    whole = context.keep(call_to(_EMPTY[type(node)]), span)
    context.comprehensions[whole.name] = node

    def include() -> None:
        if isinstance(node, ast.DictComp):
            pair = (node.key, node.value) if node.value else (None, node.key)
            context.perform(_put(context, whole, *pair), span)
        elif isinstance(node, ast.SetComp):
            context.perform(_add(context, whole, node.elt), span)
        else:
            _each_item(
                context, node, lambda item: context.perform(call_to(list.append, whole, item), span)
            )

    context.scope = inner
    _loops(context, node.generators, iterator, include)
    context.scope = outer
    for name in inner.bound.values():
        if name not in context.frame.cells:
            context.unbind(name, span)
    return whole


@translates("GeneratorExp")
def _generator(context: Context, node: ast.GeneratorExp) -> Value:
    iterator = _iterator(context, node.generators[0])
    function = MakeFunction(define(context.scope.inner[node], context.unit), {})
    return Call(context.compute(function, context.span(node)), (iterator,))


@translates("GeneratorExp.body")
def _generator_body(context: Context, node: ast.GeneratorExp) -> None:
    def give(item: Operand) -> None:
        context.perform(Suspend("yield", item), context.span(node.elt))

    _loops(context, node.generators, Var(ARGUMENT), lambda: _each_item(context, node, give))


def _each_item(
    context: Context, node: ast.ListComp | ast.GeneratorExp, give: Callable[[Operand], None]
) -> None:
    """Give the items of one iteration: one, or all those of a `*items`."""
    element, span, done = node.elt, context.span(node.elt), Label("given")
    if isinstance(element, ast.Starred):
        iterator = context.keep(call_to(iter, context.operand(element.value)), span)
        give(statements.next_item(context, iterator, head := Label("for"), done, span))
        context.goto(head, span)
        context.start(done)
    elif node in context.tested:
        arms = {True: Label("then"), False: Label("else")}
        conditions.test(context, element, *arms.values())
        for truth, label in arms.items():
            context.start(label)
            give(Const(truth))
            context.goto(done, span)
        context.start(done)
    else:
        give(context.operand(element))


def _iterator(context: Context, clause: ast.comprehension) -> Var:
    start: Callable[[Any], Any] = iter
    if clause.is_async:
        from cfg.ir.protocols import async_iterator as start
    return context.keep(call_to(start, context.operand(clause.iter)), context.span(clause.iter))


def _loops(
    context: Context,
    clauses: Sequence[ast.comprehension],
    iterator: Var,
    include: Callable[[], None],
) -> None:
    clause, *inner = clauses
    span, head, latch, done = (
        context.span(clause.iter),
        Label("for"),
        Label("next"),
        Label("endfor"),
    )
    next_item = statements.next_item
    if clause.is_async:
        from cfg.frontend.exceptions import next_item
    context.descend(clause.iter)
    assignments.store(context, clause.target, next_item(context, iterator, head, done, span))
    for condition in clause.ifs:
        conditions.require(context, condition, Label("then"), latch)
    if inner:
        _loops(context, inner, _iterator(context, inner[0]), include)
    else:
        include()
    context.fall_into(latch, span)
    context.goto(head, span)
    context.start(done)
    context.ascend()


@translates("TemplateStr")
def _template(context: Context, node: Any) -> Value:
    return call_to(intrinsics.make_template, *context.operands(node.values))


@translates("Interpolation")
def _interpolation(context: Context, node: Any) -> Value:
    shown, letter = (
        context.operand(node.value),
        chr(node.conversion) if node.conversion > 0 else None,
    )
    how = context.operand(node.format_spec) if node.format_spec else Const("")
    return call_to(intrinsics.make_interpolation, shown, Const(node.str), Const(letter), how)
