"""From a Python function to its graph.

`source` finds the syntax tree, `statements` and `expressions` walk it, and `builder` collects
the nodes. An unsupported construct is recorded and stepped over, so that all come out at once.
"""

import ast
from types import FunctionType

from cfg.diagnostics import CompileError, Diagnostic, remember_text
from cfg.frontend import expressions, statements, unsupported
from cfg.frontend.context import Context
from cfg.frontend.limits import too_deep
from cfg.frontend.scope import Scope
from cfg.ir.closures import LocalFunction
from cfg.ir.function import FunctionGraph
from cfg.ir.nodes import RETURN, Return
from cfg.ir.values import Const, Opaque, Var

__all__ = ["build_graph", "translate"]


def build_graph(function: FunctionType | LocalFunction) -> FunctionGraph:
    """The function's graph. Raises `CompileError` with everything in it that is unsupported."""
    graph, diagnostics = translate(function)
    if diagnostics:
        raise CompileError(diagnostics)
    return graph


def translate(function: FunctionType | LocalFunction) -> tuple[FunctionGraph, list[Diagnostic]]:
    """The function's graph, with `Opaque` values wherever there is a diagnostic.

    Raises `CompileError` only if the source is missing, has changed or is beyond the limits.
    """
    if not isinstance(function, (FunctionType, LocalFunction)):
        raise TypeError(f"expected a function written in Python, not {type(function).__name__}")
    scope = Scope(function)
    tree, code, lines = scope.source[:3]
    remember_text(code.co_filename, code.co_name, lines)
    context = Context(scope)
    span = context.span(tree)
    parameters = (*scope.parameters, *scope.captured.values())
    for name in parameters:
        context.mark_bound(name)
    unsupported.kind_of_function(context, scope.source)
    for variadic in filter(None, (tree.args.vararg, tree.args.kwarg)):
        context.assign(scope.mangle(variadic.arg), Opaque(), context.span(variadic))

    end = span._replace(lineno=span.end_lineno, column=max(span.end_column - 1, 0))
    try:
        if isinstance(tree, ast.Lambda):
            expressions.assign(context, RETURN, tree.body)
        else:
            statements.suite(context, tree.body)
            context.assign(RETURN, Const(None), end)
    except RecursionError:  # within our limit, but the caller had used up most of the stack
        raise too_deep(span) from None
    context.fall_into(context.exit, end)
    context.end(Return(Var(RETURN), span=end))

    graph = FunctionGraph(code.co_name, parameters, context.entry, context.finish(), span)
    return graph, sorted(context.diagnostics, key=lambda each: each.span[2:4])
