"""Deleting, importing and suspending."""

import ast
import operator
from collections.abc import Sequence
from typing import Any

from cfg.frontend import expressions
from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, translates
from cfg.ir.control import Suspend
from cfg.ir.objects import Import, ImportFrom, import_all
from cfg.ir.values import Const, Value


@translates("Delete")
def _delete(context: Context, node: ast.Delete) -> None:
    _delete_all(context, node.targets)


def _delete_all(context: Context, targets: Sequence[ast.expr]) -> None:
    for target in targets:
        span = context.span(target)
        match target:
            case ast.Name(name):
                context.delete(context.scope.place(name), span)
            case ast.Attribute():
                member = expressions.attribute(context, target)
                context.perform(call_to(delattr, member.owner, Const(member.name)), span)
            case ast.Subscript(container, index):
                parts = context.operands([container, index])
                context.perform(call_to(operator.delitem, *parts), span)
            case ast.Tuple(items) | ast.List(items):
                _delete_all(context, items)


@translates("Import")
def _import(context: Context, node: ast.Import) -> None:
    span = context.span(node)
    for alias in node.names:
        top, *path = alias.name.split(".")
        module: Value = Import(context.scope.mangle(alias.name))
        for name in path if alias.asname else ():
            module = ImportFrom(context.compute(module, span), name)
        context.store(context.scope.place(alias.asname or top), module, span, context.span(alias))


@translates("ImportFrom")
def _import_from(context: Context, node: ast.ImportFrom) -> None:
    span, scope = context.span(node), context.scope
    names = tuple(alias.name for alias in node.names)
    module = context.compute(Import(scope.mangle(node.module or ""), names, node.level), span)
    for alias in node.names:
        if alias.name == "*":
            context.perform(call_to(import_all, module, context.call(globals, span=span)), span)
        else:
            item = ImportFrom(module, scope.mangle(alias.name))
            context.store(scope.place(alias.asname or alias.name), item, span, context.span(alias))


_SUSPENSIONS: dict[type, Any] = {
    ast.Yield: "yield",
    ast.YieldFrom: "yield from",
    ast.Await: "await",
}


@translates("Yield", "YieldFrom", "Await")
def _suspend(context: Context, node: ast.Yield | ast.YieldFrom | ast.Await) -> Value:
    operand = context.operand(node.value) if node.value else Const(None)
    return Suspend(_SUSPENSIONS[type(node)], operand)
