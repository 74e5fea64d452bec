"""Nested functions.

In CPython a closure shares variables with the function around it, and ours copies their values:

    def scaled(x): return k * x
    k = 2; scaled(1); k = 3; scaled(1)

So a name that only ever means one nested function gets no value. The closure is made afresh
wherever the name is used. A closure that may be kept for later is refused, unless its variables
can no longer change.
"""

import ast

from cfg.frontend import assignments, expressions, syntax, unsupported
from cfg.frontend.context import Context
from cfg.ir.closures import Cell, LocalFunction, MakeClosure
from cfg.ir.values import Opaque, Value, Var


def bind(context: Context, target: ast.Name, node: ast.FunctionDef | ast.Lambda) -> None:
    """`def name(...)` or `name = lambda ...`."""
    name = assignments.variable(context, target)
    function = _define(context, node)
    if function and context.scope.is_bound_once(name):
        context.scope.cell(name).function = function
        context.mark_bound(name)
    else:
        closure = _close(context, function, target) if function else Opaque()
        context.assign(name, closure, context.span(target))


def function_value(
    context: Context, node: ast.expr, is_brief: bool = False, call: ast.Call | None = None
) -> Value:
    """The closure for a lambda, or for the name of a nested function."""
    function = (
        _define(context, node)
        if isinstance(node, ast.Lambda)
        else context.scope.function_named(node)
    )
    return _close(context, function, node, is_brief, call) if function else Opaque()


def _close(
    context: Context,
    function: LocalFunction,
    node: ast.expr,
    is_brief: bool = False,
    call: ast.Call | None = None,
) -> Value:
    """Capture the present values. A brief closure is done with by the end of its `call`."""
    scope = context.scope
    if scope.function_named(node) and isinstance(node, ast.Name):
        name = scope.mangle(node.id)
        if name in scope.locals and not context.is_bound(name):
            message = f"nested function '{name}' may not be defined here"
            return context.report(node, message, "define it before the branch or loop")
    reassigned = context.names_bound(call) if call and context.has_walrus else ()
    for cell in function.cells_read():
        is_ours = scope.cells.get(cell.name) is cell
        subject = f"nested function '{function.name}' reads '{cell.name}'"
        way_out = f"pass '{cell.name}' to it as an argument"
        if is_ours and not context.is_bound(cell.name):
            message = f"{subject}, which may be unassigned here"
            return context.report(node, message, f"assign it first on every path, or {way_out}")
        if is_brief:
            may_change = is_ours and cell.name in reassigned
        else:
            may_change = _is_assigned_later(context, cell.name) if is_ours else not cell.is_final
        if may_change:
            return context.report(node, f"{subject}, which may change before it is called", way_out)
    captured = (Var(scope.captured.get(cell, cell.name)) for cell in function.captures)
    return MakeClosure(function, tuple(captured))


def _is_assigned_later(context: Context, name: str) -> bool:
    if isinstance(context.statement, ast.Return):
        return name in context.names_bound(context.statement)
    horizon = syntax.position(context.loops[0].syntax if context.loops else context.statement)
    return any(place >= horizon for place in context.scope.bindings.get(name, ()))


def _define(context: Context, node: ast.FunctionDef | ast.Lambda) -> LocalFunction | None:
    """Evaluate the defaults and describe the function, or refuse it."""
    scope = context.scope
    if decorators := getattr(node, "decorator_list", None):
        way_out = "remove it: a nested function is compiled with the function around it"
        context.refuse(decorators[0], "a decorator on a nested function", way_out)
        return None
    if writes := [each for each in ast.walk(node) if isinstance(each, ast.Nonlocal)]:
        unsupported.construct(context, writes[0])
        return None
    source = scope.nested_source(node)
    if unsupported.kind_of_function(context, source):
        return None

    signature = node.args
    positional = [*signature.posonlyargs, *signature.args]
    optional = positional[len(positional) - len(signature.defaults) :]
    with_default = [
        *zip(optional, signature.defaults, strict=True),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    defaults = {}
    for parameter, default in with_default:
        if default:
            expressions.assign(context, state := context.state(), default)
            defaults[scope.mangle(parameter.arg)] = Cell(state, is_final=True)
    closure = {
        name: scope.cell(name) if name in scope.locals else scope.closure[name]
        for name in source.code.co_freevars
    }
    return LocalFunction(source, scope.namespace, closure, defaults)
